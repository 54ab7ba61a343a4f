"""Each group's share and place, with their errors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gmm_core.basics import Floats
from gmm_core.grouping.joining import Members
from gmm_core.model import normal
from gmm_core.model.rows import membership

from .bootstrap import resampled_weights
from .errors import share_interval, shares_with_errors
from .fit import Fit

_MIDDLE = (0.025, 0.975)
_FURTHEST = 3.0  # in normal scores. A median that is not settled is still within its group.


class Reading(NamedTuple):
    """One fit's account of the groups."""

    fit: Fit
    members: Sequence[Members]


def group_table(reading: Reading, rivals: Sequence[Reading]) -> pd.DataFrame:
    """Other components could draw the same groups. How far those `rivals` disagree is added to each error."""
    fit, members = reading
    if fit.data.d == 1:
        (shares, errors), places = shares_with_errors(fit._errors, fit.data, members), _medians(reading, rivals)
        errors[: len(members)] = widened(
            errors[: len(members)], [_shares(rival) - _shares(reading) for rival in rivals]
        )
    else:
        (shares, errors), places = _resampled_shares(fit, members), _moments(fit, members)
    low, high = share_interval(shares, errors)
    columns = {
        "group": np.arange(1, len(shares) + 1),
        "share": shares,
        "share_se": errors,
        "share_low": low,
        "share_high": high,
    }
    return pd.DataFrame(columns | places)


def widened(errors: Floats, disagreements: Sequence[Floats]) -> Floats:
    return np.sqrt(errors**2 + np.mean(np.square(disagreements), axis=0)) if disagreements else errors


def _shares(reading: Reading) -> Floats:
    fit, members = reading
    return membership(members, fit.mixture.k) @ fit.mixture.weights * (1 - sum(mass.share for mass in fit.masses))


def _medians(reading: Reading, rivals: Sequence[Reading]) -> dict[str, Floats]:
    """A median's interval is that of the share below it, turned into values. A point mass's are its value."""
    fit, members = reading
    data, belongs = fit.data, membership(members, fit.mixture.k)
    parts = [fit.mixture.part(one) for one in members]
    medians = np.array([part.quantiles(0.5) for part in parts])
    places = ((medians - data.scaling.centre) / data.scaling.scale)[:, None]

    def share_below(parameters: Floats) -> Floats:
        weights, means, sds = parameters.transpose(1, 0, 2)[:, :, None]
        return (belongs * weights * normal.cdf((places - means) / sds)).sum(axis=-1) / (belongs * weights).sum(axis=-1)

    def disagreement(rival: Reading) -> Floats:
        theirs = rival.fit.data.to_fitted_scale(data.from_fitted_scale(medians))
        return (
            np.array([rival.fit.mixture.part(one).cdf(at) for one, at in zip(rival.members, theirs, strict=True)]) - 0.5
        )

    errors = widened(fit._errors.of(share_below), list(map(disagreement, rivals)))
    # In normal scores, which stay possible, and give a normal group its mean's own interval.
    reach = normal.cdf(np.minimum(normal.Z_95 * errors * np.sqrt(2 * np.pi), _FURTHEST))
    shares = np.c_[np.full(len(parts), 0.5), 1 - reach, reach, np.tile(_MIDDLE, (len(parts), 1))]
    values = data.from_fitted_scale(np.array([part.quantiles(row) for part, row in zip(parts, shares, strict=True)]))
    median, low, high, lowest, highest = np.r_[values, np.outer([mass.value for mass in data.masses], np.ones(5))].T
    errors = np.where(np.isinf(np.append(errors, np.zeros(len(data.masses)))), np.inf, (high - low) / (2 * normal.Z_95))
    return {
        "median": median,
        "median_se": errors,
        "median_low": low,
        "median_high": high,
        "lowest": lowest,
        "highest": highest,
    }


def _resampled_shares(fit: Fit, members: Sequence[Members]) -> tuple[Floats, Floats]:
    """No share is surer than it would be if every row were labelled."""
    belongs = membership(members, fit.mixture.k)
    shares = (belongs @ fit.mixture.weights).clip(max=1)
    if len(members) == 1:
        return np.ones(1), np.zeros(1)
    weights = resampled_weights(fit.data, fit._best, fit._constraints)
    resampled = (weights @ belongs.T).std(axis=0) if len(weights) > 1 else 0
    return shares, np.maximum(resampled, np.sqrt(shares * (1 - shares) / fit.data.effective_n))


def _moments(fit: Fit, members: Sequence[Members]) -> dict[str, Floats]:
    means, covariances = map(np.array, zip(*(fit.mixture.part(one).moments() for one in members), strict=True))
    by_kind = {"mean": means, "sd": np.sqrt(covariances.diagonal(0, 1, 2))}
    return {f"{kind}_{name}": rows[:, j] for kind, rows in by_kind.items() for j, name in enumerate(fit.data.names)}
