"""Many runs of plain EM, made in parts so that thousands in 20 variables do not fill the memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gmm_core.basics import Floats, Ints, Progress, no_progress, stage
from gmm_core.data.observations import Observations
from gmm_core.engine.batch import Batch
from gmm_core.engine.constraints import Constraints
from gmm_core.engine.plain import PlainRuns, Rule, Stop

_PART_BYTES = 2**20  # Work on a batch needs up to forty times its size.
_SPACING = 1.05  # between the iterations at which a path is noted, once that is more than 1


class Ends(NamedTuple):
    """The last sound iteration of every run, and the way there."""

    batch: Batch
    log_likelihoods: Floats
    iterations: Ints
    stops: list[Stop]
    checkpoints: Ints
    paths: Floats  # the log-likelihood at each checkpoint; NaN once the run has ended

    def first_above(self, levels: Floats) -> Floats:
        """The first noted iteration at which each run has reached its level, or inf."""
        noted = np.where(self.paths >= levels[:, None], self.checkpoints, np.inf).min(axis=1)
        return np.minimum(noted, np.where(self.log_likelihoods >= levels, self.iterations, np.inf))


@dataclass(frozen=True, eq=False)
class Design:
    """The runs to be made."""

    data: Observations
    constraints: Constraints
    rule: Rule
    k: int
    size: int
    starts: Callable[[slice], Batch]

    def parts(self, progress: Progress = no_progress) -> Iterator[tuple[Batch, Progress]]:
        at_once = max(1, _PART_BYTES // (8 * self.k * (self.data.d + 1) ** 2))
        for first in range(0, self.size, at_once):
            part = slice(first, min(first + at_once, self.size))
            yield self.starts(part), stage(progress, part.start / self.size, part.stop / self.size)

    def ends_of(self, starts: Batch, progress: Progress = no_progress) -> Ends:
        powers = np.arange(np.log(max(self.rule.max_iter, 1)) / np.log(_SPACING) + 1)
        checkpoints = np.unique(np.r_[0, _SPACING**powers].round().astype(int))
        plain, paths = (
            PlainRuns(self.data, starts, self.constraints, self.rule),
            np.full((len(starts), len(checkpoints)), np.nan),
        )
        for first in plain.turns(progress):
            passed = (checkpoints >= first) & (checkpoints < first + plain.runs.trace.shape[1])
            paths[:, passed] = plain.runs.trace[:, checkpoints[passed] - first] + self.data.constant
        ends, iterations = plain.solutions, plain.states["steps"].copy()
        paths[checkpoints > iterations[:, None]] = np.nan
        return Ends(*ends, iterations, plain.stops(ends.batch), checkpoints, paths)
