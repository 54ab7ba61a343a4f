"""Is there one more component? The parametric bootstrap of the likelihood ratio (McLachlan 1987)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gmm_core.basics import DataError, Floats, Progress, no_progress, random_stream, require_whole
from gmm_core.data.observations import Observations
from gmm_core.data.preparation import prepare
from gmm_core.data.truncation import Within
from gmm_core.engine.batch import Batch, Solutions
from gmm_core.engine.constraints import Constraints
from gmm_core.engine.runner import optimise
from gmm_core.notebook import as_html
from gmm_core.search import proposals
from gmm_core.search.ranking import scores
from gmm_core.words import counted, spelled

from .fit import fit
from .resamples import Simulator

_AT_ONCE = 125  # resamples of one variable
_SEARCH = (1e-2, 30)  # the gain at which a start stops, and its most steps
_FINISH = (1e-4, 200)
# A new component is tried at these standard scores of each old one, with this share of its weight and of its sd.
_PLACES, _WEIGHT, _WIDTH = (-2.2, -1.0, 1.0, 2.2), 0.1, 0.3
_LEVEL = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class LikelihoodRatio:
    """The test of `k` components against one more.

    Attributes
    ----------
    statistic : float
        Twice the gain in log-likelihood, or 0 if there is none.
    resampled : array
        The same for each sample that was drawn from the fit with `k` components.
    """

    k: int
    statistic: float
    resampled: Floats

    @property
    def p_value(self) -> float:
        """The data count as one of the samples, so it is never 0."""
        return (1 + np.count_nonzero(self.resampled >= self.statistic)) / (1 + len(self.resampled))

    @property
    def sentence(self) -> str:
        resamples = counted(len(self.resampled), "resample")
        figures = f"likelihood ratio {self.statistic:,.2f}, p = {self.p_value:.3g} from {resamples}"
        fewer, more = spelled(self.k, "component"), spelled(self.k + 1, "component")
        if self.p_value > _LEVEL:
            return f"There is no clear sign of more than {fewer}: {figures}."
        return (
            f"{more.capitalize()} fit better than {fewer} by more than chance: {figures}. "
            "Skew or heavy tails alone can do that, so it does not show another group."
        )

    def __repr__(self) -> str:
        return self.sentence

    def _repr_html_(self) -> str:
        return as_html(self.sentence, pd.DataFrame({"statistic": [self.statistic], "p_value": [self.p_value]}))


def likelihood_ratio_test(
    data: Any,
    k: int,
    resamples: int = 999,
    seed: int = 0,
    covariance: str = "full",
    *,
    log: bool = False,
    counts: Any = None,
    weights: Any = None,
    within: Within | None = None,
    progress: Progress = no_progress,
) -> LikelihoodRatio:
    """Test k components against k + 1, by samples drawn from the fit with k.

    The data and every sample get the same search, ranking and rounding.

    Parameters
    ----------
    data : list, array, Series, DataFrame or Histogram
    k : int
    resamples : int
    seed, covariance, log, counts, within, progress
        As for `fit`.
    weights : None
        Sampling weights are refused: a likelihood ratio has no known distribution under them.

    Returns
    -------
    LikelihoodRatio
    """
    require_whole("The number of resamples", resamples, round(1 / _LEVEL) - 1)  # Fewer could never reject.
    observations = prepare(data, log, counts=counts, weights=weights, within=within).ordered()
    if observations.row_weights is not None:
        raise DataError("The likelihood-ratio test cannot allow for sampling weights. Compare the fits by BIC instead.")
    require_whole("K", k, 1)
    observations.require_room_for(k + 1)
    null = fit(observations, k, seed, covariance)
    simulator, stream = Simulator.of(null), random_stream(seed, 2)

    def samples() -> Iterator[Observations]:
        at_once = _AT_ONCE if observations.d == 1 else 1
        for done in range(0, resamples, at_once):
            progress(done / resamples)
            yield simulator.drawn(min(at_once, resamples - done), stream)

    def statistics(rows: Observations) -> Floats:
        return _statistics(rows, null._best, null._constraints)

    return LikelihoodRatio(
        k, float(statistics(simulator.observed)[0]), np.concatenate(list(map(statistics, samples())))
    )


@np.errstate(all="ignore")
def _statistics(samples: Observations, null: Batch, constraints: Constraints) -> Floats:
    """One for each row of `samples.resamples`. Every sample's starts come from its own fit with fewer components."""
    assert samples.resamples is not None
    size, k = len(samples.resamples), null.k
    fewer = _best_of_each(samples, null[np.zeros((size, 1), int)], constraints)
    parents = Batch(np.where(np.isfinite(fewer.log_likelihoods)[:, None, None, None], fewer.batch.packed, null.packed))
    more = _best_of_each(samples, _grown(parents, samples), constraints)
    if k > 1:  # The larger fit may show a better smaller one.
        smaller = proposals.removals(more.batch).packed.reshape(size, k + 1, *null.packed.shape[1:])
        fewer = _best_of_each(samples, Batch(np.concatenate([parents.packed[:, None], smaller], axis=1)), constraints)
    gains = more.log_likelihoods - fewer.log_likelihoods
    return np.where(np.isfinite(gains), np.maximum(2 * gains, 0), 0)


