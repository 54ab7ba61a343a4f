"""A fit, repeated on resamples of its rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gmm_core.basics import DataError, Floats, Progress, no_progress, random_stream, require_whole, stage
from gmm_core.data.observations import Observations
from gmm_core.engine.batch import Batch, Solutions
from gmm_core.engine.constraints import Constraints
from gmm_core.engine.runner import optimise
from gmm_core.model import normal
from gmm_core.model.matching import best_assignment
from gmm_core.model.mixture import parameter_columns
from gmm_core.notebook import as_html
from gmm_core.search.ranking import too_slight

from .errors import around_fit, flat_parameters, seen_shares, uncertainty_columns

_POINTS_TO_RESAMPLE = 512  # Larger data are summarised.
_RESAMPLES_AT_ONCE = 250
_ROWS_TO_RESAMPLE, _RESAMPLES_FOR_SHARES = 2_000, 100
_CLOSELY, _ROUGHLY = (1e-4, 600), (1e-2, 50)  # the gain at which a refit stops, and its most steps


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap:
    """The fit repeated on resamples, each with its components matched to the original's."""

    estimates: Floats  # resamples × parameters × K
    names: tuple[str, ...]  # of the parameters: weight, mean and sd, or those of `Mixture.table`
    failed: int  # resamples on which a component collapsed
    log: bool
    described: Floats  # for each resample, the share that is not in a point mass
    seen: Floats  # and the share of its mixture that truncation leaves

    def table(self) -> pd.DataFrame:
        """For each component, standard errors and 95% percentile intervals."""
        rows = (
            np.concatenate([self.estimates, np.exp(self.estimates[:, 1:2])], axis=1)
            if self.log
            else self.estimates.copy()
        )
        rows[:, 0] *= self.described[:, None]
        errors = np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0, ddof=1), 0)
        low, high = np.percentile(rows, [2.5, 97.5], axis=0)
        columns = uncertainty_columns(errors, low, high, (*self.names, "median"))
        return pd.DataFrame({"component": np.arange(1, rows.shape[2] + 1), **columns})

    def band(self, x: Floats) -> Floats:
        """The 2.5th and 97.5th percentiles of the fitted density at each x, on the scale that was fitted."""
        density = np.zeros((len(self.estimates), len(x)))
        for weights, means, sds in self.estimates.T[..., None]:
            density += weights * normal.pdf(x, means, sds)
        return np.percentile(density / self.seen[:, None], [2.5, 97.5], axis=0)

    def _headline(self) -> str:
        return f"Bootstrap of {len(self.estimates):,} resamples; {self.failed:,} more collapsed"

    def __repr__(self) -> str:
        return f"{self._headline()}\n{self.table().to_string(index=False)}"

    def _repr_html_(self) -> str:
        return as_html(self._headline(), self.table())


def bootstrap(
    data: Observations, maximum: Batch, constraints: Constraints, resamples: int, seed: int, progress: Progress
) -> Bootstrap:
    require_whole("The number of resamples", resamples, 2)
    ends, stream = refitted(data, maximum, constraints, resamples, seed, progress)
    if len(ends) < max(2, resamples / 2):
        raise DataError("A component collapsed in most resamples: it rests on too few points. Fit fewer components.")
    parameters = parameter_columns(*ends.in_units(data.scaling), data.names)
    seen = seen_shares(flat_parameters(ends), data)
    estimates = np.stack(list(parameters.values()), axis=1)
    return Bootstrap(
        estimates, tuple(parameters), resamples - len(ends), data.log, _described(data, seen, stream), seen
    )


class Refitted(NamedTuple):
    batch: Batch  # those that did not collapse, with their components in the original's order
    stream: np.random.RandomState


def refitted(
    data: Observations,
    maximum: Batch,
    constraints: Constraints,
    resamples: int,
    seed: int,
    progress: Progress,
    precision: tuple[float, int] = _CLOSELY,
) -> Refitted:
    """Of many rows of several variables only some are resampled, and the spread is shrunk to that of all."""
    stream, centre = random_stream(seed), maximum
    if data.d == 1:
        points = around_fit(data, maximum, _POINTS_TO_RESAMPLE)
    elif (points := _some_rows(data, stream)).size < data.size:
        own = optimise(points, maximum, constraints, *precision)
        centre = own.batch if np.isfinite(own.log_likelihoods[0]) else maximum
    ends = _refits(points, centre, constraints, resamples, stream, progress, precision)
    ends = _matched(ends, centre) if len(ends) and constraints.held is None else ends
    if centre is not maximum or points.n < 0.999 * data.n:
        ends = Batch(maximum.packed + (ends.packed - centre.packed) * np.sqrt(points.n / data.n))
    return Refitted(ends, stream)


def resampled_weights(data: Observations, maximum: Batch, constraints: Constraints) -> Floats:
    """For several variables: the weights in a few rough refits."""
    return refitted(data, maximum, constraints, _RESAMPLES_FOR_SHARES, 0, no_progress, _ROUGHLY).batch.weights


def _some_rows(data: Observations, stream: np.random.RandomState) -> Observations:
    rows = np.flatnonzero(stream.random_sample(data.size) * data.size < max(_ROWS_TO_RESAMPLE, 10 * data.d**2))
    row_weights = None if data.row_weights is None else data.row_weights[rows]
    points = np.ascontiguousarray(data.points[:, rows])
    return replace(data, points=points, counts=data.amounts[rows], row_weights=row_weights)


def _refits(
    points: Observations,
    maximum: Batch,
    constraints: Constraints,
    resamples: int,
    stream: np.random.RandomState,
    progress: Progress,
    precision: tuple[float, int],
) -> Batch:
    """Those that do not collapse. A resample is the same points with other counts, so all are refitted as one batch."""
    # With sampling weights, each point stands for so many rows of equal weight as would vary as much as its own.
    rows, row_weights, found = points.rows, points.amounts / points.rows, []
    for done in range(0, resamples, _RESAMPLES_AT_ONCE):
        size = min(_RESAMPLES_AT_ONCE, resamples - done)
        counts: Floats = stream.multinomial(round(rows.sum()), rows / rows.sum(), size) * row_weights
        watch = stage(progress, done / resamples, (done + size) / resamples)
        found.append(
            optimise(replace(points, resamples=counts), maximum[np.zeros(size, int)], constraints, *precision, watch)
        )
    refits = Solutions.join(found)
    with np.errstate(all="ignore"):
        return refits.batch[np.isfinite(refits.log_likelihoods) & ~too_slight(points, refits.batch).any(axis=1)]


def _described(data: Observations, seen: Floats, stream: np.random.RandomState) -> Floats:
    """The share outside the point masses, in each resample. It varies by itself, whatever the components do."""
    if not data.masses:
        return np.ones(len(seen))
    share, rows = 1 - sum(mass.share for mass in data.masses), round(_effective_rows(data))
    rest = stream.binomial(rows, share, len(seen)) / rows
    return rest / (rest + (1 - rest) * seen)


def _effective_rows(data: Observations) -> float:
    """The size of the plain sample in which the point masses' shares would be as sure as they are here."""
    largest = max(data.masses, key=lambda mass: mass.share)
    return largest.share * (1 - largest.share) / largest.share_se**2


def _matched(ends: Batch, original: Batch) -> Batch:
    """Undo label swaps."""
    costs = original.divergences(ends) + ends.divergences(original).mT
    return ends[np.arange(len(ends))[:, None], np.array([best_assignment(cost)[1] for cost in costs])]
