"""The cut-offs that laboratories use between negative and positive groups, with what each gets right."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gmm_core.basics import Floats
from gmm_core.data.observations import Observations
from gmm_core.model import normal
from gmm_core.model.mixture import Mixture

from . import cutoffs
from .group_table import Reading, widened

_NEWTON_STEPS = 3  # From a close start, these follow a small change of the parameters exactly.


class Rules(NamedTuple):
    """Groups up to number `negative`, counted from 1, are negative, and the others positive."""

    negative: int
    sds: float
    quantile: float

    @property
    def names(self) -> list[str]:
        return ["equal probability", f"mean + {self.sds:g} sd", f"{100 * self.quantile:g}% quantile"]


@np.errstate(all="ignore")
def rule_table(reading: Reading, rivals: Sequence[Reading], rules: Rules) -> pd.DataFrame:
    """Intervals are by the delta method, widened by how far other fits of the same groups disagree."""
    data, errors = reading.fit.data, reading.fit._errors
    figures = _figures_of(reading, rules)
    estimates = figures(errors.centre[None])[0]
    theirs = [_figures_of(one, rules)(one.fit._errors.centre[None])[0] for one in rivals]
    for rival, numbers in zip(rivals, theirs, strict=True):
        numbers[:3] = data.to_fitted_scale(rival.fit.data.from_fitted_scale(numbers[:3]))
    disagreements = widened(np.zeros(9), [np.nan_to_num(numbers - estimates) for numbers in theirs])
    # Shares near 1 are far from linear in the parameters, and their normal scores are not.
    spreads = errors.of(lambda parameters: _straightened(figures(parameters)))
    sides = np.array([[-1], [1]])
    bounds = _straightened(estimates) + normal.Z_95 * sides * spreads
    bounds[:, 3:] = normal.cdf(bounds[:, 3:])
    bounds = estimates + sides * np.hypot(bounds - estimates, normal.Z_95 * disagreements)
    (places, *shares), (lows, highs) = estimates.reshape(3, -1), bounds.reshape(2, 3, -1)
    cutoff, low, high = data.from_fitted_scale(np.array([places, lows[0], highs[0]]))
    table = pd.DataFrame({"rule": rules.names, "cutoff": cutoff, "low": low, "high": high})
    for name, *columns in zip(("sensitivity", "specificity"), shares, lows[1:], highs[1:], strict=True):
        table[name], table[f"{name}_low"], table[f"{name}_high"] = np.clip(columns, 0, 1)
    return table


def _straightened(figures: Floats) -> Floats:
    """The three cut-offs, then each share's normal score."""
    from scipy.special import ndtri

    return np.concatenate([figures[..., :3], ndtri(figures[..., 3:].clip(1e-12, 1 - 1e-12))], axis=-1)


def _figures_of(reading: Reading, rules: Rules) -> Callable[[Floats], Floats]:
    """From S × 3 × K parameters in the engine's units: each rule's cut-off, then sensitivities, then specificities."""
    fit, members = reading
    mixture, data = fit.mixture, fit.data
    lower = [j for group in members[: rules.negative] for j in group]
    is_negative = np.isin(np.arange(mixture.k), lower)
    starts = np.array([_crossing(mixture, is_negative, data), mixture.part(lower).quantiles(rules.quantile)])

    def figures(parameters: Floats) -> Floats:
        weights, means, sds = parameters.transpose(1, 0, 2)
        means, sds = means * data.scaling.scale + data.scaling.centre, sds * data.scaling.scale
        negative, positive = (np.where(side, weights, 0) for side in (is_negative, ~is_negative))

        def below(shares: Floats, at: Floats) -> Floats:
            return (shares * normal.cdf((at[:, None] - means) / sds)).sum(axis=1) / shares.sum(axis=1)

        def log_odds(at: Floats) -> Floats:
            logs = normal.log_density(((at[:, None] - means) / sds) ** 2, np.log(sds))
            return np.subtract(*(np.logaddexp.reduce(logs + np.log(side), axis=1) for side in (positive, negative)))

        equal, quantile = (
            _root(function, np.full(len(weights), start), 1e-4 * mixture.sds.min())
            for function, start in zip((log_odds, lambda at: below(negative, at) - rules.quantile), starts, strict=True)
        )
        mean, sd = _moments(negative / negative.sum(axis=1, keepdims=True), means, sds, data.log)
        places = [equal, data.to_fitted_scale(mean + rules.sds * sd), quantile]
        return np.transpose(
            [*places, *(1 - below(positive, at) for at in places), *(below(negative, at) for at in places)]
        )

    return figures


def _crossing(mixture: Mixture, is_negative: np.ndarray, data: Observations) -> float:
    """Where positive becomes likelier than negative, and fewest values are on the wrong side. NaN if nowhere."""
    sides = [np.flatnonzero(is_negative).tolist(), np.flatnonzero(~is_negative).tolist()]
    if not len(places := cutoffs.between_groups(mixture, sides, data)):
        return np.nan
    below = [mixture.weights[side].sum() * mixture.part(side).cdf(places) for side in sides]
    return float(places[np.argmax(below[0] - below[1])])


def _root(function: Callable[[Floats], Floats], at: Floats, nudge: float) -> Floats:
    for _ in range(_NEWTON_STEPS):
        at = at - function(at) * 2 * nudge / (function(at + nudge) - function(at - nudge))
    return at


def _moments(shares: Floats, means: Floats, sds: Floats, is_log: bool) -> tuple[Floats, Floats]:
    """The mean and sd of each mixture, in the original units."""
    centres = np.exp(means + sds**2 / 2) if is_log else means
    variances = centres**2 * np.expm1(sds**2) if is_log else sds**2
    mean = (shares * centres).sum(axis=1)
    return mean, np.sqrt((shares * (variances + (centres - mean[:, None]) ** 2)).sum(axis=1))
