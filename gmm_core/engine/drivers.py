"""The loop that repeats the step, compiled, and its two drivers: textbook EM, and a quasi-Newton way to EM's end.

After each step a driver decides what to evaluate next. All that it knows is in the run's state, so the loop
can return at any step, for progress or to share the rows among threads, and go on later.
"""

import math
from typing import Any

from gmm_core.basics import Floats, Ints

from . import layout
from .compiling import compiled, inner, short_loops
from .layout import CURRENT, EM_STEP, FOLLOWING, GRADIENT, MEMORY, RUNNING, TRIAL, Hidden, Model, Plan, Room, Rows, Runs
from .step import allowed_mean, e_step, m_step

_RETREAT = 0.3  # of a move that lowered the likelihood
_MOST_RETREATS = 3  # The last is to the plain EM step, which cannot lower it.


@compiled
def repeat(
    rows: Rows,
    hidden: Hidden | None,
    first: int,
    last: int,
    model: Model,
    plan: Plan,
    runs: Runs,
    which: Ints,
    steps: int,
    room: Room,
) -> None:
    """Take each of the runs `which` through up to `steps` steps on the rows `first` to `last`."""
    short_loops()
    for run in which:
        state, statistics = runs.states[run], runs.statistics[run]
        mixtures, vectors = runs.mixtures[run], runs.vectors[run]
        counts = rows.counts[run if len(rows.counts) > 1 else 0]
        for step in range(steps):
            for k in range(len(statistics)):  # A start or a stride can lie beyond the bounds on the means.
                mixtures[TRIAL, k, -1, 0] = allowed_mean(mixtures[TRIAL, k, -1, 0], model, k)
            state.trial_log_likelihood += e_step(rows, hidden, counts, first, last, mixtures[TRIAL], statistics, room)
            if plan.driver == layout.NO_DRIVER:
                break
            outcome, state.culprit = m_step(statistics, mixtures[TRIAL], model, mixtures[FOLLOWING])
            if plan.driver == layout.ACCELERATED:
                state.status = _accelerated(state, mixtures, vectors, statistics, outcome, plan.tol, room.work[0, 0])
            else:
                state.status = _plain(state, vectors, outcome, plan)
                runs.trace[run, step] = state.log_likelihood
                if len(runs.path):
                    for at in range(statistics.size):
                        runs.path[step, at] = vectors[CURRENT, at]
            state.trial_log_likelihood = 0.0
            for at in range(statistics.size):
                statistics.flat[at] = 0.0
            if state.status != RUNNING:
                break


@compiled
def _plain(state: Any, vectors: Floats, outcome: int, plan: Plan) -> int:
    """Accept the trial, and go on to its M step unless it gained less than the tolerance."""
    if not math.isfinite(state.trial_log_likelihood):
        return layout.COLLAPSED
    if _accept(state, vectors) < plan.tol:
        return layout.CONVERGED
    return layout.LIMIT if state.steps == plan.most_steps else outcome


