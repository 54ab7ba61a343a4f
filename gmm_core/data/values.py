"""From whatever holds a user's data to rows of numbers, before any decision about them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gmm_core.basics import MAX_VARIABLES, Bools, DataError, Floats, Ints, float_array
from gmm_core.model.histogram import Histogram
from gmm_core.words import quoted

from .cells import is_missing, limit_in
from .tally import tally

_MOST_ROWS = 1e15  # Counts stay whole numbers up to here.


@dataclass(frozen=True, eq=False)
class Values:
    """The rows in their order. A cell is known exactly, or only as a range, or is missing."""

    exact: Floats  # d × n, with NaN for a range or a missing cell
    names: tuple[str, ...]
    ranges: Floats | None = None  # 2 × n for one variable, with NaN for every other row
    counts: Floats | None = None  # how often each row occurred
    weights: Floats | None = None  # sampling weights
    is_histogram: bool = False
    sides: Ints | None = None  # d × n for several variables: −1 for a cell such as "<1", and 1 for ">9"

    @cached_property
    def is_exact(self) -> Bools:
        """Whether every cell of each row is."""
        return np.logical_and.reduce(np.isfinite(self.exact))

    @property
    def is_range(self) -> Bools:
        return np.zeros(self.exact.shape[1], bool) if self.ranges is None else ~np.isnan(self.ranges[0])

    @property
    def stated_limits(self) -> tuple[float, float]:
        """The lowest limit of a cell such as "<0.5" and the highest of one such as ">80"; inf and −inf for none."""
        lower, upper = np.empty((2, 0)) if self.ranges is None else self.ranges
        return upper[np.isinf(lower)].min(initial=np.inf), lower[np.isinf(upper)].max(initial=-np.inf)

    def __len__(self) -> int:
        return self.exact.shape[1]

    def rows_in(self, which: Bools) -> float:
        """How many of the user's rows these are, with their counts."""
        return float(np.count_nonzero(which) if self.counts is None else self.counts[which].sum())

    def take(self, rows: slice | Bools) -> Values:
        parts: dict[str, Any] = {
            name: getattr(self, name) for name in ("exact", "ranges", "counts", "weights", "sides")
        }
        return replace(self, **{name: part[..., rows] for name, part in parts.items() if part is not None})

    def tally_of(self, variable: int) -> tuple[Floats, Floats | None]:
        """A column's distinct exact values, and the rows on each. Weights play no part: a heavy row is not a pile."""
        column, counts = self.exact[variable], self.counts
        if not (is_known := np.isfinite(column)).all():
            column, counts = column[is_known], None if counts is None else counts[is_known]
        return tally(column, counts)


def values_of(data: Any, counts: Any = None, weights: Any = None) -> Values:
    """Turn data into numbers once, to hand them to several functions.

    Parameters
    ----------
    data : list, array, Series, DataFrame or Histogram
        A row for each observation. Text such as "<0.5" is a range.
    counts, weights : array of n, optional
        As for `fit`.

    Returns
    -------
    Values
        Every row in its order, missing ones too.
    """
    values = data if isinstance(data, Values) else _rows_of(data)
    if counts is None and weights is None:
        return values
    if values.is_histogram:
        raise DataError("A histogram has its own counts. Give counts or weights with rows of values only.")
    for given in (counts, weights):
        require_same_index(data, given)
    if counts is not None:
        values = replace(values, counts=(repeats := _for_each_row("count", counts, len(values))))
        if len(broken := np.flatnonzero((repeats % 1 > 0) | (repeats > _MOST_ROWS))):
            raise DataError(
                f"The count of row {broken[0] + 1:,} is {repeats[broken[0]]:g}. Counts are whole numbers, "
                "below 10¹⁵. Give anything else as sampling weights."
            )
    return values if weights is None else replace(values, weights=_for_each_row("weight", weights, len(values)))


def require_same_index(x: Any, other: Any) -> None:
    indexes = [rows.index for rows in (x, other) if isinstance(rows, pd.Series | pd.DataFrame)]
    if len(indexes) == 2 and not indexes[0].equals(indexes[1]):
        raise DataError("The two have different indexes. Give the same rows in the same order.")


def labels_of(labels: Any, rows: int) -> pd.Categorical:
    if np.shape(labels) != (rows,):
        raise DataError(f"Give one label for each of the {rows:,} rows.")
    return pd.Categorical(labels)


