"""What "best" means, on every page.

The highest likelihood is often a chance spike on a few close points. So maxima of the plain likelihood are ranked by
log-likelihood − Σₖ cₖ·log(σ_widest / σₖ), with σ = √det Σ. The rate c eases for a component on many points.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gmm_core.basics import Bools, Floats, Ints
from gmm_core.data.observations import EVERYWHERE, Observations
from gmm_core.data.scaling import DEPENDENT
from gmm_core.engine.batch import Batch, Solutions
from gmm_core.engine.constraints import Constraints
from gmm_core.engine.runner import e_step

_SAME_SCORE, _SAME_MEAN = 0.02, 0.05
_MOST_RATE, LEAST_RATE = 2.0, 1.4
_REACH = np.array([-4, 4])[:, None, None]  # of a component, in sds
_THINNEST = 0.25  # of the variance that rounding alone adds
_CHANCE_POINTS = 9  # for each variable: a component on more than this is charged less


class Support(NamedTuple):
    """What each component rests on: S × K."""

    rows: Floats  # that were seen. With sampling weights, the number of equal rows that would say as much.
    row_weight: Floats | float  # the mean sampling weight of those rows


@np.errstate(all="ignore")
def support_of(data: Observations, batch: Batch) -> Support:
    def sums(counts: Floats | None) -> Floats:
        return e_step(replace(data, counts=counts, within=EVERYWHERE), batch)[0][..., -1, -1]

    totals = sums(data.counts) if data.is_truncated else batch.weights * data.n
    row_weight = 1.0 if data.row_weights is None else sums(data.squares) / totals
    return Support(totals / row_weight, row_weight)


def too_slight(data: Observations, batch: Batch, support: Support | None = None) -> Bools:
    """S × K: components on too few points, or so narrow or flat that they are made by rounding."""
    if batch.k == 1:  # It is the data's own mean and spread, however few the points.
        return np.zeros(batch.weights.shape, bool)
    rows = (support or support_of(data, batch)).rows / data.recording.copies
    slight = rows < (1.5 if data.d == 1 else 2.5)
    if data.d > 1:
        # A covariance of its own needs many more points. Rows that are rounded onto one line would leave a variable
        # almost no variance, given the others.
        is_own = (batch.factors[:, :, -1, 0] != batch.factors[:, :1, -1, 0]).any(axis=1, keepdims=True)
        unexplained = 1 / np.square(batch.whiteners()).sum(axis=-2)
        of_rounding = _THINNEST * (data.steps / data.scaling.scale) ** 2 / 12
        is_flat = unexplained < np.maximum(DEPENDENT * np.square(batch.factors).sum(axis=-1), of_rounding)
        slight |= is_own & (is_flat.any(axis=-1) | (rows < 2 * data.d + 2))
    elif data.recording.grid or data.recording.heaps:
        (centre,), (scale,) = data.scaling
        centres, sds = data.from_fitted_scale(batch.means[..., 0] * scale + centre), batch.factors[..., 0, 0] * scale
        is_narrow = (sds * centres if data.log else sds) < data.recording.narrowest(centres, batch.weights)
        slight |= is_narrow & (sds < data.least_held_sd)
    return slight


@np.errstate(all="ignore")
def scores(data: Observations, batch: Batch, log_likelihoods: Floats) -> Floats:
    """Higher is better; −inf for a fit that collapsed or has a component that is too slight."""
    widths, support = batch.log_widths(), support_of(data, batch)
    # On a subsample a spike gains as if each of its points were many, so it is judged at the subsample's size.
    points = support.rows / (data.thinning * data.recording.copies)
    rates = np.minimum(np.maximum(_MOST_RATE * _CHANCE_POINTS * data.d / points, LEAST_RATE), _MOST_RATE)
    charges = data.recording.copies * np.vecdot(rates * support.row_weight, widths.max(axis=1, keepdims=True) - widths)
    return np.where(too_slight(data, batch, support).any(axis=1), -np.inf, log_likelihoods / data.thinning - charges)


def best_first(score: Floats) -> Ints:
    """The positions of the fits that can be ranked."""
    return (-score).argsort(kind="stable")[: np.count_nonzero(score > -np.inf)]


def leaders(data: Observations, solutions: Solutions, constraints: Constraints, places: int) -> Solutions:
    """The best that differ from each other, best first."""
    order = best_first(score := scores(data, *solutions))
    if len(order) < 2:
        return solutions.take(order)
    means = np.sort(solutions.batch.means[order], axis=1).reshape(len(order), -1)
    same = np.abs(score[order, None] - score[order]) < _SAME_SCORE
    same &= np.abs(means[:, None] - means).max(-1) < _SAME_MEAN
    ranked = solutions.take(order[same.argmax(axis=1) == np.arange(len(order))])
    return ranked.take(_last_resorts(data, ranked.batch, constraints).argsort(kind="stable")[:places])


def _last_resorts(data: Observations, batch: Batch, constraints: Constraints) -> Bools:
    """Two identical components are a fit with one fewer. And "the first weight is 0.3" speaks of the lowest group."""
    unwanted: Bools = np.logical_or.reduce(batch.twins(data.n), axis=(1, 2))
    if constraints.held is not None:
        numbered = np.isnan(constraints.held[1]) & ~np.isnan(constraints.held).all(axis=0)
        unwanted |= (batch.means[..., 0].argsort().argsort() != np.arange(batch.k))[:, numbered].any(axis=1)
        if data.is_binned:  # A held sd cannot collapse, so it would sit on one point and claim its whole bin.
            points = (data.points[0] - data.scaling.centre) / data.scaling.scale
            low, high = points.searchsorted(batch.means[..., 0] + batch.factors[..., 0, 0] * _REACH)
            unwanted |= (high - low == 1)[:, ~np.isnan(constraints.held[2])].any(axis=1)
    return unwanted