@inner
def _accelerated(
    state: Any, mixtures: Floats, vectors: Floats, statistics: Floats, outcome: int, tol: float, scratch: Floats
) -> int:
    """L-BFGS with the EM step as its first guess at Newton's, after Jamshidian and Jennrich (1997).

    It learns the curvature from its last few moves, and so strides along the ridges where EM crawls.
    Every constraint is linear in weights, means and Cholesky factors, so these moves keep it.
    """
    short_loops()
    current, trial, em_step, gradient = vectors[CURRENT], vectors[TRIAL], vectors[EM_STEP], vectors[GRADIENT]
    if not math.isfinite(state.trial_log_likelihood):
        outcome = layout.COLLAPSED
    if outcome != RUNNING or state.trial_log_likelihood < state.log_likelihood:
        if state.steps < 0 or state.retreats == _MOST_RETREATS:
            return layout.CONVERGED if outcome == RUNNING else outcome
        state.retreats += 1
        if state.retreats < _MOST_RETREATS and state.moves:
            _combine(trial, trial, -1.0, current)
            _combine(trial, current, _RETREAT, trial)
        else:
            _combine(trial, current, 1.0, em_step)
            state.moves, state.retreats = 0, _MOST_RETREATS
        return RUNNING

    # This move, and how much less the gradient and the EM step are at its end.
    move, gradient_fall, step_fall = _remembered(vectors, state.moves)
    for at in range(len(trial)):
        move[at], gradient_fall[at], step_fall[at] = trial[at] - current[at], gradient[at], em_step[at]
        em_step[at] = vectors[FOLLOWING, at] - trial[at]
    gain = _accept(state, vectors)
    _gradient(mixtures[CURRENT], mixtures[EM_STEP], statistics, mixtures[GRADIENT])
    _combine(gradient_fall, gradient_fall, -1.0, gradient)
    _combine(step_fall, step_fall, -1.0, em_step)
    if state.steps > 0 and _dot(move, gradient_fall) > 0:
        state.moves += 1
    state.retreats = 0 if state.moves else _MOST_RETREATS

    # The two loops of L-BFGS. FOLLOWING is free now, and holds what is left of the gradient.
    direction, rest, oldest = trial, vectors[FOLLOWING], max(state.moves - MEMORY, 0)
    for at in range(len(trial)):
        direction[at], rest[at] = em_step[at], gradient[at]
    for past in range(state.moves - 1, oldest - 1, -1):
        move, gradient_fall, step_fall = _remembered(vectors, past)
        scratch[past - oldest] = along = _dot(move, rest) / _dot(move, gradient_fall)
        _combine(rest, rest, -along, gradient_fall)
        _combine(direction, direction, -along, step_fall)
    for past in range(oldest, state.moves):
        move, gradient_fall, _ = _remembered(vectors, past)
        along = scratch[past - oldest] - _dot(gradient_fall, direction) / _dot(move, gradient_fall)
        _combine(direction, direction, along, move)
    left_to_gain = _dot(direction, gradient) / 2
    _combine(trial, current, 1.0, direction)
    return layout.CONVERGED if gain < tol and abs(left_to_gain) < tol else RUNNING


@inner
def _gradient(mixture: Floats, em_step: Floats, statistics: Floats, gradient: Floats) -> None:
    """Near enough: the EM step times the information that labelled rows would give, less its correlations."""
    short_loops()
    d = mixture.shape[1] - 1
    for k in range(len(mixture)):
        mass, weight = statistics[k, d, d], mixture[k, d, d]
        gradient[k, d, d] = em_step[k, d, d] * mass / (weight * (weight + em_step[k, d, d]))
        for j in range(d):
            information = mass / (mixture[k, j, j] * mixture[k, j, j])
            gradient[k, d, j] = em_step[k, d, j] * information
            for m in range(j + 1):
                gradient[k, j, m] = em_step[k, j, m] * information * (2 if m == j else 1)


@inner
def _accept(state: Any, vectors: Floats) -> float:
    """The trial becomes the current mixture, and its M step the next trial. Returns the gain."""
    short_loops()
    for at in range(vectors.shape[1]):
        vectors[CURRENT, at], vectors[TRIAL, at] = vectors[TRIAL, at], vectors[FOLLOWING, at]
    gain = state.trial_log_likelihood - state.log_likelihood
    state.log_likelihood, state.steps = state.trial_log_likelihood, state.steps + 1
    return gain


@compiled
def _remembered(vectors: Floats, move: int) -> tuple[Floats, Floats, Floats]:
    slot = layout.MOVES + 3 * (move % (MEMORY + 1))
    return vectors[slot], vectors[slot + 1], vectors[slot + 2]


@inner
def _combine(result: Floats, a: Floats, times: float, b: Floats) -> None:
    short_loops()
    for at in range(len(result)):
        result[at] = a[at] + times * b[at]


@inner
def _dot(a: Floats, b: Floats) -> float:
    short_loops()
    total = 0.0
    for at in range(len(a)):
        total += a[at] * b[at]
    return total
