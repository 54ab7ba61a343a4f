"""How well a one-variable fit draws its data: counts against expected counts, and quantiles."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gmm_core.basics import Floats, Ints
from gmm_core.charts.checks import counts_chart
from gmm_core.data.binning import bars_of, limits_of, log_bars_of
from gmm_core.data.observations import Observations
from gmm_core.model import normal
from gmm_core.model.mixture import Mixture
from gmm_core.notebook import as_html

if TYPE_CHECKING:
    import altair as alt


_LEAST_EXPECTED = 5  # in a class, for χ² to follow its distribution


@dataclass(frozen=True, eq=False, repr=False)
class GoodnessOfFit:
    """Pearson's χ² check of a fit.

    Attributes
    ----------
    counts : DataFrame
        A row for each class: `lower`, `upper`, `observed` and `expected`.
    degrees_of_freedom : int
        The classes, less one, less the fit's free parameters.
    name : str
        Of the variable.
    row_weights : array or float
        The mean sampling weight in each class, by which its count varies more than a plain count.
    """

    counts: pd.DataFrame
    degrees_of_freedom: int
    name: str
    row_weights: Floats | float = 1.0
    _has_log_axis: bool = False

    @property
    def statistic(self) -> float:
        """χ²."""
        observed, expected = self.counts["observed"], self.counts["expected"]
        return float(((observed - expected) ** 2 / (expected * self.row_weights)).sum())

    @property
    def p_value(self) -> float:
        """NaN when there are too few classes for a test."""
        from scipy.special import chdtrc

        return float(chdtrc(self.degrees_of_freedom, self.statistic)) if self.degrees_of_freedom > 0 else np.nan

    @property
    def sentence(self) -> str:
        """The outcome in words."""
        if np.isnan(p := self.p_value):
            return "There are too few classes to test this fit against its counts."
        verdict = "The counts agree with the fit" if p >= 0.05 else "The counts differ from the fit by more than chance"
        chance = "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
        return f"{verdict} (χ² = {self.statistic:,.1f} on {self.degrees_of_freedom} degrees of freedom, {chance})."

    def plot(self) -> alt.LayerChart:
        """The observed counts as bars, and the expected ones as dashes."""
        return counts_chart(self.counts, self.name, self._has_log_axis)

    def __repr__(self) -> str:
        return self.sentence

    def _repr_html_(self) -> str:
        return as_html(self.sentence, self.counts)


def quantile_pairs(mixture: Mixture, data: Observations, most: int) -> pd.DataFrame:
    # What is only known to be above a limit counts last, and has no place of its own.
    places = np.r_[data.points[0], data.intervals[1]]
    order = np.argsort(places, kind="stable")
    places, counts = places[order], data.amounts[order]
    is_point = order < data.points.shape[1]
    shares = (np.cumsum(counts) - np.where(is_point, counts / 2, 0)) / data.n
    # Between two limits on one side, a value's rank is not known.
    floor, ceiling = limits_of(data, on_fitted_scale=True)
    known = np.flatnonzero(np.isfinite(places) & (places >= floor) & (places <= ceiling) & (shares < 1 - 1e-12))
    if len(known) > most:  # Evenly spaced in normal scores, which keeps the tails.
        lowest, highest = normal.quantile(shares[known[[0, -1]]])
        wanted = normal.cdf(np.linspace(lowest, highest, most))
        known = known[np.unique(np.searchsorted(shares[known], wanted).clip(max=len(known) - 1))]
    grid = np.sort((mixture.means + mixture.sds * np.linspace(-7, 7, 1_000)[:, None]).ravel())
    fitted = np.interp(shares[known], _seen_below(mixture, data, grid), grid)
    return pd.DataFrame({"fitted": data.from_fitted_scale(fitted), "observed": data.from_fitted_scale(places[known])})


def expected_counts(mixture: Mixture, data: Observations, bins: int) -> tuple[pd.DataFrame, Floats | float]:
    """Observed beside expected counts, with neighbours merged until each class expects at least 5 rows.

    Also the mean sampling weight in each class.
    """
    bars = log_bars_of(data, bins) if data.log else bars_of(data, bins)
    # Where values are only known to lie beyond a limit, the classes stop at that limit.
    floor, ceiling = limits_of(data)
    edges = np.unique(np.r_[bars.lower, bars.upper].clip(floor, ceiling))
    expected = data.n * _seen_below(mixture, data, data.to_fitted_scale(edges))
    least = _LEAST_EXPECTED * data.squares.sum() / data.n
    kept, last = [], 0.0
    for at in range(int(np.isinf(floor)), len(edges) - int(np.isinf(ceiling))):
        if min(expected[at] - last, data.n - expected[at]) >= least:
            kept.append(at)
            last = expected[at]
    classes = np.append(
        data.to_fitted_scale(edges[kept]).searchsorted(data.points[0], "right"),
        _classes_of_intervals(data, edges[kept]),
    )
    observed = np.bincount(classes, data.amounts, len(kept) + 1)
    width = np.median(np.diff(edges)) if len(edges) > 1 else 1.0
    lowest = edges[0] if np.isinf(floor) else edges[0] / 2 if data.log else edges[0] - width
    bounds = np.r_[lowest, edges[kept], edges[-1] if np.isinf(ceiling) else edges[-1] + width]
    counts = {"observed": observed, "expected": np.diff(np.r_[0, expected[kept], data.n])}
    table = pd.DataFrame({"lower": bounds[:-1], "upper": bounds[1:], **counts})
    if data.row_weights is None:
        return table, 1.0
    squares = np.bincount(classes, data.squares, len(observed))
    return table, np.divide(squares, observed, out=np.ones(len(observed)), where=observed > 0)


def _classes_of_intervals(data: Observations, edges: Floats) -> Ints:
    lower, upper = data.from_fitted_scale(data.intervals)
    middles = np.where(np.isinf(data.intervals[0]), -np.inf, (lower + upper) / 2)
    return edges.searchsorted(middles)


def _seen_below(mixture: Mixture, data: Observations, x: Floats) -> Floats:
    """The distribution function of the values that could be seen."""
    return (mixture.cdf(x.clip(*data.within)) - mixture.cdf(data.within[0])) / data.seen_share(mixture)
