"""Runs in progress: lays them out for the compiled loop, and calls it in short turns on every core.

Small data are shared out by run, and large data by rows. Which it is, and where the rows are cut, depends on the
data and K alone. So a run gives the same numbers alone or among others, and on any number of threads.
"""

import math
import threading
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

import numpy as np

from gmm_core.basics import Floats, Ints, Progress, no_progress
from gmm_core.data.observations import Observations

from . import layout, threads
from .batch import Batch, Solutions
from .constraints import Constraints
from .layout import Plan, Room, Runs

_TURN, _LONGEST_TURN = 0.04, 512  # in seconds and in steps. Between turns the caller can be interrupted.
_WORTH_SHARING = 3e-4  # seconds. Waking a thread takes a fraction of this.
_MOST_SPANS = 8
_CACHE_LINE = 64  # bytes. Scratch space that begins on one is a third faster.


class Runner:
    def __init__(self, data: Observations, starts: Batch, constraints: Constraints, plan: Plan) -> None:
        size, *shape = starts.packed.shape
        self._data, self._plan, self._model = data, plan, constraints.model(starts.k)
        self._rows, self._hidden, self._cost = layout.rows_of(data), layout.hidden_in(data), step_cost(data, starts.k)
        self.states = np.zeros(size, layout.STATE)
        self.states["log_likelihood"], self.states["steps"] = -np.inf, -1
        vectors = np.zeros((size, layout.SLOTS[plan.driver], math.prod(shape)))
        mixtures = vectors.reshape(*vectors.shape[:2], *shape)
        mixtures[:, layout.CURRENT] = mixtures[:, layout.TRIAL] = obeying(starts, constraints).packed
        self.runs = Runs(self.states, mixtures, vectors, np.zeros((size, *shape)), np.empty((0, 0)), np.empty((0, 0)))

    @property
    def running(self) -> Ints:
        return (self.states["status"] == layout.RUNNING).nonzero()[0]

    @property
    def solutions(self) -> Solutions:
        """Each run's last sound mixture."""
        mixtures = Batch(self.runs.mixtures[:, layout.CURRENT].copy())
        return Solutions(mixtures, self.states["log_likelihood"] + self._data.constant)

    def turn(self, which: Ints, most_steps: int) -> int:
        """Take these runs a little further. Returns the most steps that any took."""
        is_large, seconds = self._cost > _WORTH_SHARING, self._cost * len(which)
        steps = 1 if is_large else max(1, min(int(_TURN / seconds), most_steps, _LONGEST_TURN))
        if self._plan.driver == layout.PLAIN:
            path = np.empty((steps if len(self.states) == 1 else 0, self.runs.vectors.shape[2]))
            self.runs = self.runs._replace(trace=np.full((len(self.states), steps), np.nan), path=path)
        if is_large:
            self.e_step(which)
            self._call(self._plan, self.runs, which, 1, 0, 0)  # No rows are left to add.
        elif (count := min(int(seconds * steps / _WORTH_SHARING), len(which), 4 * threads.cores())) > 1:
            shares = [which[share::count].copy() for share in range(count)]  # More than threads: some end early.
            threads.for_each(lambda some: self._call(self._plan, self.runs, some, steps, 0, self._data.size), shares)
        else:
            self._call(self._plan, self.runs, which, steps, 0, self._data.size)
        return steps

    @np.errstate(all="ignore")  # A move that overshoots can sum to anything.
    def e_step(self, which: Ints) -> None:
        """Sum the statistics and the log-likelihood of each run's trial, by spans of rows."""
        count = min(2 * int(self._cost / _WORTH_SHARING), _MOST_SPANS) or 1
        edges = [self._data.size * span // count for span in range(count + 1)]
        states, sums = np.zeros((count, len(self.states)), layout.STATE), np.zeros((count, *self.runs.statistics.shape))

        def sum_span(span: int) -> None:
            runs = self.runs._replace(states=states[span], statistics=sums[span])
            self._call(Plan(layout.NO_DRIVER), runs, which, 1, edges[span], edges[span + 1])

        threads.for_each(sum_span, range(count))
        self.states["trial_log_likelihood"] = states["trial_log_likelihood"].sum(axis=0)
        sums.sum(axis=0, out=self.runs.statistics)

    def _call(self, plan: Plan, runs: Runs, which: Ints, steps: int, first: int, last: int) -> None:
        room = _room(threading.get_ident(), runs.statistics.shape[1], self._data.d)
        compiled().repeat(self._rows, self._hidden, first, last, self._model, plan, runs, which, steps, room)


def optimise(
    data: Observations,
    starts: Batch,
    constraints: Constraints,
    tol: float,
    steps: int,
    progress: Progress = no_progress,
) -> Solutions:
    """Where EM is heading: each start goes on until it gains, and expects to gain, less than `tol`, or for `steps`.

    On a subsample `tol` is for its own rows. One that empties or collapses gets a log-likelihood of −inf.
    """
    runner = Runner(data, starts, constraints, Plan(layout.ACCELERATED, float(tol * data.thinning)))
    while steps > 0 and len(running := runner.running):
        progress(1 - len(running) / len(starts))
        steps -= runner.turn(running, steps)
    found, statuses = runner.solutions, runner.states["status"]
    found.log_likelihoods[(statuses == layout.EMPTIED) | (statuses == layout.COLLAPSED)] = -np.inf
    return found


def e_step(data: Observations, batch: Batch) -> tuple[Floats, Floats]:
    """Each mixture's statistics, laid out as in `step`, and its log-likelihood."""
    runner = Runner(data, batch, Constraints("full", data.scaling), Plan(layout.NO_DRIVER))
    runner.e_step(runner.running)
    return runner.runs.statistics, runner.states["trial_log_likelihood"] + data.constant


def m_step(statistics: Floats, batch: Batch, constraints: Constraints) -> Batch:
    """From the statistics of `batch`. A mixture that empties or collapses comes back as NaN."""
    model, new = constraints.model(batch.k), np.zeros(batch.packed.shape)
    for sums, old, result in zip(statistics, np.array(batch.packed, order="C"), new, strict=True):
        if compiled().m_step(sums, old, model, result)[0] != layout.RUNNING:
            result[:] = np.nan
    return Batch(new)


def obeying(starts: Batch, constraints: Constraints) -> Batch:
    """The M step from the starts' own moments. From starts that broke the constraints, EM could go downhill."""
    if constraints.covariance == "full" and constraints.held is None:
        return starts
    second_moments = np.tril(starts.covariances()) * starts.weights[..., None, None]
    return m_step(Batch.of_parts(starts.weights, 0 * starts.means, second_moments).packed, starts, constraints)


def step_cost(data: Observations, k: int) -> float:
    """Roughly, in seconds of one core. An interval takes several calls to erfc, exp and log."""
    per_point, per_interval, fixed = 2.5 + 0.8 * data.d + 0.07 * data.d**2, 80, 200
    others = per_interval * data.intervals.shape[1]
    if data.incomplete:
        others += 2 * int((data.gaps + 1) @ (data.gaps**2 + data.d))
    return 1e-9 * k * (per_point * data.points.shape[1] + others + fixed)


@cache
def compiled() -> Any:
    """Imported on first use, because Numba takes a quarter of a second."""
    return import_module("gmm_core.engine.drivers")


@lru_cache(32)
def _room(thread: int, k: int, d: int) -> Room:
    memory = np.empty(8 * (k + 1) * (d + 2) * layout.BLOCK + _CACHE_LINE, np.uint8)
    work: Floats = np.ndarray((k + 1, d + 2, layout.BLOCK), float, memory, -memory.ctypes.data % _CACHE_LINE)
    return Room(work, np.empty((k + 1, d, d)), np.empty(d + 1, int))
