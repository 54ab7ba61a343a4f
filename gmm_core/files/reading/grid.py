"""A table's cells as text, and where the table ends: above another table, or above remarks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gmm_core.basics import Bools, DataError, Ints
from gmm_core.words import counted, quoted

from .layout import NEAR, Layout, opens_table
from .reading import SPACES, Reading
from .rows import Kind, Row

_MOST_LOOKED_AT = 200  # rows that may open another table
_MOST_MENDED = 20_000  # rows with too many cells


@dataclass(frozen=True)
class Grid:
    columns: list[pa.ChunkedArray]
    lines: Ints  # each row's line in the file
    tallest_cell: int = 1  # in lines
    typed: list[Bools] | None = None  # in a workbook, which cells it holds as numbers

    def __len__(self) -> int:
        return len(self.lines)

    def rows(self, start: int, end: int) -> list[Row]:
        part = slice(max(start, 0), end)
        cells = zip(*(column[part].to_pylist() for column in self.columns), strict=True)
        return [Row(line, row) for line, row in zip(self.lines[part].tolist(), cells, strict=True)]

    def take(self, which: slice | Bools) -> Grid:
        columns = [column[which] if isinstance(which, slice) else column.filter(which) for column in self.columns]
        typed = self.typed and [column[which] for column in self.typed]
        return Grid(columns, self.lines[which], self.tallest_cell, typed)

    def is_filled(self, column: int) -> Bools:
        return pc.not_equal(self.columns[column], "").to_numpy()

    def filled_rows(self) -> Bools:
        return reduce(np.logical_or, map(self.is_filled, range(len(self.columns))), np.zeros(len(self), bool))


class Found(NamedTuple):
    layout: Layout
    grid: Grid  # from the first row of data to the end of the file
    reading: Reading  # with the choices that were made
    sheets: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def own_rows(found: Found) -> tuple[Grid, list[Row], list[str]]:
    """The rows that belong to the table, those of its footer, and notes on what was skipped."""
    layout, grid, notes = found.layout, found.grid, []
    is_filled = grid.filled_rows()
    grid = grid if is_filled.all() else grid.take(is_filled)
    end = next(_openings(grid, layout), len(grid))
    last = end - layout.remarks(grid.rows(end - NEAR, end), is_followed=end < len(grid))
    if not last:
        raise DataError(f"There are no rows of data, only {quoted(layout.header or '')}.")
    if blank := int(np.searchsorted(found.grid.lines, grid.lines[last - 1])) + 1 - last:
        notes.append(f"Skipped {counted(blank, 'blank or commented row')}.")
    if end < len(grid):
        other = grid.rows(end, end + 1)[0]
        notes.append(
            f"Another table begins at row {other.line:,}, {quoted(other)}. To read it, make that row the header."
        )
    elif last < end:
        notes.append(f"Skipped {counted(end - last, 'line')} below the data, from {quoted(grid.rows(last, end)[0])}.")
    if grid.tallest_cell > 1:
        notes.append(
            f"A quoted cell runs over {counted(grid.tallest_cell, 'line')}. If those are rows, a quotation mark "
            "is unpaired."
        )
    return grid.take(slice(last)), grid.rows(last, end) if end == len(grid) else [], notes


def _openings(grid: Grid, layout: Layout) -> Iterator[int]:
    """Headers of other tables. They hold no number, and over the table's numbers a rare word, or a gap above."""
    if not layout.numeric or len(grid) < 2:
        return
    first = grid.columns[layout.numeric[0]]
    rows = np.flatnonzero(pc.or_(pc.less(first, "0"), pc.greater_equal(first, ":")))  # No digit begins them.
    for column in dict.fromkeys([*layout.numeric, *range(layout.width)]):
        cells = _at(grid.columns[column], rows)
        rows = rows[~pc.match_substring_regex(cells, r"^[^a-zA-Z]{0,3}[0-9]").to_numpy()]
    words = pc.dictionary_encode(_at(grid.columns[layout.numeric[-1]], rows).combine_chunks()).indices.to_numpy()
    is_after_a_gap = grid.lines[rows] - grid.lines[np.maximum(rows - 2, 0)] > 2
    rows = rows[((np.bincount(words)[words] <= NEAR) | is_after_a_gap) & (rows > 0)]
    for at in rows[:_MOST_LOOKED_AT].tolist():
        row, *below = grid.rows(at, at + 1 + NEAR)
        if not row.has_number and opens_table(grid.rows(at - NEAR, at), row, below, layout.header):
            yield at