def _best_of_each(samples: Observations, starts: Batch, constraints: Constraints) -> Solutions:
    """`starts` is samples × starts. The log-likelihood is −inf for a sample on which every start collapses."""
    assert samples.resamples is not None
    size, each = starts.packed.shape[:2]
    repeated = replace(samples, resamples=samples.resamples.repeat(each if size > 1 else 1, axis=0))
    found = optimise(repeated, Batch(starts.packed.reshape(-1, *starts.packed.shape[2:])), constraints, *_SEARCH)
    best = each * np.arange(size) + np.nan_to_num(scores(repeated, *found), nan=-np.inf).reshape(size, each).argmax(
        axis=1
    )
    finished = optimise(samples, found.batch[best], constraints, *_FINISH)
    return Solutions(
        finished.batch, np.where(np.isfinite(scores(samples, *finished)), finished.log_likelihoods, -np.inf)
    )


def _grown(parents: Batch, samples: Observations) -> Batch:
    """Samples × starts: each component split, or with a small one beside it; and one on each end of the data."""
    assert samples.resamples is not None
    _, k, d = parents.means.shape
    directions = np.eye(d)[: min(d, 3)]
    starts = []
    for j in range(k):
        old = parents[:, j]
        for reach in (np.matvec(old.factors, direction) for direction in directions):
            for side in (-0.7, 0.7):
                halves = Batch(parents.packed.copy())
                halves.means[:, j] += side * reach
                halves.factors[:, j] *= 0.6
                starts.append(_beside(halves, j, 0.5, old.means - side * reach, 0.9 * old.factors))
            starts += [
                _beside(parents, j, _WEIGHT, old.means + place * reach, _WIDTH * old.factors) for place in _PLACES
            ]
        starts.append(_beside(parents, j, 0.3, old.means, 0.4 * old.factors))
    places, widest = (samples.locations.T - samples.scaling.centre) / samples.scaling.scale, parents.weights[0].argmax()
    for side in (-1, 1):
        ends = places[np.where(samples.resamples > 0, side * places[:, 0], -np.inf).argmax(axis=1)]
        starts.append(_beside(parents, widest, _WEIGHT, ends, 0.5 * parents.factors[:, widest]))
    return Batch(np.stack([start.packed for start in starts], axis=1))


def _beside(parents: Batch, j: int, share: float, means: Floats, factors: Floats) -> Batch:
    """With a new component that takes this share of component j's weight."""
    new = Batch.of_parts(share * parents.weights[:, j], means, factors)
    grown = Batch(np.concatenate([parents.packed, new.packed[:, None]], axis=1))
    grown.weights[:, j] *= 1 - share
    return grown
