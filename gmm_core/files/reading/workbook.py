"""A workbook's sheet as a grid of cells."""

import io
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from gmm_core.basics import Bools, DataError
from gmm_core.data.cells import UNSAVED
from gmm_core.words import counted, listed, quoted

from .grid import Found, Grid
from .layout import find_layout
from .limits import BATCH_CELLS, HEAD_ROWS, require_memory, require_shape
from .reading import Reading
from .rows import Row
from .xlsx import Survey, survey_sheets

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DAMAGED = "This workbook cannot be opened: it is damaged, locked or not Excel's. Save it again as xlsx or CSV."
_RICH = 20  # rows with numbers, among a sheet's first hundred
_OLD_EXCEL_SWELLS = 15  # times its size, once it is read


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLD_EXCEL))


def table_in_workbook(content: bytes, reading: Reading, memory: int | None) -> Found:
    """By default, on the first visible sheet that is rich in numbers."""
    with _refuse_on_parser_error(lambda: _DAMAGED):
        surveys = survey_sheets(content) if content.startswith(_ZIP) else {}
        needed = max((survey.memory for survey in surveys.values()), default=_OLD_EXCEL_SWELLS * len(content))
        require_memory(needed, memory, "Save the sheet as CSV")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        names = tuple(about.name for about in sheets)
        if reading.sheet is not None and reading.sheet not in names:
            raise DataError(f"There is no sheet {quoted(reading.sheet)}. The sheets are {listed(map(quoted, names))}.")
        visible = tuple(about.name for about in sheets if about.visible == SheetVisibleEnum.Visible)
        sheet = _richest(book, visible or names if reading.sheet is None else (reading.sheet,), surveys)
        unsaved = surveys[sheet.name].unsaved if surveys else set()
        grid = _grid(sheet, unsaved)
    notes = []
    if unsaved:
        notes.append(
            f"The workbook holds no value for {counted(len(unsaved), 'formula')}, from row {min(unsaved)[0] + 1:,}. "
            "Open it in a spreadsheet program and save it again."
        )
    layout = find_layout(_head(grid, reading.header or 1), reading.header, is_spaced=False)
    first = np.searchsorted(grid.lines, layout.body[0].line) if layout.body else len(grid)
    chosen = replace(reading, sheet=sheet.name, separator=None, encoding=None)
    return Found(layout, grid.take(slice(int(first), None)), chosen, names, tuple(notes))


@contextmanager
def _refuse_on_parser_error(get_message: Callable[[], str]) -> Iterator[None]:
    """Raise DataError for any error of the parser's, a Rust panic included, whose class cannot be imported."""
    try:
        yield
    except DataError:
        raise
    except BaseException as error:
        if isinstance(error, Exception) or type(error).__name__ == "PanicException":
            raise DataError(get_message()) from None
        raise


def _read_rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """Yield the rows from row 1. The parser converts dates and durations here, and fails on any out of range."""
    row_number = 1

    def get_message() -> str:
        return (
            f"Row {row_number:,} of the sheet {quoted(sheet.name)} has a number that is too large for its cell's date "
            "or time format. Give that cell a number format, or save the sheet as CSV."
        )

    with _refuse_on_parser_error(get_message):
        for row in sheet.iter_rows(preserve_errors=True) if sheet.start else ():
            yield row
            row_number += 1


def _richest(book: CalamineWorkbook, names: tuple[str, ...], surveys: Mapping[str, Survey]) -> CalamineSheet:
    riches = {}
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        require_shape(sheet.height, sheet.width)
        riches[name] = _count_numeric_rows(sheet)
        if riches[name] + len(surveys[name].unsaved if surveys else ()) >= _RICH or len(names) == 1:
            return sheet
        del sheet  # before the next is loaded
    return book.get_sheet_by_name(max(riches, key=riches.__getitem__), load_merged_cells=False)


def _count_numeric_rows(sheet: CalamineSheet) -> int:
    """Count those with a number, among 100 rows from the first that holds anything."""
    first_row = sheet.start[0] if sheet.start else 0
    rows = islice(_read_rows(sheet), first_row, first_row + 100)
    return sum(any(re.match(r"[-<>]?\d", str(cell)) for cell in row) for row in rows)


def _grid(sheet: CalamineSheet, unsaved: set[tuple[int, int]]) -> Grid:
    """From row 1, and from the first column that holds anything."""
    texts: list[list[pa.Array]] = []
    typed: list[list[Bools]] = []
    rows, height = _rows(sheet, unsaved), 0
    while batch := list(islice(rows, BATCH_CELLS // (sheet.width + 1))):
        height += len(batch)
        columns = list(zip(*batch, strict=True))
        texts.append([pa.array(map(_as_text, column), pa.string(), size=len(batch)) for column in columns])
        typed.append([np.array([type(cell) is float for cell in column]) for column in columns])
    return Grid(
        [pa.chunked_array(parts) for parts in zip(*texts, strict=True)],
        np.arange(1, height + 1),
        typed=[np.concatenate(parts) for parts in zip(*typed, strict=True)],
    )


def _rows(sheet: CalamineSheet, unsaved: set[tuple[int, int]]) -> Iterator[list[Any]]:
    rows = _read_rows(sheet)
    if not unsaved:
        yield from rows
        return
    # The parser leaves these cells out, even of the sheet's extent.
    (_, left), (bottom, right) = sheet.start or (0, 0), sheet.end or (0, 0)
    lowest, widest = np.max([*unsaved, (bottom, right)], axis=0)
    for at in range(lowest + 1):
        cells = dict(enumerate(next(rows, ()), left))
        yield [UNSAVED if (at, column) in unsaved else cells.get(column, "") for column in range(widest + 1)]


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else str(cell).strip()


def _head(grid: Grid, first: int) -> list[Row]:
    if not (is_filled := grid.filled_rows()).any():
        raise DataError("There is nothing to read: every cell is empty.")
    start = first - 1 + int(is_filled[first - 1 :].argmax()) if first <= len(grid) else len(grid)
    rows = grid.rows(start, start + min(HEAD_ROWS, BATCH_CELLS // 10 // len(grid.columns) + 20))
    return [Row(row.line, row.cells, row.size == 1 and str(row).startswith("# ")) for row in rows if row.size]
