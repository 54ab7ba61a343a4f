"""From a user's values to `Observations`, the rows that the engine fits."""
