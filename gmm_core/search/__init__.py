"""The search for the best fit: starts, proposals, summaries of large data, the ranking and the schedule."""
