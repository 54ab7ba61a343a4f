"""The search for the best fit with K components.

A quick look grows each K from the one before. Then come rounds: each takes a few dozen proposals to their maxima
on a coarse summary and keeps the best, until rounds stop finding new ones. Those are finished on truer data.
"""

from dataclasses import replace
from itertools import permutations

import numpy as np

from gmm_core.basics import Progress, no_progress, random_stream, stage
from gmm_core.data.observations import Observations
from gmm_core.engine.batch import Batch, Solutions
from gmm_core.engine.constraints import Constraints
from gmm_core.engine.runner import optimise, step_cost

from . import proposals
from .clumps import clumps_of
from .ranking import best_first, leaders, scores
from .starts import Pool, around
from .summary import coarse_summary, summary_of

# How far a start is taken: the gain at which it stops, and the most steps.
_GLANCE, _LOOK, _ROUND = (1e-2, 4), (1e-2, 15), (1e-5, 100)
_FINE_POINTS, _FINE_ROWS = 2_048, 8_000  # for one variable, true to 0.001 at a million values; for several
_PARENTS, _KEPT = 3, 12
_CLOSE = 10.0  # A maximum whose score is this near the best suggests that there are more.
_NEW = 0.1  # A score this far from all those seen is another maximum.
# Rounds end at this number, or at this many seconds of one core as `step_cost` reckons them, never by the clock.
_MOST_ROUNDS, _BUDGET, _STEPS_IN_A_ROUND = 24, 0.5, 800


class Search:
    def __init__(self, data: Observations, constraints: Constraints, seed: int) -> None:
        """One variable must be in order. It is scanned for clumps first, so that its summaries can resolve them."""
        self._data, self._seed, self._free = data, seed, replace(constraints, held=None)
        if data.d == 1:
            self._clumps = clumps_of(data)
            self._fine = summary_of(data, _FINE_POINTS, self._clumps.edges)
            self._coarse = coarse_summary(self._fine, self._clumps.edges)
        else:
            self._fine, self._coarse = summary_of(data, _FINE_ROWS), coarse_summary(data)
            self._clumps = clumps_of(self._fine)
        self._pool = Pool.of(self._coarse, 1, self._coarse.size)
        self._looks = {1: around(self._pool, np.zeros((1, 1, data.d)))}

    def estimate(self, parent: Batch, progress: Progress = no_progress) -> Solutions:
        """A fit with one component more than `parent`, good enough to see whether that K could be the choice."""
        found = self._look(parent, progress).take(slice(1))
        return found if self._fine is self._data else optimise(self._data, found.batch, self._free, *_GLANCE, progress)

    def maxima(self, k: int, constraints: Constraints, progress: Progress = no_progress) -> Solutions:
        """The best fit, then its close rivals. Empty when every start collapses."""
        for size in range(len(self._looks) + 1, k + 1):
            self._looks[size] = self._look(self._looks[size - 1][:1], stage(progress, 0, 0)).batch
        # The fine summary is searched only if all that the coarse one found collapses on truer data.
        for level in dict.fromkeys([self._coarse, self._fine]):
            kept = self._rounds(level, k, constraints, stage(progress, 0, 0.8))
            finalists = _finished(
                self._fine, Batch.join([self._looks[k][:1], kept]), constraints, stage(progress, 0.8, 0.9)
            )
            for place in range(len(finalists.batch)):
                if self._fine is self._data:
                    return finalists
                if len(
                    (
                        best := _finished(self._data, finalists.batch[[place]], constraints, stage(progress, 0.9, 1))
                    ).batch
                ):
                    # A subsample's likelihoods cannot be set beside the winner's.
                    return (
                        best
                        if self._fine.thinning > 1
                        else Solutions.join([best, finalists.take(slice(place + 1, None))])
                    )
        return finalists.take(slice(0))

    def _look(self, parent: Batch, progress: Progress) -> Solutions:
        """`parent` holds one mixture, or none. A subsample may not show a clump, so each level tries them."""
        k, stream = parent.k + 1, random_stream(self._seed, parent.k + 1, 0)
        starts = Batch.join([proposals.far_apart(self._pool, k, 2, stream), proposals.splits(parent, stream)])
        for level in dict.fromkeys([self._coarse, self._fine]):
            if len(parent) and (level is self._coarse or self._coarse.thinning > 1):
                starts = Batch.join([starts, proposals.on_clumps(parent, self._clumps)])
            found = optimise(level, starts, self._free, *_LOOK, progress)
            found = found.take(best_first(scores(level, *found))[:_PARENTS])
            starts = found.batch
        return found

    def _rounds(self, level: Observations, k: int, constraints: Constraints, progress: Progress) -> Batch:
        best = self._looks[k]
        kept, seen, quiet = Solutions(best[:0], np.empty(0)), np.empty(0), 0
        rounds = int(min(max(_BUDGET / (_STEPS_IN_A_ROUND * step_cost(level, k)), 1), _MOST_ROUNDS))
        for number in range(1, rounds + 1 if k > 1 else 1):
            stream = random_stream(self._seed, k, number)
            starts = Batch.join([best if number == 1 else best[:0], *self._proposals(best, stream)])
            if constraints.held is not None:  # Held values belong to numbered components, so the order matters.
                orders = permutations(range(k)) if k <= 3 else [range(k), *(stream.permutation(k) for _ in range(5))]
                starts = Batch.join([starts.sorted()[:, list(order)] for order in orders])
            found = optimise(
                level, starts, constraints, *_ROUND, stage(progress, 1 - 1 / number, number / (number + 1))
            )
            kept = leaders(level, Solutions.join([kept, found]), constraints, _KEPT)
            best, score = kept.batch, scores(level, *kept)
            close = score[score > score[:1] - _CLOSE]
            new = close[(np.abs(close[:, None] - seen) > _NEW).all(axis=1)]
            seen = np.append(seen, new)
            # The very first maximum is no sign that there are others.
            quiet = quiet + 1 if len(close) and (len(seen) == 1 or not len(new)) else 0
            if quiet >= _patience(len(close), k, level.d):
                break
        return kept.batch[: len(close)] if k > 1 and level.thinning > 1 else kept.batch

    def _proposals(self, best: Batch, stream: np.random.RandomState) -> list[Batch]:
        pool, k = self._pool, best.k
        starts = [proposals.far_apart(pool, k, 4, stream), proposals.scattered(pool, k, 12, stream)]
        if len(parents := Batch.join([self._looks[k - 1], proposals.removals(best[:1])])):
            starts.append(proposals.neighbourhoods(parents, pool, 12, stream))
        if len(best):
            starts.append(proposals.shaken(best[:_PARENTS], 6, stream))
        return starts


def _patience(close: int, k: int, d: int) -> int:
    """How many rounds in a row must find nothing new. Rare maxima go with many rivals, and with several variables."""
    return max(min(close, k), 1) if d == 1 else min(1 + 2 * close, 9)


def _finished(level: Observations, starts: Batch, constraints: Constraints, progress: Progress) -> Solutions:
    """On a subsample, precision is wasted below its own error."""
    tol = 0.01 if level.thinning > 1 else max(1e-9, 1e-11 * level.n)
    return leaders(level, optimise(level, starts, constraints, tol, 2_000, progress), constraints, _KEPT)
