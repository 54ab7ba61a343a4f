"""Propose the ways to cut a text's first lines, score how regular a table each gives, and take the best."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gmm_core.data.cells import number_in

from .cutting import Line, Separated, alignments
from .layout import Layout, find_layout
from .numbers import AmbiguousNumbers
from .reading import SEPARATORS, SPACES, UNCUT, Reading
from .rows import Kind, Row, kind_of, spread

# What a flaw leaves of a row's, a cell's or a table's worth.
_SHORT_ROW, _MISCUT_ROW = 0.8, 0.5
_UNCUT_CELL, _OTHER_UNIT = 0.5, 0.5
_ROW_NAMES, _NO_HEADER = 0.9, 0.8
_ABOVE = 0.1  # A line above the table counts against it so much less than one below, as preambles are common.


class Proposal(NamedTuple):
    cutter: Separated
    layout: Layout
    score: float


def best_proposal(lines: Sequence[Line], reading: Reading) -> Proposal:
    """On a tie, the separator that is less likely inside a cell; but 12,5 on a line of its own needs evidence."""
    proposals = list(_proposals(lines, reading))
    top = max(proposal.score for proposal in proposals)
    best, *tied = (proposal for proposal in proposals if proposal.score >= top * (1 - 1e-9))
    uncut = next((proposal for proposal in tied if proposal.cutter.separator == UNCUT), None)
    if uncut and top and not _are_several_cells(best, uncut.layout, reading.decimal):
        return uncut
    return best


def _proposals(lines: Sequence[Line], reading: Reading) -> Iterator[Proposal]:
    figured = [line.number for line in lines if not line.is_comment and re.search(r"\d", line.text)]
    inside = "".join(line.text.strip(" ") for line in lines if not line.is_comment)
    present = [mark for mark in SEPARATORS if mark in inside or (mark == SPACES and "\t" in inside)]

    def proposal(cutter: Separated) -> Proposal:
        layout = find_layout(cutter.rows(lines), reading.header, cutter.separator == SPACES)
        return Proposal(cutter, layout, _regularity(layout, cutter.separator, figured))

    some = [line for line in lines if line.number in figured[:: len(figured) // 40 + 1]]
    useful = [mark for mark in present if any(row.has_number for row in Separated(mark).rows(some))]
    for separator in useful or present if reading.separator is None else [reading.separator]:
        plain = proposal(Separated(separator))
        aligned = map(proposal, alignments(*_data_and_heading(plain.layout, lines))) if separator == SPACES else ()
        yield from sorted([*aligned, plain], key=lambda one: -one.layout.width)


def _data_and_heading(layout: Layout, lines: Sequence[Line]) -> tuple[list[str], str]:
    texts = {line.number: line.unbarred for line in lines}
    heading = layout.header or next(reversed(layout.skipped), None)
    return [texts[row.line] for row in layout.numbered], texts[heading.line] if heading else ""


def _regularity(layout: Layout, separator: str, figured: Sequence[int]) -> float:
    """The share of the lines with digits that this table explains."""
    if not layout.numeric or not (rows := layout.numbered):
        return 0.0
    short = _MISCUT_ROW if separator == SPACES else _SHORT_ROW
    widths = sum(
        1 if len(row.cells) == layout.width else short if len(row.cells) < layout.width else _MISCUT_ROW for row in rows
    )
    sample = spread(rows)
    columns = [_column_fit(sample, column, column in layout.numeric, separator) for column in range(layout.width)]
    cells = sum(map(sum, columns)) / max(sum(map(len, columns)), 1)
    above = sum(line < rows[0].line for line in figured)
    return widths * cells * _header_fit(layout, separator) / (len(figured) - above + _ABOVE * above + 2)


def _column_fit(rows: Sequence[Row], column: int, is_numeric: bool, separator: str) -> list[float]:
    """How well each filled cell suits its column."""
    cells = [row[column] for row in rows if row.kind(column) in (Kind.NUMBER, Kind.WORD)]
    if not is_numeric:
        # "Gain: 3" is a detail of the export, however many such lines there are.
        return [0.0 if cell[-1] in ":=" else _UNCUT_CELL if _is_uncut(cell, separator) else 1.0 for cell in cells]
    units = [number.unit if (number := number_in(cell)) else None for cell in cells]
    usual = Counter(filter(None, units)).most_common(1)
    return [1.0 if unit in ("", *dict(usual)) else 0.0 if unit is None else _OTHER_UNIT for unit in units]


def _is_uncut(cell: str, separator: str) -> bool:
    """Whether it holds a rarer separator, a wide gap, or nothing but several numbers."""
    rarer = SEPARATORS[: min(SEPARATORS.index(separator), SEPARATORS.index(SPACES))]
    return any(mark in cell for mark in rarer) or (separator == SPACES and "  " in cell) or _is_several_numbers(cell)


def _is_several_numbers(cell: str) -> bool:
    parts = re.split(r"[\s;|,]+", cell)
    return len(parts) > 1 and all(kind_of(part) is Kind.NUMBER for part in parts)


def _header_fit(layout: Layout, separator: str) -> float:
    if layout.has_row_names:
        return _ROW_NAMES
    names = layout.names
    marks = '\t;|"' if separator in (SPACES, UNCUT) else ""
    is_whole = not any(_is_several_numbers(name) or set(marks) & set(name) for name in names)
    return 1.0 if len(names) >= layout.width and is_whole else _NO_HEADER


def _are_several_cells(cut: Proposal, uncut: Layout, decimal: str | None) -> bool:
    """For lines that each read as one number, as 12,5 and 1 234 and 12 cm do, and as several cells equally well."""
    lines = [row[0] for row in uncut.body if row.has_number]
    if cut.layout.width == 1:
        return False
    if cut.cutter.separator != ",":
        return len(cut.layout.numeric) > 1
    if decimal == ",":
        return False
    if uncut.header and cut.layout.header:
        return ", " not in uncut.header[0]  # "Length, cm" is one name: its comma is spaced and the data's are not.
    pairs = [line for line in lines if re.fullmatch(r"[+-]?[0-9]+,[0-9]+", line)]
    if not pairs:  # 160,172,150 is three cells, unless a group such as 034 shows that it is one number.
        return not any(re.search(r",0[0-9]|\..*,|[0-9]\s[0-9]", line) for line in lines)
    if all((number := number_in(line)) and number.doubtful for line in pairs):
        return False  # Decimals or thousands: settled with the rest of the column.
    if decimal == ".":
        return True
    if _are_decimals([line.partition(",")[2] for line in pairs]):
        return False
    raise AmbiguousNumbers(pairs[0], "on a line of its own", "two columns")


def _are_decimals(digits: list[str]) -> bool:
    """Whether what follows the commas is plainly fractions: 05, or many that never end in 0, or every one digit."""
    is_padded = any(len(after) > 1 and after[0] == "0" for after in digits)
    is_trimmed = len(digits) >= 30 and len(set(digits)) >= 8 and not any(after[-1] == "0" for after in digits)
    return is_padded or is_trimmed or set(digits) == set("0123456789")
