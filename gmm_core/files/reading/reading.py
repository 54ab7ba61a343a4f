"""The choices that reading a file involves."""

from dataclasses import asdict, dataclass
from typing import Any

import webencodings

from gmm_core.basics import DataError, require_one_of, require_whole

SPACES = " "
UNCUT = ""  # Each line is one cell.
SEPARATORS = ("\t", ";", "|", ",", SPACES, UNCUT)  # from the least likely to occur inside a cell to the most
DECIMALS = (".", ",")


@dataclass(frozen=True)
class Reading:
    """None leaves a choice to the reader. The fields are `read_table`'s options."""

    sheet: str | None = None
    decimal: str | None = None
    header: int | None = None  # a line or a sheet's row, counted from 1; 0 for no header
    separator: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.decimal is not None:
            require_one_of("The decimal mark", self.decimal, DECIMALS)
        if self.separator is not None:
            require_one_of("The separator", self.separator, SEPARATORS)
        if self.header is not None:
            require_whole("The header's row", self.header, 0)
        if self.encoding is not None and not webencodings.lookup(str(self.encoding)):
            raise DataError(f"There is no encoding {self.encoding!r}. Name one as 'utf-8', 'windows-1252' or 'gbk'.")

    def options(self) -> dict[str, Any]:
        """The choices that are made."""
        return {name: value for name, value in asdict(self).items() if value is not None}