def _at(cells: pa.ChunkedArray, rows: Ints) -> pa.ChunkedArray:
    """`take` would first copy the whole column into one piece."""
    is_wanted = np.zeros(len(cells), bool)
    is_wanted[rows] = True
    return cells.filter(is_wanted)


def evened(grid: Grid, found: Found) -> tuple[Grid, list[str]]:
    """With rows mended that a separator inside a name has lengthened. A row with too many numbers is refused."""
    layout, separator = found.layout, found.reading.separator
    width = max(layout.width, len(layout.names))
    if separator is None or not layout.numeric:
        return grid, []
    notes = []
    if separator == SPACES and (short := _short_row(grid, layout)):
        notes.append(
            f"Row {short.line:,} of the file has {short.size} of {width} cells. Any such row is taken to lack its last."
        )
    if len(grid.columns) == width or not len(long := np.flatnonzero(grid.is_filled(width))):
        return grid, notes
    long = long[:_MOST_MENDED]
    wide = grid.take(np.isin(np.arange(len(grid)), long)).rows(0, len(long))
    mended = {
        at: cells
        for at, row in zip(long.tolist(), wide, strict=True)
        if (cells := _mended(row, layout, width, separator))
    }
    if not mended:
        return grid, notes
    if len(long) == _MOST_MENDED:
        raise _too_long(wide[0], width)
    is_mended = np.isin(np.arange(len(grid)), list(mended))
    columns = [
        pc.replace_with_mask(column.combine_chunks(), is_mended, pa.array(cells, pa.string()))
        for column, cells in zip(grid.columns, zip(*mended.values(), strict=True), strict=True)
    ]
    notes.append(
        f"In {counted(len(mended), 'row')}, from row {grid.lines[min(mended)]:,} of the file, a separator stands "
        "inside a name. The name was kept whole."
    )
    return replace(grid, columns=[pa.chunked_array([column]) for column in columns]), notes


def _short_row(grid: Grid, layout: Layout) -> Row | None:
    at = int(np.argmin(grid.is_filled(layout.width - 1)))
    row = grid.rows(at, at + 1)[0]
    return row if row.has_number and not row[layout.width - 1] else None


def _mended(row: Row, layout: Layout, width: int, separator: str) -> list[str] | None:
    """The row's cells with its surplus joined to the name that it came from. None if the surplus is a remark."""
    surplus = row.end - width
    for name in sorted(set(range(width)) - set(layout.numeric)):
        cells = [
            *row.cells[:name],
            separator.join(row.cells[name : name + surplus + 1]),
            *row.cells[name + surplus + 1 :],
        ]
        is_word = [
            Kind.WORD in (Row(0, these).kind(column) for column in layout.numeric) for these in (row.cells, cells)
        ]
        if is_word == [True, False]:
            return cells + [""] * surplus
    if layout.header and row.kind(row.end - 1) is Kind.NUMBER and row.kind(width) is Kind.NUMBER:
        raise _too_long(row, width)
    return None


def _too_long(row: Row, width: int) -> DataError:
    return DataError(
        f"Row {row.line:,} of the file has {row.end} cells where the table has {width}, so its numbers may be in the "
        "wrong columns. Put quotation marks round any cell that holds the separator."
    )
