"""The arrays and codes that pass between Python and the compiled loops."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gmm_core.basics import Floats, Ints
from gmm_core.data.observations import Observations

BLOCK = 256  # rows at a time, so that their deviations stay in the processor's cache

FULL, TIED, DIAGONAL, SPHERICAL = range(4)
RUNNING, CONVERGED, LIMIT, EMPTIED, COLLAPSED = range(5)
# What follows each E step: nothing; textbook EM; or quasi-Newton.
NO_DRIVER, PLAIN, ACCELERATED = range(3)
# A run's mixtures: its last sound one, the one to evaluate next, and the M step from that.
CURRENT, TRIAL, FOLLOWING = range(3)
# An accelerated run also has the EM step and the gradient at the current mixture, and three vectors for each
# move that it remembers, with room for the newest.
EM_STEP, GRADIENT, MOVES = 3, 4, 5
MEMORY = 6
SLOTS = {NO_DRIVER: 3, PLAIN: 3, ACCELERATED: MOVES + 3 * (MEMORY + 1)}

# A run's log-likelihoods are of its current mixture and of its trial. `steps` is −1 until the start is evaluated.
# `culprit` is the component that emptied or collapsed. `moves` and `retreats` belong to the accelerated driver.
_COUNTERS = [(name, int) for name in ("steps", "status", "culprit", "moves", "retreats")]
STATE = np.dtype([("log_likelihood", float), ("trial_log_likelihood", float), *_COUNTERS])


class Rows(NamedTuple):
    """The observations: complete points, then points with missing cells, then intervals."""

    points: Floats  # d × m, in the data's units. They are scaled as they are read, to need no copy.
    centre: Floats
    scale: Floats
    bounds: Floats  # 2 × r, in the engine's units
    counts: Floats  # 1 × (m + r), or a row for each run; 1 × 0 when each stands once


class Hidden(NamedTuple):
    """What the observations lack. For data that lack nothing it is None, and the code for it is never compiled."""

    complete: int  # how many points have every cell
    is_truncated: bool
    lowest_seen: float  # in the engine's units
    highest_seen: float


class Model(NamedTuple):
    covariance: int
    scale: Floats
    held: Floats  # 3 × K weights, means and sds in the engine's units; NaN where free
    free_weight: float  # what the held weights leave
    lowest_mean: float  # in the engine's units, for one variable
    highest_mean: float


class Room(NamedTuple):
    """One thread's scratch space."""

    # For each component and each row of a block: its d deviations u, then r, then what an interval or a missing
    # cell leaves open. The last entry is spare.
    work: Floats  # (K + 1) × (d + 2) × BLOCK
    matrices: Floats  # (K + 1) × d × d: each component's precision, then a conditional covariance
    gaps: Ints  # d + 1: the missing variables of a row


class Plan(NamedTuple):
    driver: int
    tol: float = 0.0
    most_steps: int = 0


class Runs(NamedTuple):
    """All that S runs need to go on from where they stopped."""

    states: NDArray[Any]  # S of STATE
    mixtures: Floats  # S × slots × K × (d + 1) × (d + 1)
    vectors: Floats  # the same memory, with each mixture flat
    statistics: Floats  # S × K × (d + 1) × (d + 1)
    trace: Floats  # S × steps: plain EM's log-likelihood at each step of the last call
    path: Floats  # likewise its mixtures, each flat, if there is one run


def rows_of(data: Observations) -> Rows:
    centre, scale = data.scaling
    counts = next(counts for counts in (data.resamples, data.counts, np.empty(0)) if counts is not None)
    arrays = data.points, centre, scale, (data.intervals - centre[0]) / scale[0], np.atleast_2d(counts)
    rows = Rows(*(np.require(array, float, ["C", "A"]).view() for array in arrays))
    for array in rows:  # Always the same type of array, or Numba would compile again.
        array.flags.writeable = False
    return rows


def hidden_in(data: Observations) -> Hidden | None:
    if not data.incomplete and not data.is_truncated:
        return None
    lowest, highest = (float((limit - data.scaling.centre[0]) / data.scaling.scale[0]) for limit in data.within)
    return Hidden(data.points.shape[1] - data.incomplete, data.is_truncated, lowest, highest)
