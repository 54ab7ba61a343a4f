"""Textbook EM: repeat the step until a stopping rule holds, and say how each run ended."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from numbers import Real
from typing import NamedTuple

import numpy as np

from gmm_core.basics import DataError, Floats, Progress, require_one_of, require_whole
from gmm_core.data.observations import Observations
from gmm_core.data.scaling import Scaling

from . import layout
from .batch import Batch, Solutions
from .constraints import Constraints
from .runner import Runner

STOPPING_RULES = ("likelihood", "parameters")
_STARVED = 0.01  # points. The likelihood is flat around a component that holds fewer.


class Ending(StrEnum):
    CONVERGED = "converged"
    LIMIT = "iteration limit"
    EMPTIED = "emptied"
    COLLAPSED = "collapsed"
    IDENTICAL = "identical"


_ENDINGS = dict(zip((layout.CONVERGED, layout.LIMIT, layout.EMPTIED, layout.COLLAPSED), Ending, strict=False))


class Stop(NamedTuple):
    """How a run ended, and the components (from 1) that caused it."""

    ending: Ending
    components: tuple[int, ...] = ()

    def __str__(self) -> str:
        noun = ("", "component ", "components ")[len(self.components)]
        return f"{noun}{' and '.join(map(str, self.components))} {self.ending}".strip()


@dataclass(frozen=True)
class Rule:
    stop: str
    tol: float
    max_iter: int

    def __post_init__(self) -> None:
        require_one_of("The stopping rule", self.stop, STOPPING_RULES)
        require_whole("The iteration limit", self.max_iter, 0)
        if not (isinstance(self.tol, Real) and self.tol >= 0):
            raise DataError(f"The tolerance must be 0 or more, not {self.tol!r}.")


def parameter_change(before: Batch, after: Batch, scaling: Scaling) -> Floats:
    """The largest of Σ|Δweight|, Σ|Δmean| and Σ|Δvariance|, in the data's units."""
    changes = (
        after.weights - before.weights,
        (after.means - before.means) * scaling.scale,
        (after.covariances() - before.covariances()) * (scaling.scale[:, None] * scaling.scale),
    )
    return np.max([np.abs(change).sum(tuple(range(1, change.ndim))) for change in changes], axis=0)


class PlainRuns(Runner):
    """Under the likelihood rule. With the other rule, `follow` does the stopping."""

    def __init__(self, data: Observations, starts: Batch, constraints: Constraints, rule: Rule) -> None:
        # Rounding can make a gain slightly negative, and tol=0 must not stop there.
        least_gain = float(rule.tol) if rule.tol and rule.stop == "likelihood" else -np.inf
        super().__init__(
            data, starts, constraints, layout.Plan(layout.PLAIN, least_gain, int(min(rule.max_iter, 2**62)))
        )

    def turns(self, progress: Progress) -> Iterator[int]:
        """Runs to the end, and yields the first iteration of each turn once that turn is taken."""
        first, rows = 0, self._plan.most_steps + 1
        while len(running := self.running):
            progress(1 - len(running) / len(self.states) * (1 - first / rows))
            steps = self.turn(running, rows - first)
            if self.states["steps"].min() < 0:
                raise DataError("The start is too far from the data to compute with. Move its means or widen its sds.")
            yield first
            first += steps

    def stops(self, ends: Batch) -> list[Stop]:
        statuses, n = self.states["status"], self._data.n
        stops = [Stop(_ENDINGS[status]) for status in statuses.tolist()]
        for run in np.flatnonzero((statuses == layout.EMPTIED) | (statuses == layout.COLLAPSED)):
            stops[run] = Stop(stops[run].ending, (int(self.states["culprit"][run]) + 1,))
        if len(converged := np.flatnonzero(statuses == layout.CONVERGED)):
            # The likelihood is also flat where a component holds nothing, or two are the same.
            starved, twins = ends.weights[converged] * n < _STARVED, ends[converged].twins(n)
            for at in np.flatnonzero(starved.any(axis=1) | twins.any(axis=(1, 2))):
                if starved[at].any():
                    stops[converged[at]] = Stop(Ending.EMPTIED, (int(starved[at].argmax()) + 1,))
                else:
                    stops[converged[at]] = Stop(Ending.IDENTICAL, tuple((np.argwhere(twins[at])[0] + 1).tolist()))
        return stops


def follow(
    data: Observations, start: Batch, constraints: Constraints, rule: Rule, progress: Progress
) -> tuple[Solutions, Stop]:
    """One run: every iteration, and how it ended."""
    run, turns = PlainRuns(data, start, constraints, rule), []
    for first in run.turns(progress):
        rows = slice(run.states["steps"][0] + 1 - first)
        mixtures = Batch(run.runs.path[rows].reshape(-1, *start.packed.shape[1:]))
        turns.append(Solutions(mixtures, run.runs.trace[0, rows] + data.constant))
        if rule.stop == "parameters":
            recent = Batch.join([turns[-2].batch[-1:], mixtures]) if first else mixtures
            if len(met := np.flatnonzero(parameter_change(recent[:-1], recent[1:], data.scaling) < rule.tol)):
                run.states["status"], run.states["steps"] = layout.CONVERGED, max(first, 1) + met[0]
    path = Solutions.join(turns).take(slice(run.states["steps"][0] + 1))
    return path, run.stops(path.batch[-1:])[0]
