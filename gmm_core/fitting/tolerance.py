"""What a tolerance costs: where each would have stopped one run, and how far off it still was."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from gmm_core.basics import Floats
from gmm_core.model.mixture import Mixture

TOLERANCES = 10.0 ** -np.arange(1, 11)
MOST_ITERATIONS = 5_000


def tolerance_table(
    criteria: Floats, log_likelihoods: Floats, at: Callable[[int], Mixture], top: Mixture, highest: float
) -> pd.DataFrame:
    """A row for each tolerance that the run meets. Errors are the largest over the components.

    `criteria` holds what the stopping rule compares with the tolerance, from iteration 1.
    """
    rows = []
    for tol in TOLERANCES:
        if len(met := np.flatnonzero(criteria < tol) + 1):
            there = at(met[0])
            errors = (np.abs(getattr(there, name) - getattr(top, name)).max() for name in ("weights", "means", "sds"))
            rows.append((tol, met[0], max(highest - log_likelihoods[met[0]], 0), *errors))
    return pd.DataFrame(rows, columns=["tolerance", "iteration", "shortfall", "weight_error", "mean_error", "sd_error"])