def _rows_of(data: Any) -> Values:
    if isinstance(data, Histogram):
        classes = np.array([data.edges[:-1], data.edges[1:]])
        return Values(np.full((1, len(data.counts)), np.nan), (data.name,), classes, data.counts, is_histogram=True)
    columns = _columns(data)
    if not 1 <= len(columns) <= MAX_VARIABLES:
        raise DataError(
            f"The data have {len(columns):,} variables, and 1 to {MAX_VARIABLES} can be fitted. "
            "Give a row for each observation and choose the columns."
        )
    names = tuple(name for name, _ in columns)
    if len(set(names)) < len(names):
        raise DataError("Two columns have the same name. Rename one.")
    numbers, ranges = zip(*(_numbers(name, column) for name, column in columns), strict=True)
    if len(columns) == 1:
        return Values(np.ascontiguousarray(numbers[0])[None], names, ranges[0])
    if all(bounds is None for bounds in ranges):
        return Values(np.array(numbers), names)
    sides = np.zeros((len(names), len(numbers[0])), np.int8)
    for row, bounds in zip(sides, ranges, strict=True):
        row[:] = 0 if bounds is None else np.diff(np.isinf(bounds).astype(int), axis=0)[0]
    return Values(np.array(numbers), names, sides=sides)


def _for_each_row(name: str, given: Any, rows: int) -> Floats:
    if (numbers := float_array(f"{name}s", given)).shape != (rows,):
        raise DataError(f"Give one {name} for each of the {rows:,} rows.")
    if len(bad := np.flatnonzero(~((numbers >= 0) & (numbers < np.inf)))):
        found = "empty" if np.isnan(numbers[bad[0]]) else f"{numbers[bad[0]]:g}"
        raise DataError(f"The {name} of row {bad[0] + 1:,} is {found}. Make it 0 or more; 0 leaves the row out.")
    if rows and not numbers.any():
        raise DataError(f"Every {name} is 0, which leaves nothing to fit.")
    return numbers


def _columns(data: Any) -> list[tuple[str, Any]]:
    if isinstance(data, pd.Series):
        return [("x" if data.name is None else str(data.name), data)]
    if isinstance(data, pd.DataFrame):
        return [(str(name), column) for name, column in data.items()]
    try:
        array = np.ma.filled(data.astype(float), np.nan) if np.ma.isMaskedArray(data) else np.asarray(data)
    except ValueError:
        raise DataError("The rows of the data differ in length. Give the same variables in each.") from None
    if array.dtype.names and array.ndim == 1:
        return [(name, array[name]) for name in array.dtype.names]
    if array.ndim not in (1, 2) or array.dtype.kind == "V":
        raise DataError("The data must be a list of values, or a table with a row for each observation.")
    if array.ndim == 1 or array.shape[1] == 1:
        return [("x", array.reshape(-1))]
    return [(f"x{number}", column) for number, column in enumerate(array.T, 1)]


def _numbers(name: str, column: Any) -> tuple[Floats, Floats | None]:
    if isinstance(column, np.ndarray) and column.ndim > 1:
        raise DataError(f"Each cell of {quoted(name)} holds several values. Give each its own column.")
    if isinstance(column, np.ndarray) and column.dtype.kind == "f":
        return column.astype(float, copy=False), None
    try:
        return _numbers_in(name, pd.Series(column, copy=False))
    except OverflowError:
        raise DataError(f"{quoted(name)} holds a number too large to compute with. Give it in other units.") from None


def _numbers_in(name: str, series: pd.Series) -> tuple[Floats, Floats | None]:
    if series.dtype.kind in "fiub":
        return series.to_numpy(float, na_value=np.nan), None
    if series.dtype.kind in "Mmc":
        raise DataError(f"{quoted(name)} holds {series.dtype} values. Turn them into real numbers first.")
    cells = series.astype(object)
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float, copy=True, na_value=np.nan)
    ranges = np.full((2, len(cells)), np.nan)
    rows = np.flatnonzero(np.isnan(numbers) & cells.notna().to_numpy())
    codes, texts = pd.factorize(cells.iloc[rows].astype(str))
    ranges[:, rows] = np.array([_range(name, text) for text in texts]).reshape(-1, 2).T[:, codes]
    return numbers, None if np.isnan(ranges).all() else ranges


def _range(name: str, text: str) -> tuple[float, float]:
    if is_missing(text):
        return np.nan, np.nan
    if bounds := limit_in(text):
        return bounds
    raise DataError(
        f"{quoted(name)} holds text, such as {quoted(text)}. Choose number columns, or load the file with read_table."
    )
