"""Reading a file in a script."""

import os
from collections.abc import Sequence
from typing import IO

import pandas as pd

from gmm_core.basics import DataError
from gmm_core.model.histogram import Histogram

from .reading.classes import find_classes, histogram_in
from .reading.limits import MAX_BYTES
from .reading.reading import Reading
from .reading.roles import first_measurement
from .reading.table import Table, load_table

Source = str | os.PathLike[str] | IO[bytes] | IO[str]


def read_table(
    source: Source,
    sheet: str | None = None,
    decimal: str | None = None,
    *,
    header: int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """A CSV, TSV, text or Excel file as a DataFrame, with number columns as numbers.

    Parameters
    ----------
    source : path or open file
    sheet : str, optional
        Of a workbook. By default, the first visible one that is rich in numbers.
    decimal : {".", ","}, optional
        Settles a file whose decimal mark is ambiguous.
    header : int, optional
        The line, or the sheet's row, that holds the names, counted from 1. With 0 there is none.
    separator : {",", ";", "\\t", "|", " ", ""}, optional
        " " is any run of spaces, or aligned columns. With "" each line is one cell.
    encoding : str, optional
        As browsers name it, such as "utf-8", "windows-1252" or "gbk".

    Returns
    -------
    DataFrame
        A cell that gives no number is NaN, and `.attrs["notes"]` says what was skipped or left out.
    """
    return _table(source, Reading(sheet, decimal, header, separator, encoding)).frame()


def read_data(
    source: Source,
    columns: str | Sequence[str] | None = None,
    *,
    total: float | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
) -> pd.Series | pd.DataFrame | Histogram:
    """What the dashboard would fit from a file.

    Parameters
    ----------
    source : path or open file
    columns : str or list of str, optional
        The measurements. By default, a histogram's classes if the table holds them, or else the first measurement.
    total : int, optional
        The number of observations, for a histogram of shares or heights.
    sheet, decimal, header, separator, encoding : optional
        As for `read_table`.

    Returns
    -------
    Series, DataFrame or Histogram
        A DataFrame only for several `columns`. Notes are in `.attrs["notes"]`, as for `read_table`.
    """
    table = _table(source, Reading(sheet, decimal, header, separator, encoding))
    chosen = (columns,) if isinstance(columns, str) else () if columns is None else tuple(columns)
    if (classes := find_classes(table)) and set(chosen) in (set(), set(classes.columns)):
        return histogram_in(table, classes, total)
    if total is not None:
        raise DataError("A total is for a histogram, and this table is not read as one. Leave it out.")
    frame = table.measurements(chosen or (first_measurement(table),))
    return frame if frame.shape[1] > 1 else frame.iloc[:, 0]


def _table(source: Source, reading: Reading) -> Table:
    if not isinstance(source, str | os.PathLike):
        return load_table(source.read(MAX_BYTES + 1), reading)
    try:
        with open(source, "rb") as file:
            return _table(file, reading)
    except OSError as error:
        raise DataError(f"{os.fspath(source)} cannot be opened: {error.strerror}.") from None
