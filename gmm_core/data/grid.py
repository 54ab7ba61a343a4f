"""The grid on which a column was recorded."""

from typing import NamedTuple

import numpy as np

from gmm_core.basics import Bools, Floats

from .tally import Tally

_COMMON = 0.01  # of the rows. A value with fewer may be a stray from the grid.
_MOST_OFF_GRID = 0.05  # of the rows
_EXACT, _ROUNDED_LABEL = 0.01, 0.3  # in steps: how far a gap may be from a whole number of them
_MOST_STEPS_IN_LEAST_GAP = 10
_MOST_CLASSES = 25
_SPARSE = 30  # steps between neighbouring values, at which they would hardly ever repeat by chance
_IRREGULAR = 0.6  # The log of the ratio of two random gaps has a median size of 1.1.
_FEWEST_TO_COPY = 10  # distinct values
_APART = 1.5  # steps
_LOPSIDED = 5  # times further on one side of a value than on the other
_MOST_GAPS = 10_000


class Grid(NamedTuple):
    """A geometric grid, such as doubling titres, has its step and anchor in the logarithms."""

    step: float
    anchor: float  # a point of the grid
    geometric: bool = False

    def cells(self, values: Floats) -> Floats:
        """The cell in which each value lies: 2 × n bounds."""
        bounds = self.anchor + self.step * (np.rint(self._steps_to(values)) + np.array([[-0.5], [0.5]]))
        return np.exp(bounds) if self.geometric else bounds

    def holds(self, values: Floats) -> Bools:
        steps = self._steps_to(values)
        return np.abs(steps - np.rint(steps)) < 1e-6

    def _steps_to(self, values: Floats) -> Floats:
        places = np.log(np.where(values > 0, values, np.nan)) if self.geometric else values
        return (places - self.anchor) / self.step

    def __str__(self) -> str:
        return f"factors of {np.exp(self.step):.3g}" if self.geometric else f"steps of {self.step:.6g}"


def even_step(grid: Grid | None) -> float:
    """0 for no grid, or a geometric one."""
    return grid.step if grid and not grid.geometric else 0.0


def grid_of(column: Tally) -> Grid | None:
    """The coarsest grid that holds the values, even or geometric. Without a repeat a grid does not matter."""
    if not column.has_repeats or len(column.values) < 2:
        return None
    even = _even_grid(column)
    positive = column.take(slice(column.values.searchsorted(0, "right"), None))
    if column.values[0] < 0 or not 3 < len(positive.values) < 1 / _COMMON:
        return even
    logs, span = np.log(positive.values), np.ptp(positive.values)
    geometric = _common_grid(positive._replace(values=logs))
    # A few whole numbers are roughly geometric too, so the geometric grid must have far fewer cells.
    if geometric and (not even or 2 * np.ptp(logs) / geometric.step < span / even.step):
        return geometric._replace(geometric=True)
    return even


def is_uneven(column: Tally, grid: Grid | None) -> bool:
    """Whether the values are a few classes, such as the middles of income brackets, with no grid that they fill."""
    if not 3 <= len(column.values) <= _MOST_CLASSES or np.median(column.counts) <= 2 or (grid and grid.geometric):
        return False
    gaps = np.diff(column.values, prepend=-np.inf, append=np.inf)
    is_apart = np.minimum(gaps[:-1], gaps[1:]) > (_APART * grid.step if grid else 0)
    return bool(column.counts[is_apart].sum() > column.n / 2)


def copies_of_each(column: Tally, grid: Grid | None) -> float:
    """How often a typical value repeats, unless rounding explains that. A school's size is copied to each pupil."""
    if not column.has_repeats or len(column.values) < _FEWEST_TO_COPY:
        return 1.0
    some = column.take(slice(_MOST_GAPS))
    gaps = np.diff(some.values)
    # The logarithms of rounded values have no even grid, but each gap is still like the next.
    is_irregular = np.median(np.abs(np.diff(np.log(gaps)))) > _IRREGULAR
    is_sparse = np.median(gaps) > _SPARSE * even_step(grid)
    return float(np.floor(np.median(some.counts))) if is_irregular and is_sparse else 1.0


def halfway_cells(values: Floats) -> Floats:
    """Each value's interval, up to halfway to its neighbours. It does not reach far into a gap between groups."""
    halves = np.diff(values) / 2
    below, above = np.append(halves[0], halves), np.append(halves, halves[-1])
    return np.array([values - np.minimum(below, _LOPSIDED * above), values + np.minimum(above, _LOPSIDED * below)])


def _even_grid(column: Tally) -> Grid | None:
    middle = max(len(column.values) - _MOST_GAPS, 0) // 2
    some = column.take(slice(middle, middle + _MOST_GAPS))
    fits = (_through(some.values, parts, _EXACT) for parts in range(1, _MOST_STEPS_IN_LEAST_GAP + 1))
    exact, common = next(filter(None, fits), None), _common_grid(column)
    return common if common and (not exact or common.step > 1.25 * exact.step) else exact


def _common_grid(column: Tally) -> Grid | None:
    """The grid of the common values. A few strays, or inches labelled in whole centimetres, do not hide it."""
    is_common = column.counts >= max(2, _COMMON * column.n)
    common = column.values[is_common]
    if len(common) < 3 or not (grid := _through(common, 1, _ROUNDED_LABEL)):
        return None
    # A rare value is off the grid if it is nearer than a step to another value.
    gaps = np.diff(column.values, prepend=-np.inf, append=np.inf)
    is_crowded = np.minimum(gaps[:-1], gaps[1:]) < (1 - _ROUNDED_LABEL) * grid.step
    return grid if column.counts[is_crowded & ~is_common].sum() <= _MOST_OFF_GRID * column.n else None


def _through(values: Floats, parts: int, slack: float) -> Grid | None:
    """The grid with so many steps in the least gap, if every gap is within `slack` of a whole number of steps."""
    gaps = np.diff(values)
    steps = gaps / (gaps[gaps < (1 + 2 * slack) * gaps.min()].mean() / parts)
    if (np.abs(steps - (whole := np.rint(steps))) >= slack).any():
        return None
    numbers = np.concatenate([[0], whole.cumsum()])
    # Where most labels are exact, as 0.125 and 0.25 are beside 0.06, the others do not move the grid.
    step = np.median(gaps / whole)
    anchor = np.median(values - step * numbers)
    if np.mean(np.abs(values - anchor - step * numbers) < 1e-6 * step) <= 0.5:
        step, anchor = np.polyfit(numbers, values - values[0], 1) + np.array([0, values[0]])
    return Grid(float(f"{step:.10g}"), float(anchor))
