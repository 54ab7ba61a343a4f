"""Where each start leads, and the iterations that plain EM needs to get there, whatever the user's stopping rule."""

from dataclasses import dataclass, replace

import numpy as np

from gmm_core.basics import Floats, Ints, Progress, no_progress, stage
from gmm_core.engine.batch import Batch, Solutions
from gmm_core.engine.plain import Ending, Rule
from gmm_core.engine.runner import optimise, step_cost
from gmm_core.search.ranking import scores

from .design import Design, Ends
from .grouping import group_alike

USUAL_RULE = Rule("likelihood", 1e-6, 1_000)
STALLED = "stalled"
ARRIVED = 0.01  # A run has arrived once its log-likelihood is this near its optimum's.
_SAME_OPTIMUM = 1e-3  # in log-likelihood
_MOST_FURTHER, _FURTHER_SECONDS = 9_000, 0.3  # for the runs that the usual rule leaves unsettled
_PARTED = 0.2  # of an sd


@dataclass(frozen=True, eq=False)
class Destinations:
    optima: Solutions  # best first
    # For each run:
    reached: Ints  # its optimum from 1, or 0
    outcomes: list[str]  # "optimum 2", "collapsed", …
    needed: Floats  # iterations; inf if it reaches none, or none within those that were followed
    means: Floats  # where it leads: K × d, in the data's units


class Follower:
    """Takes the runs' ends part by part, and follows each to its optimum."""

    def __init__(self, design: Design, known: Solutions, goes_further: bool) -> None:
        """`known` optima are listed whether or not a run reaches them."""
        self._design, self._optima, self._goes_further = design, known, goes_further
        self._parts: list[tuple[Ints, list[str], Floats, Floats]] = []

    @np.errstate(all="ignore")
    def follow(self, ends: Ends, progress: Progress = no_progress) -> None:
        data, endings = self._design.data, np.array([stop.ending for stop in ends.stops], object)
        is_slow = (endings == Ending.LIMIT) | (endings == Ending.IDENTICAL)
        if self._goes_further:  # The tolerance is also met on a flat stretch.
            is_slow |= (endings == Ending.CONVERGED) & (
                self._tops(ends.batch, no_progress).log_likelihoods > ends.log_likelihoods + ARRIVED
            )
        slow = np.flatnonzero(is_slow)
        batch, further = Batch(ends.batch.packed.copy()), None
        if self._goes_further and len(slow):
            further = self._further(ends.batch[slow], stage(progress, 0, 0.5))
            batch.packed[slow], endings[slow] = further.batch.packed, [stop.ending for stop in further.stops]
        alive = np.flatnonzero((endings != Ending.COLLAPSED) & (endings != Ending.EMPTIED))
        tops = self._tops(batch[alive], stage(progress, 0.5, 1))
        is_sound = np.isfinite(scores(data, *tops)) if len(alive) else np.zeros(0, bool)
        has_twins = tops.batch.twins(data.n).any(axis=(1, 2))
        outcomes = [ending.value for ending in endings]
        for run, sound in zip(alive, is_sound, strict=True):  # What rests on a heap or a point or two has collapsed.
            outcomes[run] = STALLED if sound else Ending.COLLAPSED.value
        arrived, tops = alive[is_sound & ~has_twins], tops.take(is_sound & ~has_twins)
        batch.packed[arrived], levels = tops.batch.packed, np.full(len(batch), np.inf)
        levels[arrived] = tops.log_likelihoods - ARRIVED
        needed = ends.first_above(levels)
        if further:
            needed[slow] = np.minimum(needed[slow], ends.iterations[slow] + further.first_above(levels[slow]))
        found, reached = Solutions.join([self._optima, tops]), np.full(len(batch), -1)
        settled = len(self._optima.batch)
        firsts, groups = np.unique(group_alike(*found, _SAME_OPTIMUM, settled=settled), return_inverse=True)
        reached[arrived], self._optima = groups[settled:], found.take(firsts)
        self._parts.append((reached, outcomes, needed, batch.means * data.scaling.scale + data.scaling.centre))

    def destinations(self, settled: int = 0) -> Destinations:
        """The first `settled` optima keep their places, and the others are ranked after them."""
        reached, outcomes, needed, means = map(np.concatenate, zip(*self._parts, strict=True))
        order = np.argsort(-scores(self._design.data, *self._optima), kind="stable")
        order = np.r_[np.arange(settled), order[order >= settled]]
        numbers = np.r_[np.argsort(order) + 1, 0][reached]  # The last is for −1.
        named = [f"optimum {number}" if number else str(other) for number, other in zip(numbers, outcomes, strict=True)]
        return Destinations(self._optima.take(order), numbers, named, needed, means)

    def _further(self, starts: Batch, progress: Progress) -> Ends:
        """Plain EM goes on for as long as is quick, since a faster method can stride into another basin."""
        design = self._design
        share = _FURTHER_SECONDS / step_cost(design.data, design.k) / max(design.size / 6, len(starts))
        return replace(design, rule=Rule("likelihood", 1e-11, int(min(share, _MOST_FURTHER)) + 1)).ends_of(
            starts, progress
        )

    def _tops(self, starts: Batch, progress: Progress) -> Solutions:
        """Two components that all but coincide part very slowly, so they are first moved further the same way."""
        data, starts = self._design.data, Batch(starts.packed.copy())
        for run, one, other in np.argwhere(starts.twins(data.n)):
            apart = starts.packed[run, one] - starts.packed[run, other]
            apart[-1, -1] = 0
            if 0 < (size := np.abs(apart).max() / starts.factors[run, one].diagonal().min()) < _PARTED:
                starts.packed[run, [one, other]] += np.array([apart, -apart]) * (_PARTED / size - 1) / 2
        if not len(starts):
            return Solutions(starts, np.empty(0))
        return optimise(data, starts, self._design.constraints, 1e-9, 2_000, progress)
