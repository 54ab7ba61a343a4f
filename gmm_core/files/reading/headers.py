"""What the rows above a table's numbers are: its header, a title, or units."""

import re
from collections.abc import Sequence
from itertools import count, pairwise

from gmm_core.data.cells import Number, number_in

from .rows import Kind, Row

_UNIT = re.compile(
    r"[(\[].*[)\]]|[-:=]+|%|°.?|deg\w*|\S{1,7}/\S{1,7}|[kcmµμun]?[gmlLs][23²³]?|min|h|hr|yr"
    r"|(second|minute|hour|day|week|month|year|unit|gram|metre|meter)s?|double|float|int|real|char|<\w+>"
)
_ABBREVIATION = re.compile(r"[a-zµμ°%/]{0,4}")
_FIGURE = re.compile(r"(^| )-?\d")
_SENTENCE = re.compile(r"[A-Z][a-z]+( [^\sA-Z(\[]\S*)+")
_COMMENT_MARK = re.compile(r"(#+|//+) ?(?!\s|of |$)")


def names_in(row: Row, width: int) -> list[str]:
    """Its cells as names of `width` columns: with no comment mark, and with a unit in brackets joined to its name."""
    names = list(row.cells) or [""]
    if len(names) > width and re.fullmatch(r"[#%/]+", names[0]):
        del names[0]
    elif mark := _COMMENT_MARK.match(names[0]):
        names[0] = names[0][mark.end() :]
    for at in range(len(names) - 1, 0, -1):
        if len(names) > width and re.fullmatch(r"[(\[].*[)\]]", names[at]):
            names[at - 1 : at + 1] = [f"{names[at - 1]} {names[at]}"]
    return names


def choose_header(above: Sequence[Row], numeric: list[int], width: int, filled: int, is_spaced: bool) -> Row | None:
    """The row most like a header for rows of `width` cells, of which `filled` are not empty.

    Between spaces, more words than there are columns are a title.
    """

    def is_possible(row: Row) -> bool:
        names = Row(row.line, names_in(row, width))
        is_title = names.size == 1 and filled > 2
        if row.is_comment or is_spaced:
            is_title = len(names.cells) > width or (len(names.cells) < width and (row.is_comment or is_title))
        return not is_title and any(names.kind(column) is Kind.WORD or not is_spaced for column in range(width))

    def likeness(row: Row) -> tuple[int, ...]:
        names = Row(row.line, names_in(row, width))
        words = {name for name, kind in zip(names.cells, names.kinds, strict=True) if kind is not Kind.NUMBER} - {""}
        is_result = any(names.kind(at) is Kind.NO_RESULT or _FIGURE.search(names[at]) for at in numeric)
        is_units = all(_UNIT.fullmatch(name) for name in words)
        is_prose = bool(_SENTENCE.fullmatch(str(names))) if is_spaced else filled <= 2 and " " in names[0]
        is_apart = above[-1].line - row.line > len(above) - 1 - above.index(row)
        nearness = row.line if is_prose or row.is_comment else -row.line
        return not row.is_comment, len(words), not is_result, not is_units, not is_apart, not is_prose, nearness

    return max(filter(is_possible, above), key=likeness, default=None)


def describes(row: Row, numeric: list[int], below: Sequence[Row]) -> bool:
    """Whether a row under the header holds units or descriptions, and is not a row of data that lacks its numbers."""
    if all(_UNIT.fullmatch(cell) or _ABBREVIATION.fullmatch(cell) for cell in row.cells):
        results = [row[column] for column in numeric if row.kind(column) is Kind.NO_RESULT]
        return not results or (set(results) == {"-"} and Kind.WORD in map(row.kind, numeric))
    return len(numeric) > 1 and names_numbers(row, numeric, below)


def names_numbers(row: Row, numeric: list[int], below: Sequence[Row]) -> bool:
    """Whether it has a word over each column of numbers, and nothing that the rows below have too."""
    is_like_data = any(
        cell and _pattern(cell) == _pattern(other[column])
        for other in below
        if other.cells != row.cells
        for column, cell in enumerate(row.cells)
    )
    # The corner above a column of row numbers may be empty.
    is_named = all(row.kind(column) is Kind.WORD or (column == 0 and not row[0]) for column in numeric)
    return bool(numeric) and is_named and not row.has_number and not is_like_data


def _pattern(cell: str) -> str:
    """A12 and B7 are alike."""
    return re.sub(r"\A[A-Z]?(\D*)\d+", r"\1#", cell)


def is_labels(row: Row, below: Sequence[Row]) -> bool:
    """A header of numbers, such as 2021, 2022; the 0, 1, 2 that pandas writes; wavelengths; or 16S, 18S."""
    pairs = [
        (label, [number for other in below if (number := number_in(other[column]))])
        for column, cell in enumerate(row.cells)
        if (label := number_in(cell))
    ]
    if not all(lower for _, lower in pairs):
        return False
    if all(label.unit and label.unit not in {number.unit for number in lower} for label, lower in pairs):
        return len(below) > 1
    has_corner = not row[0] and all(other[0] for other in below)
    if not (labels := _rising_whole_numbers(row)) or (len(labels) == 1 and not (has_corner and labels == [0])):
        return False
    has_decimals = [any(number.mark for number in lower) for _, lower in pairs]
    if _is_a_run(labels) and not any(
        len(labels) > 1 and _is_a_run(_rising_whole_numbers(other)) for other in below[1:5]
    ):
        counts_columns = any(has_decimals) and (labels[0] == 0 or (labels[0] == 1 and len(labels) > 3))
        if labels[0] > 1900 or has_corner or counts_columns:
            return True
    is_unlike = row.kind(0) is not Kind.NUMBER or all(has_decimals)
    return is_unlike and len(below) >= 8 and all(_is_far(label, lower) for label, lower in pairs)


def _rising_whole_numbers(row: Row) -> list[int]:
    """Its numbers, if they are such; otherwise nothing."""
    cells = [cell for cell, kind in zip(row.cells, row.kinds, strict=True) if kind is Kind.NUMBER]
    whole = [int(cell) for cell in cells if re.fullmatch(r"[0-9]{1,4}", cell)]
    return whole if len(whole) == len(cells) and all(a < b for a, b in pairwise(whole)) else []


def _is_a_run(rising: list[int]) -> bool:
    """Years, or steps of 1."""
    return bool(rising) and (rising[-1] - rising[0] == len(rising) - 1 or 1900 < rising[0] <= rising[-1] < 2100)


def _is_far(label: Number, lower: list[Number]) -> bool:
    """Too far to be the first of a falling series, too."""
    values = [number.value for number in lower]
    return label.value > 0 and abs(label.value - values[0]) > 20 * (max(values) - min(values)) > 0


def distinct(names: Sequence[str]) -> list[str]:
    taken: dict[str, None] = {}
    for position, given in enumerate(names, 1):
        name = " ".join(given.split())[:200] or f"column {position}"
        taken[next(option for n in count(1) if (option := name if n == 1 else f"{name} ({n})") not in taken)] = None
    return list(taken)
