"""The one EM step, whose equations are in `step`, and what repeats it."""
