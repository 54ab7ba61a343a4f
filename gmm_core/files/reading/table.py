"""A file or pasted text, read into named columns."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from string import ascii_uppercase

import numpy as np
import pandas as pd
import pyarrow as pa

from gmm_core.basics import DataError, Floats
from gmm_core.data.values import Values, values_of
from gmm_core.words import counted, listed, quoted

from .column import Column
from .grid import Found, Grid, evened, own_rows
from .headers import distinct
from .limits import MAX_BYTES, require_bytes
from .numbers import read_columns
from .reading import Reading
from .rows import Row
from .summaries import summary_rows
from .text import table_in_text
from .workbook import is_workbook, table_in_workbook

_AUTOMATIC = Reading()


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns with their cells as written, and notes on what was skipped."""

    columns: dict[str, Column]
    notes: tuple[str, ...] = ()
    reading: Reading = _AUTOMATIC  # the choices that were made, by the user or by the reader
    sheets: tuple[str, ...] = ()
    top: tuple[Row, ...] = ()  # the file's rows round the header, by which a person can choose another
    footer: tuple[Row, ...] = ()  # Skipped, but part of the digest.

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())).text)

    @property
    def number_columns(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.numbers is not None]

    def column(self, name: str) -> Column:
        if name not in self.columns:
            raise DataError(
                f"There is no column {quoted(name)}. Choose among {listed(map(quoted, list(self.columns)[:8]))}."
            )
        return self.columns[name]

    def numbers(self, name: str) -> Floats:
        """NaN where a cell gave no number."""
        if (numbers := self.column(name).numbers) is None:
            raise DataError(f"{quoted(name)} holds text. Choose a column of numbers.")
        return numbers

    def measurements(self, names: tuple[str, ...]) -> pd.DataFrame:
        """These columns, which must hold numbers."""
        for name in names:
            self.numbers(name)
        return self.frame(names)

    def values(self, names: tuple[str, ...]) -> Values:
        """These columns, to be fitted."""
        return values_of(self.measurements(names))

    def frame(self, names: tuple[str, ...] = ()) -> pd.DataFrame:
        """These columns or all, as `read_table` gives them."""
        columns = [self.column(name) for name in names or self.columns]
        frame = pd.concat([column.series() for column in columns], axis=1)
        frame.attrs["notes"] = [*self.notes, *filter(None, (column.left_out() for column in columns))]
        return frame

    @cached_property
    def digest(self) -> str:
        """A short fingerprint of what was read, the same however the file was saved."""
        digest = hashlib.sha256()
        for at, column in enumerate(self.columns.values()):
            for part in column.fingerprinted([row[at] for row in self.footer]):
                digest.update(part)
        return digest.hexdigest()[:12]


def load_table(content: bytes | str, reading: Reading = _AUTOMATIC, memory: int | None = None) -> Table:
    """Read a file's bytes, or pasted text. One that would take more than `memory` bytes is refused."""
    require_bytes(len(content), MAX_BYTES, "The file is")
    if isinstance(content, bytes) and is_workbook(content):
        found = table_in_workbook(content, reading, memory)
    else:
        found = table_in_text(content, reading, memory)
    grid, footer, end_notes = own_rows(found)
    grid, width_notes = evened(grid, found)
    grid, names = _named(grid, found.layout.names)
    columns, mark_notes, decimal = read_columns(grid, names, found.reading)
    notes = [*_notes_on_the_top(found, len(names)), *end_notes, *found.notes, *width_notes, *mark_notes]
    if (is_summary := summary_rows(columns, np.diff(grid.lines, prepend=grid.lines[0]) > 1)).any():
        first, footer = int(is_summary.argmax()), []
        rows = counted(int(is_summary.sum()), "row")
        notes.append(f"Skipped {rows} of statistics of the others, from {quoted(grid.rows(first, first + 1)[0])}.")
        columns = [column.part(slice(first) if is_summary[first:].all() else ~is_summary) for column in columns]
    if wells := _wells(columns):
        columns, notes = wells, [*notes, "This is a plate, so its wells were put in one column."]
    elif turned := _turned(columns):
        columns, notes = turned, [*notes, "The table's one row was turned into a column."]
    header = found.layout.header
    chosen = replace(found.reading, decimal=decimal, header=header.line if header else 0)
    above = sorted([*found.layout.skipped, *filter(None, [header])], key=lambda row: row.line)
    top = (*above[-12:], *found.layout.body[:4])
    return Table({column.name: column for column in columns}, tuple(notes), chosen, found.sheets, top, tuple(footer))


def table_of_cells(cells: dict[str, list[str]]) -> Table:
    """From named columns of text, whose numbers have decimal points."""
    texts = [pa.chunked_array([column], pa.string()) for column in cells.values()]
    columns, *_ = read_columns(Grid(texts, np.arange(len(texts[0]))), list(cells), Reading(decimal="."))
    return Table({column.name: column for column in columns})


def _named(grid: Grid, names: list[str]) -> tuple[Grid, list[str]]:
    """Without the columns that have neither a name nor a cell."""
    names = names + [""] * (len(grid.columns) - len(names))
    kept = [at for at, name in enumerate(names) if name or grid.is_filled(at).any()]
    typed = grid.typed and [grid.typed[at] for at in kept]
    return replace(grid, columns=[grid.columns[at] for at in kept], typed=typed), distinct([names[at] for at in kept])


def _notes_on_the_top(found: Found, columns: int) -> list[str]:
    layout, notes = found.layout, []
    if layout.skipped:
        notes.append(
            f"Skipped {counted(len(layout.skipped), 'line')} above the data, from {quoted(layout.skipped[0])}."
        )
    if layout.header is None and columns > 1:
        notes.append("No header was found, so the first row is data.")
    elif layout.header and len(layout.names) < min(layout.width, columns):
        notes.append(
            f"The header has {counted(len(layout.names), 'name')} for {columns} columns. Check which is which."
        )
    return notes


def _wells(columns: list[Column]) -> list[Column]:
    """A plate, with rows A, B, C and columns 1, 2, 3, as a column of wells and one of values. Otherwise nothing."""
    letters, *others = columns
    others = [column for at, column in enumerate(others, 1) if column.name == str(at)]
    if len(others) < max(3, len(columns) - 2):
        return []
    rows = len(letters.text)
    if not 1 < rows <= len(ascii_uppercase) or letters.text.to_pylist() != list(ascii_uppercase[:rows]):
        return []
    wells = [f"{letter}{column.name}" for letter in ascii_uppercase[:rows] for column in others]
    return _stacked(others, {"well": wells})


def _turned(columns: list[Column]) -> list[Column]:
    """One row of numbers, such as counts under their classes, as a column of names and one of values."""
    numeric = [column for column in columns if column.numbers is not None]
    is_lying_down = len(columns[0].text) == 1 and len(numeric) >= max(4, len(columns) - 1)
    return _stacked(numeric, {"name": [column.name for column in numeric]}) if is_lying_down else []


def _stacked(columns: list[Column], labels: dict[str, list[str]]) -> list[Column]:
    """These columns' cells row by row, beside their labels."""
    plain, written = (
        [cell for row in zip(*cells, strict=True) for cell in row]
        for cells in ([column.plain_cells() for column in columns], [column.cells for column in columns])
    )
    label, value = table_of_cells(labels | {"value": plain}).columns.values()
    return [label, replace(value, text=pa.chunked_array([written], pa.string()))]
