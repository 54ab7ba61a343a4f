"""A list of numbers that runs along a line, or over several, as typed or as a console prints it."""

import re

import numpy as np

from gmm_core.data.cells import number_in

from .cutting import Line, Separated
from .limits import require_shape
from .proposals import best_proposal
from .reading import SPACES, UNCUT, Reading
from .rows import Kind, Row

_LONGEST_WRAPPED = 20_000  # bytes
_LEAST_IN_A_LINE = 5
_DIFFERENT = 4.0  # an F ratio that columns cut from one list hardly ever reach
_LONGEST_PRINTED = 1_000_000
_POSITIONS = re.compile(rb"(?m)^ *\[\d+\] (?= *[-\d.N])|^ *Columns? \d+.*$")  # R's and MATLAB's
_CALL = re.compile(
    rb"\A\s*(?:\w+ *(?:=|<-) *)?(?:c\(|(?:np\.)?array\(\[|\[)([^\[\]]*?)(?:\](?:, dtype=\w+)?\)?|\));?\Z"
)
_SCALE = re.compile(rb"(?m)^ *1\.0(e[+-]\d+) \*$")  # MATLAB's, above numbers that it multiplies


def unprinted(text: bytes) -> bytes:
    """Without what a console or a document puts round numbers. A printed list comes back on one line."""
    if len(text) > _LONGEST_PRINTED:
        return text
    text = re.sub(rb"np\.(?:float|int)\d+\(([^()]*)\)", rb"\1", text)
    if scale := _SCALE.search(text):
        text = re.sub(rb"[0-9]\.[0-9]+", rb"\g<0>" + scale[1], text[scale.end() :])
    if not re.search(rb"(?m)^(?![-*] [0-9]|$)", text):  # Every line is a bullet.
        return re.sub(rb"(?m)^[-*] ", b"", text)
    if call := _CALL.match(text):
        return b" ".join(call[1].split())
    if _POSITIONS.search(text):
        return b" ".join(_POSITIONS.sub(b"", re.sub(rb"\A\s*\w+ =\n", b"", text)).split())
    return text if b"\n" in text else re.sub(rb"\A[^0-9,;\t]+[:=] *(?=[-0-9])", b"", text)


def as_a_column(text: bytes, reading: Reading) -> bytes | None:
    """The list with a number on each line. None if the text is no list."""
    is_one_line = text.find(b"\n", first.start() if (first := re.search(rb"\S", text)) else 0) < 0
    if reading.header or reading.separator == UNCUT or (not is_one_line and len(text) > _LONGEST_WRAPPED):
        return None
    listed = text.strip(b"[]{} \t\n")
    shown = listed[: 2_000 if is_one_line else None].decode(errors="ignore").splitlines()
    if not shown or (not is_one_line and (b"\t" in text or len(re.split("[,; ]+", shown[0])) < _LEAST_IN_A_LINE)):
        return None
    if is_one_line and len(listed) < 8 and listed.count(b",") == 1 and number_in(shown[0]):
        return None
    lines = [Line(number, line) for number, line in enumerate(shown, 1)]
    separator = best_proposal(lines, Reading(decimal=reading.decimal, separator=reading.separator)).cutter.separator
    rows = [Row(row.line, list(filter(None, row.cells))) for row in Separated(separator).rows(lines)]
    if separator == UNCUT or not rows or not (_is_mostly_numbers(rows[0]) if is_one_line else _is_wrapped(rows)):
        return None
    require_shape(listed.count(separator.encode()), 1)
    # Plain replacements, since a pattern's would hold a list of every piece.
    column = listed.replace(b'"', b"")
    if separator == SPACES:
        column = column.replace(b", ", b" ")
    column = column.replace(separator.encode(), b"\n").replace(b"\n \n", b"\n")
    while b"\n\n" in column:
        column = column.replace(b"\n\n", b"\n")
    return column


def _is_mostly_numbers(row: Row) -> bool:
    """The first cell may be a name."""
    return 2 * row.kinds[:20].count(Kind.WORD) < len(row.kinds[:20])


def _is_wrapped(rows: list[Row]) -> bool:
    """Numbers alone, in rows that do not make a table, whose columns are no different from each other."""
    if any(Kind.WORD in row.kinds for row in rows):
        return False
    widest = max(row.size for row in rows)
    short = [row for row in rows if row.size < widest]
    is_ragged = rows[-1] in short or 4 * len(short) > len(rows)
    return (widest > len(rows) or is_ragged) and not _columns_differ(rows)


def _columns_differ(rows: list[Row]) -> bool:
    """By an analysis of variance on ranks."""
    cells = [(at, number.value) for row in rows for at, cell in enumerate(row.cells) if (number := number_in(cell))]
    if len(rows) < 4 or not cells:
        return False
    columns, values = np.array(cells).T
    columns = np.unique(columns, return_inverse=True)[1]
    ranks = np.searchsorted(np.sort(values), values)
    means = (np.bincount(columns, ranks) / np.bincount(columns))[columns]
    between, within = ((means - ranks.mean()) ** 2).sum(), ((ranks - means) ** 2).sum()
    return bool(between * (len(cells) - columns.max() - 1) > _DIFFERENT * within * columns.max())
