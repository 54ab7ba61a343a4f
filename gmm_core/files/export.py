"""Tables as CSV files."""

import codecs
import io
from collections.abc import Iterable

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gmm_core.data.cells import PLAIN


def csv_bytes(table: pd.DataFrame | Iterable[pd.DataFrame]) -> bytes:
    """At full precision, and safe to open in a spreadsheet. A long table may come in parts, to spare memory."""
    file, is_ascii = io.BytesIO(), True
    for part in [table] if isinstance(table, pd.DataFrame) else table:
        header = "" if file.tell() else ",".join(_fields(pd.Series(part.columns, dtype=str)).to_pylist()) + "\n"
        lines = pc.binary_join_element_wise(*(_fields(cells) for _, cells in part.items()), ",")
        # A reader would skip a line with nothing on it.
        text = header + "".join((line or '""') + "\n" for line in lines.to_pylist())
        if is_ascii and not (is_ascii := text.isascii()):  # Excel needs a byte-order mark for anything else.
            (file := io.BytesIO(codecs.BOM_UTF8 + file.getvalue())).seek(0, io.SEEK_END)
        file.write(text.encode())
    return file.getvalue()


def guarded(cells: pd.Series) -> pd.Series:
    """Text that a spreadsheet would run as a formula gets a leading '."""
    is_formula = cells.str.match(r"\s*[=+\-@\t\r]", na=False) & ~cells.str.fullmatch(f"{PLAIN}|-inf|-+", na=False)
    return cells.mask(is_formula, "'" + cells)


def _fields(cells: pd.Series) -> pa.Array:
    if cells.dtype.kind not in "fiu":
        cells = guarded(cells.astype(str))
        cells = cells.mask(cells.str.contains('[,"\n\r]', na=False), '"' + cells.str.replace('"', '""') + '"')
    return pa.array(cells).cast(pa.string()).fill_null("")
