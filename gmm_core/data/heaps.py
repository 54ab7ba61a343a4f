"""Heaping: counts that pile up on round numbers, as ages do on 30, 35 and 40."""

from typing import NamedTuple

import numpy as np

from gmm_core.basics import Floats, Ints

from .grid import Grid, even_step
from .tally import Tally

_FEWEST_HEAPS = 4
_LEAST_RATIO, _LEAST_SCORE = 2, 4  # of the round numbers' rows to those at any other last digit; in standard errors
_POWERS_TRIED = 4
_MOST_VALUES = 20_000  # Only repeats can make a heap, and some of them show it.
_SINGLE_PRECISION = 2e-7  # Many files hold 0.1 as 0.100000001.
_HEAP_IN_A_COMPONENT = 0.2  # A narrow component that is less of a heap than this is a group of finer values.


class Heaps(NamedTuple):
    width: float
    values: Floats  # the multiples of `width` that occur
    shares: Floats  # of the rows

    def account_for(self, centres: Floats, weights: Floats) -> Floats:
        """Whether a heap beside each of these components could make much of it."""
        ends = centres + self.width * np.array([-1, 1]).reshape(2, *[1] * centres.ndim)
        below, above = np.append(0, self.shares.cumsum())[self.values.searchsorted(ends)]
        return above - below > _HEAP_IN_A_COMPONENT * weights


def heaps_in(column: Tally, grid: Grid | None) -> Heaps | None:
    """On the coarsest grid of 1 or 5 times a power of ten, if that is coarser than the recording `grid`."""
    if not column.has_repeats or len(column.values) <= _FEWEST_HEAPS or (grid and grid.geometric):
        return None
    some = (
        column if len(column.values) <= _MOST_VALUES else column.take(np.flatnonzero(column.counts > 1)[:_MOST_VALUES])
    )
    mean, unit = some.values @ some.counts / some.n, _first_unit(even_step(grid))
    top = int(np.floor(np.log10(np.sqrt((some.values - mean) ** 2 @ some.counts / some.n) / unit or 1))) + 1
    for width in (digit * 10.0**power * unit for power in range(top, top - _POWERS_TRIED, -1) for digit in (5, 1)):
        if width < 1.5 * even_step(grid):
            break
        tenths = some.values * (10 / width)
        nearest = np.rint(tenths)
        near = np.flatnonzero(np.abs(tenths - nearest) <= np.minimum(_SINGLE_PRECISION * np.abs(tenths), 1e-3))
        at = near[np.unique(nearest[near], return_index=True)[1]]  # A heap is one value, not a narrow group of them.
        rounds, digits = some.take(at), (nearest[at] % 10).astype(int)
        heaps = rounds.take(digits == 0)
        if np.count_nonzero(heaps.counts > 2) > _FEWEST_HEAPS and _favours_zero(digits, rounds.counts):
            return Heaps(width, heaps.values, heaps.counts / column.n)
    return None


def _first_unit(step: float) -> float:
    """A step such as 2.54 shows that the values were converted, and were round in other units."""
    return step if step and f"{step:e}".partition("e")[0].rstrip("0") not in ("1.", "2.", "2.5", "5.") else 1.0


def _favours_zero(digits: Ints, counts: Floats) -> bool:
    by_digit = np.bincount(digits, counts, 10)
    by_digit[digits[counts.argmax()]] -= counts.max()  # One pile is not a pattern.
    on_round, rival = by_digit[0], by_digit[1:].max()
    # Narrow groups that sit on round numbers spill onto their neighbours; heaps do not.
    beside, between = by_digit[[1, 2, 8, 9]].max(), by_digit[4:7].max()
    spills = beside > _LEAST_RATIO * between + _LEAST_SCORE * np.sqrt(beside)
    return (
        on_round >= _LEAST_RATIO * rival and on_round - rival > _LEAST_SCORE * np.sqrt(on_round + rival) and not spills
    )
