"""A small table inside a link: JSON of its cells, compressed with bzip2, in URL-safe base64."""

import base64
import bz2
import json
from collections.abc import Iterable

from gmm_core import MAX_VARIABLES, DataError
from gmm_core.files import Table, table_of_cells

from .experiment import MAX_PACKED

MAX_ROWS = 20_000
MAX_UNPACKED = 1_000_000
_OTHER_ROLES = 4  # label, count, weight and level


def pack(table: Table, names: Iterable[str]) -> str:
    """Empty if these columns are too large for a link."""
    if table.rows > MAX_ROWS:
        return ""
    cells = {name: table.column(name).plain_cells().tolist() for name in names}
    content = json.dumps(cells, ensure_ascii=False, separators=(",", ":")).encode()
    packed = (
        base64.urlsafe_b64encode(bz2.compress(content)).decode().rstrip("=") if len(content) <= MAX_UNPACKED else ""
    )
    return packed if len(packed) <= MAX_PACKED else ""


def unpack(packed: str) -> Table:
    try:
        stream = bz2.BZ2Decompressor()
        content = stream.decompress(base64.urlsafe_b64decode(packed + "=="), MAX_UNPACKED + 1)
        cells = json.loads(content) if stream.eof else None
    except ValueError, OSError, RecursionError:
        cells = None
    if not (
        isinstance(cells, dict)
        and 0 < len(cells) <= MAX_VARIABLES + _OTHER_ROLES
        and all(isinstance(column, list) and 0 < len(column) <= MAX_ROWS for column in cells.values())
        and len({len(column) for column in cells.values()}) == 1
        and all(map(_is_text, (cell for name, column in cells.items() for cell in (name, *column))))
    ):
        raise DataError("The field “packed” is cut short, damaged, or unpacks to more than a link may carry.")
    return table_of_cells(cells)


def _is_text(cell: object) -> bool:
    """JSON can spell half a surrogate pair, which no encoding can write."""
    return isinstance(cell, str) and cell.encode(errors="replace").decode() == cell
