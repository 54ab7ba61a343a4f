"""Piles: values that repeat far more often than their neighbours, and what can explain one."""

import numpy as np

from gmm_core.basics import Floats, Ints

from .grid import copies_of_each, grid_of
from .heaps import Heaps
from .tally import Tally

_FINE_GRAINED = 10  # distinct values. With fewer, as on a rating scale, any of them may be common.
_LEAST_RATIO = 2  # of a pile's count to the most that its neighbours allow
_CHANCE = 1e-3  # of finding a pile where there is none
_MOST_DISPERSION = 3  # Real counts vary more than Poisson's, the larger the more.
_FLANK = 5  # rows
_MOST_PILES = 5  # More are a habit of recording, as heaps are.
_MOST_AMONG_HEAPS = 2
_NEIGHBOURS = 5  # beyond an end value, to say how far apart values are there
_RANKS_BESIDE_A_GAP = np.array([1 / 8, 1 / 2, 3 / 2])  # in piles: the rows at its edge, then those further out
_MOST_EXCESS = 1.8  # between the rows that a gap lacks and those of the pile that fills it


def piles_in(column: Tally, heaps: Heaps | None) -> Ints:
    """Their positions. Among heaps, a pile must also stand out from the heaps beside it."""
    if not column.has_repeats or len(column.values) < 4:
        return np.empty(0, int)
    if len(column.values) < _FINE_GRAINED and np.median(column.counts) > 2:
        return np.empty(0, int)
    found = _standing_out(column)
    if heaps:
        peers = np.union1d(found, column.values.searchsorted(heaps.values))
    elif len(found) > _MOST_PILES or _are_evenly_spaced(column.take(found)):
        peers = found
    else:
        return found
    found = np.intersect1d(found, peers[_standing_out(column.take(peers))])
    # Heaps come in sizes, as tens and hundreds do. A pile on an end has no larger heap to answer to.
    is_end = np.isin(found, (0, len(column.values) - 1))
    inner = found[~is_end]
    while len(inner) > _MOST_AMONG_HEAPS:
        inner = inner[_standing_out(column.take(inner))]
    return np.union1d(found[is_end], inner)


def _are_evenly_spaced(piles: Tally) -> bool:
    """As heaps are in other units."""
    grid = grid_of(piles) if len(piles.values) > 3 else None
    return bool(grid and not grid.geometric and np.ptp(piles.values) / grid.step < 2 * len(piles.values))


def _standing_out(column: Tally) -> Ints:
    """Where the count is beyond chance, and beyond the peak that a smooth curve through the neighbours could reach."""
    values, last = column.values, len(column.values) - 1
    at = np.flatnonzero(column.counts > 2)
    places = at + np.array([[-2], [-1], [1], [2]])
    far_left, left, right, far_right = np.where(
        (places >= 0) & (places <= last), column.counts[places.clip(0, last)], np.nan
    )
    # A curve may go on rising as it did from one neighbour to the next.
    rising = np.fmin(left * (left + 1) / (far_left + 1), right * (right + 1) / (far_right + 1))
    expected = np.fmax.reduce([far_left, left, right, far_right, rising])
    is_end = (at == 0) | (at == last)
    for end, inwards in ((0, values), (last, values[::-1])):
        if last > _NEIGHBOURS:  # Beyond a gap, a value has that much less claim to its neighbours' count.
            spacing = (inwards[1 + _NEIGHBOURS] - inwards[1]) / _NEIGHBOURS
            expected[at == end] *= min(spacing / (inwards[1] - inwards[0]), 1)
    counts = column.counts[at]
    # The Poisson likelihood ratio, allowing for the number of places where a pile might have been.
    surprise = (counts * np.log(counts / expected) - (counts - expected)) / np.sqrt(expected).clip(1, _MOST_DISPERSION)
    needed = np.log(np.where(is_end | (values[at] == 0), 2, last) / _CHANCE)
    # The peak of a narrow group raises both its neighbours; a pile does not.
    has_flanks = np.minimum(left, right) > _LEAST_RATIO * np.nan_to_num(np.minimum(far_left, far_right)) + _FLANK
    at = at[(counts > _LEAST_RATIO * expected) & (surprise > needed) & ~has_flanks]
    return at[column.counts[at] > _LEAST_RATIO * copies_of_each(column, None)] if len(at) else at


def gap_around(column: Tally, at: int, step: float) -> tuple[float, float] | None:
    """The stretch around this pile that lacks about as many rows as the pile holds, if it has sharp edges."""
    value, count = column.values[at], column.counts[at]
    ranks, reaches, lacking = count * _RANKS_BESIDE_A_GAP, [], 0.0
    for side, start in ((column.take(slice(at)).mirrored(), -value), (column.take(slice(at + 1, None)), value)):
        places, below = side.cumulative(step)
        distances = np.interp(ranks, below, places, right=np.nan) - start
        edge_spacing, spacing = np.diff(distances) / np.diff(ranks)
        if not 0 < edge_spacing < _LEAST_RATIO * spacing:  # It slopes, as a valley between groups does.
            return None
        # Where the rows would begin if they were as dense as further out. A few strays may lie inside.
        reaches.append(distances[1] - ranks[1] * spacing)
        lacking += reaches[-1] / spacing
    is_filled = min(reaches) > step and lacking / _MOST_EXCESS < count < lacking * _MOST_EXCESS
    return (value - reaches[0], value + reaches[1]) if is_filled else None


def natural_count(column: Tally, at: int, step: float) -> float:
    """How many rows a smooth curve through the four nearest cells of the grid puts on this value."""
    if not step or at in (0, len(column.values) - 1):
        return 0.0
    edges: Floats = column.values[at] + step * np.arange(-2.5, 3)
    far_left, left, _, right, far_right = np.diff(
        np.append(0, column.counts.cumsum())[column.values.searchsorted(edges)]
    )
    # A parabola through the square roots, whose noise is the same at any count.
    root = (4 * (left**0.5 + right**0.5) - (far_left**0.5 + far_right**0.5)) / 6
    return float(np.rint(np.clip(root, 0, None) ** 2))
