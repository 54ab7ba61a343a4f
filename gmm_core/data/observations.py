"""What the engine fits: points, points with missing cells, and for one variable intervals, each with a count."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gmm_core.basics import Bools, DataError, Floats, Ints, require_instance, require_whole
from gmm_core.model.mixture import Mixture
from gmm_core.model.normal import LOG_ROOT_TWO_PI
from gmm_core.words import counted, listed

from .grid import even_step, grid_of
from .recording import Decision, Recording
from .scaling import Scaling, locations_of, scaling_of
from .tally import Tally, tally
from .values import Values

NO_INTERVALS = np.empty((2, 0))
EVERYWHERE = (-np.inf, np.inf)


class PointMass(NamedTuple):
    """A value that a share of all rows have exactly, and the standard error of that share."""

    value: float
    share: float
    share_se: float


@dataclass(frozen=True, eq=False, repr=False)
class Observations:
    """A data set after every decision about it has been taken. Build one with `observe` or `prepare`.

    Attributes
    ----------
    names : tuple of str
    n : float
        The number of rows that the components describe, which leaves out the point masses.
    masses : tuple of PointMass
    decisions : tuple of Decision
    notes : tuple of str
    """

    points: Floats  # d × m. Rows with a missing cell, which is NaN, come last.
    intervals: Floats  # 2 × r: the lower bounds, then the upper
    counts: Floats | None  # m + r, points first, with any sampling weights; None when each stands once
    names: tuple[str, ...]
    scaling: Scaling
    row_weights: Floats | None = None  # with sampling weights: Σw² / Σw of the rows on each point and interval
    masses: tuple[PointMass, ...] = ()
    rows_in_masses: Floats = field(default_factory=lambda: np.empty(0))
    within: tuple[float, float] = EVERYWHERE  # Values outside could not be seen.
    centres: tuple[float, float] = EVERYWHERE  # where a best fit's means may lie
    recording: Recording = field(default_factory=Recording)
    remarks: tuple[str, ...] = ()  # on the rows as they were given
    log: bool = False  # whether points, intervals, `within` and `centres` are logarithms
    offset: float = 0.0  # added to the log-likelihood: the Jacobian, and −log(width) for rounded values
    least_held_sd: float = np.inf  # An sd that is known is not a heap, however small.
    thinning: float = 1.0  # for a subsample: how many rows each of its own stands for
    resamples: Floats | None = None  # for a bootstrap: other counts, a row for each mixture of a batch
    is_binned: bool = False  # for a summary of one variable: its points stand for bins
    in_order: bool = False  # whether the points of one variable are sorted and distinct

    @property
    def d(self) -> int:
        return len(self.points)

    @cached_property
    def size(self) -> int:
        """How many points and intervals the E step visits."""
        return self.points.shape[1] + self.intervals.shape[1]

    @cached_property
    def gaps(self) -> Ints:
        """How many cells each incomplete point lacks."""
        lacking = np.isnan(self.points if np.isnan(self.points[:, -1:]).any() else self.points[:, :0]).sum(axis=0)
        return lacking[lacking > 0]

    @property
    def incomplete(self) -> int:
        return len(self.gaps)

    @property
    def amounts(self) -> Floats:
        """`counts`, spelled out."""
        return np.broadcast_to(1.0, self.size) if self.counts is None else self.counts

    @cached_property
    def n(self) -> float:
        return float(self.size if self.counts is None else self.counts.sum())

    @property
    def squares(self) -> Floats:
        """Σw² of the rows on each point and interval, which is the variance of its count."""
        return self.amounts if self.row_weights is None else self.amounts * self.row_weights

    @property
    def rows(self) -> Floats:
        """How many rows of equal weight each point and interval is worth."""
        return self.amounts if self.row_weights is None else self.amounts / self.row_weights

    @property
    def effective_n(self) -> float:
        """Kish's: the size of a plain sample that would give as sure a mean."""
        return self.n if self.row_weights is None else float(self.n**2 / self.squares.sum())

    @property
    def is_truncated(self) -> bool:
        return self.within != EVERYWHERE

    @property
    def decisions(self) -> tuple[Decision, ...]:
        return self.recording.decisions

    @property
    def notes(self) -> tuple[str, ...]:
        if not self.incomplete:
            return (*self.remarks, *(decision.note for decision in self.recording.in_force))
        used = f"Fitted {counted(self.rows[-self.incomplete :].sum(), 'incomplete row')} by the cells that are there."
        assumption = "That assumes that a cell's own value is not why it is missing."
        return (*self.remarks, *(decision.note for decision in self.recording.in_force), f"{used} {assumption}")

    @cached_property
    def constant(self) -> float:
        """The part of the log-likelihood that no parameter changes, which the E step adds last."""
        m, per_cell = self.points.shape[1], np.log(self.scaling.scale) + LOG_ROOT_TWO_PI
        missing = np.isnan(self.points[:, m - self.incomplete :]) @ self.amounts[m - self.incomplete : m]
        return self.offset - float((self.n - self.amounts[m:].sum() - missing) @ per_cell)

    @cached_property
    def steps(self) -> Floats:
        """The even grid on which each variable was recorded, or 0, judged on some rows spread through the data."""
        some = slice(0, self.points.shape[1], self.size // 2_000 + 1)
        rows = Values(
            self.points[:, some], self.names, counts=None if self.counts is None else np.ceil(self.counts[some])
        )
        grids = (grid_of(Tally.of(*rows.tally_of(variable))) for variable in range(self.d))
        return np.array(list(map(even_step, grids)))

    @property
    def locations(self) -> Floats:
        """One position for each point and interval: d × size. A missing cell is at its variable's mean."""
        if self.incomplete:
            return np.where(np.isnan(self.points), self.scaling.centre[:, None], self.points)
        return locations_of(self.points, self.intervals)

    def seen_share(self, mixture: Mixture) -> float:
        """How much of this mixture lies where values could be seen."""
        return float(np.diff(mixture.cdf(self.within))[0]) if self.is_truncated else 1.0

    def mass_shares(self, mixture: Mixture) -> Floats:
        """Each point mass's share of the population, of which truncation may have hidden a part."""
        seen = np.array([mass.share for mass in self.masses])
        return seen / (seen.sum() + (1 - seen.sum()) / self.seen_share(mixture))

    def to_fitted_scale(self, x: ArrayLike) -> Floats:
        """The logarithm if that is what is fitted; it is −inf for a value that has none."""
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(x, 0.0)) if self.log else np.asarray(x, dtype=float)

    def from_fitted_scale(self, x: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(x) if self.log else x

    @property
    def is_positive(self) -> bool:
        """Whether the data are one variable that can be fitted on the log scale."""
        if self.recording.zeros:
            return True
        return self.d == 1 and bool((self.points > 0).all() and (self.intervals[1] > 0).all())

    def includes(self, values: Values) -> Bools:
        """Which rows are complete, exact values that the components describe."""
        rows = self.recording.as_fitted(values)
        is_measured = rows.is_exact if rows.ranges is None else rows.is_exact | np.isfinite(rows.ranges).all(axis=0)
        return values.is_exact & is_measured & ~self.recording.in_masses(values).any(axis=1)

    def table(self) -> pd.DataFrame:
        """A row for each `variable`: its `count`, `mean`, `sd`, `lowest` and `highest`, on the scale that is fitted."""
        locations, (mean, sd) = self.locations, self.scaling
        count = self.n - (np.isnan(self.points) @ self.amounts if self.incomplete else 0)
        ends = {"lowest": locations.min(axis=1), "highest": locations.max(axis=1)}
        return pd.DataFrame({"variable": self.names, "count": count, "mean": mean, "sd": sd, **ends})

    def ordered(self) -> Observations:
        """The same data with one variable's points sorted and their repeats counted."""
        if self.in_order or self.d > 1:
            return self
        m, row_weights = self.points.shape[1], self.row_weights
        values, repeats = tally(self.points[0], None if self.counts is None else self.counts[:m])
        if row_weights is not None:
            squares = np.bincount(values.searchsorted(self.points[0]), self.squares[:m], len(values))
            row_weights = np.append(squares / np.asarray(repeats), row_weights[m:])
        if self.intervals.size:
            repeats = np.r_[np.ones(len(values)) if repeats is None else repeats, self.amounts[m:]]
        return replace(self, points=values[None], counts=repeats, row_weights=row_weights, in_order=True)

    def complete(self) -> Observations:
        """Without the rows that have a missing cell, as textbook EM takes the data."""
        if not self.incomplete:
            return self
        kept = slice(self.size - self.incomplete)
        points = np.ascontiguousarray(self.points[:, kept])
        counts, row_weights = (None if part is None else part[kept] for part in (self.counts, self.row_weights))
        remarks = (
            *self.remarks,
            f"Left out {counted(self.rows[kept.stop :].sum(), 'incomplete row')}, as textbook EM does.",
        )
        scaling = scaling_of(points, self.intervals, counts, self.names)
        return replace(self, points=points, counts=counts, row_weights=row_weights, scaling=scaling, remarks=remarks)

    def distinct(self, enough: int) -> int:
        """The number of distinct observations, counted no further than `enough`."""
        locations = self.locations
        if len(set(locations[0, :: self.size // (8 * enough) + 1].tolist())) >= enough:
            return enough
        return min(enough, len(np.unique(locations[0]) if self.d == 1 else np.unique(locations.T, axis=0)))

    def require_mixture(self, name: str, mixture: Mixture) -> None:
        """A mixture of as many variables as the data have."""
        require_instance(name, mixture, Mixture)
        if mixture.d != self.d:
            raise DataError(f"The {name} has {counted(mixture.d, 'variable')} and the data have {self.d}.")

    def require_room_for(self, k: int) -> None:
        require_whole("K", k, 1)
        if (found := self.distinct(k)) < k:
            raise DataError(f"K = {k} is more than the {found} distinct values in the data. Make K {found} or less.")

    def __repr__(self) -> str:
        return f"Observations({counted(self.n, 'value')} of {listed(self.names)})"
