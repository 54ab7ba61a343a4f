"""A row of cells, and the kind of each: what the search for a table goes by."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property

from gmm_core.data.cells import is_missing, number_in

_DIGITS = re.compile(r"-?[0-9]+(?:[.,][0-9]+)?")
_NO_RESULT = re.compile(
    r"n[./]?d\.?|bdl|bql|[<>]? ?u?l?lo[dq]|(not |un|non-?)(detect|determin|measur|record|known)\w*"
    r"|no c[tq]|pending|failed",
    re.IGNORECASE,
)


class Kind(Enum):
    EMPTY = auto()
    NO_RESULT = auto()  # NA, ND, Undetermined: at home in a column of numbers
    NUMBER = auto()
    WORD = auto()


def kind_of(cell: str) -> Kind:
    if not cell:
        return Kind.EMPTY
    if _DIGITS.fullmatch(cell) or number_in(cell):
        return Kind.NUMBER
    is_element = cell in ("Na", "Nd")
    return Kind.NO_RESULT if (is_missing(cell) or _NO_RESULT.fullmatch(cell)) and not is_element else Kind.WORD


class Row:
    def __init__(self, line: int, cells: Sequence[str], is_comment: bool = False) -> None:
        self.line = line  # counted from 1
        self.cells = [cell.strip() for cell in cells]
        self.is_comment = is_comment

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def __str__(self) -> str:
        return " ".join(filter(None, self.cells))

    @cached_property
    def kinds(self) -> list[Kind]:
        return [kind_of(cell) for cell in self.cells]

    def kind(self, column: int) -> Kind:
        return self.kinds[column] if column < len(self.cells) else Kind.EMPTY

    @cached_property
    def size(self) -> int:
        """How many cells are filled."""
        return len(self.cells) - self.cells.count("")

    @property
    def end(self) -> int:
        """How many cells there are, up to the last that is filled."""
        return max((at for at, cell in enumerate(self.cells, 1) if cell), default=0)

    @cached_property
    def has_number(self) -> bool:
        return not self.is_comment and any(kind_of(cell) is Kind.NUMBER for cell in reversed(self.cells))


def number_columns(rows: Sequence[Row]) -> list[int]:
    """Those in which numbers are not outnumbered by different words."""
    columns = []
    for column in range(max((len(row.cells) for row in rows), default=0)):
        numbers = sum(row.kind(column) is Kind.NUMBER for row in rows)
        words = {row[column] for row in rows if row.kind(column) is Kind.WORD}
        if numbers and numbers >= len(words):
            columns.append(column)
    return columns


def spread(rows: Sequence[Row], most: int = 30) -> Sequence[Row]:
    """A few, from all along."""
    return rows[:: len(rows) // most + 1]
