"""A one-variable fit's parameters as a table, with their errors."""

import numpy as np
import pandas as pd

from gmm_core.basics import Floats
from gmm_core.data.observations import Observations
from gmm_core.model.mixture import Mixture

from .errors import Errors, intervals, shares_with_errors, uncertainty_columns


@np.errstate(all="ignore")
def parameter_table(mixture: Mixture, curvature: Errors, errors: Floats, data: Observations) -> pd.DataFrame:
    """A point mass is a row with an sd of 0. The weights are then shares of all rows."""
    estimates, values = (
        np.array([mixture.weights, mixture.means, mixture.sds]),
        np.array([mass.value for mass in data.masses]),
    )
    if data.masses:
        estimates, errors = (np.pad(rows, ((0, 0), (0, len(values)))) for rows in (estimates, errors))
        estimates[1, mixture.k :] = np.where(values > 0, np.log(values), np.nan) if data.log else values
        estimates[0], errors[0] = shares_with_errors(curvature, data, [[j] for j in range(mixture.k)])
    low, high = intervals(estimates, errors)
    columns = {
        "component": np.arange(1, estimates.shape[1] + 1),
        **dict(zip(("weight", "mean", "sd"), estimates, strict=True)),
    }
    columns |= uncertainty_columns(errors, low, high)
    if data.log:
        medians = np.exp([estimates[1], low[1], high[1]])
        medians[:, mixture.k :] = values
        columns |= {
            "median": medians[0],
            "median_se": medians[0] * errors[1],
            "median_low": medians[1],
            "median_high": medians[2],
        }
    return pd.DataFrame(columns)
