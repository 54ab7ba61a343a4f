"""Where the table lies among a file's first rows: below titles and details, and above any other table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from gmm_core.basics import DataError
from gmm_core.data.cells import number_in
from gmm_core.words import quoted

from .headers import choose_header, describes, is_labels, names_in, names_numbers
from .rows import Kind, Row, number_columns, spread

NEAR = 20  # rows that show what a table is like
_ENOUGH_ROWS = 8  # A table of so many is not passed over for a longer one below it.
_HIGHEST = 12  # rows of words that are tried as the header


@dataclass(frozen=True)
class Layout:
    skipped: Sequence[Row]  # above the data, apart from the header
    header: Row | None
    body: Sequence[Row]  # as far as the first rows go
    numeric: list[int]
    width: int  # cells in a usual row

    @property
    def names(self) -> list[str]:
        if self.header is None:
            return []
        names = names_in(self.header, self.width)
        return ["row", *names[: self.width - 1]] if self.has_row_names else names

    @property
    def has_row_names(self) -> bool:
        """R writes no name above them, so that the header is one cell short."""
        names = names_in(self.header, self.width) if self.header else []
        named, last, rows = len(names) - names.count(""), self.width - 1, self.body[:50]
        is_short = 0 < named == last and all(names[:last]) and all(row[last] for row in rows)
        return is_short and self.numeric != [0] and len({row[0] for row in rows}) == len(rows)

    @property
    def numbered(self) -> list[Row]:
        """The body's rows with a number, above any footer."""
        return [row for row in self.body[: len(self.body) - self.remarks(self.body[-NEAR:])] if row.has_number]

    def remarks(self, last_rows: Sequence[Row], is_followed: bool = False) -> int:
        """How many of these are a footer or the next table's title: they are not data, and stand apart or are prose."""
        remarks = 0
        for count, (row, above) in enumerate(pairwise(reversed(last_rows)), 1):
            kinds, is_wide = set(map(row.kind, self.numeric)), any(row.cells[self.width :])
            is_data = Kind.NUMBER in kinds and Kind.WORD not in kinds and not is_wide
            if is_data or Kind.NO_RESULT in kinds or not kinds:
                break
            is_text = not row.has_number and (row.size == 1 or is_wide)
            is_prose = is_followed or ": " in str(row) or len(str(row).split()) > 2
            if (is_text and is_prose) or row.line > above.line + 1:
                remarks = count
        return remarks


def find_layout(rows: Sequence[Row], header: int | None, is_spaced: bool) -> Layout:
    """`rows` are not blank. `header` is the user's choice of line, as in `Reading`."""
    if header:
        return _under(header, rows)
    if all(row.is_comment for row in rows):
        raise DataError("There is nothing to read: every cell is empty.")
    starts = [0, *_openings(rows), len(rows)]
    tables = [_table_in(rows[start:end], rows[:start], is_spaced) for start, end in pairwise(starts)]
    sizes = [_size(table) for table in tables]
    enough = min(_ENOUGH_ROWS, max(sizes) / 2)
    chosen = next(table for table, size in zip(tables, sizes, strict=True) if size >= enough)
    if header == 0 and (taken := chosen.header):
        body = [row for row in rows if row.line >= taken.line and not row.is_comment][: len(chosen.body) + 1]
        return replace(chosen, skipped=[row for row in rows if row.line < body[0].line], header=None, body=body)
    return chosen


def _size(table: Layout) -> float:
    """Its rows. The details of an export, such as "Gain, 3", count for less: they lack a header, or are mixed."""
    words = {row[column] for row in table.body[:NEAR] for column in table.numeric if row.kind(column) is Kind.WORD}
    is_details = table.header is None or (table.width == 2 and len(words) > 1)
    return sum(row.has_number for row in table.body) / (4 if is_details else 1)


def opens_table(above: Sequence[Row], row: Row, below: Sequence[Row], first_header: Row | None) -> bool:
    """Whether a row with no number is the header of another table. It takes two signs."""
    numeric = number_columns(_until_a_gap(below))
    if not names_numbers(row, numeric, below):
        return False
    has_title = not above[-1].has_number and above[-1].size == 1
    if first_header and first_header.cells == row.cells:
        return has_title and row.size > 1  # Otherwise the table goes on, with its header repeated.
    data = [other for other in above if other.has_number]
    signs = [
        row.line > above[-1].line + 1 or above[-1].is_comment,
        has_title and above[-1].kind(0) is Kind.WORD and above[-1].cells != row.cells,
        row.size > 1,
        first_header is not None and row[0] == first_header[0] != "",
        all(_is_a_leap(data, below, column) for column in numeric),
        number_columns(data) != numeric,
        first_header is None and all(other.kind(0) is Kind.WORD for other in data),
    ]
    return sum(signs) >= 2


def _is_a_leap(above: Sequence[Row], below: Sequence[Row], column: int) -> bool:
    """Whether the numbers below lie further from those above than those are from each other."""
    old, new = ([number.value for row in rows if (number := number_in(row[column]))] for rows in (above, below))
    return len(old) > 3 and len(new) > 1 and max(min(new) - max(old), min(old) - max(new)) > max(old) - min(old)


def _until_a_gap(rows: Sequence[Row]) -> Sequence[Row]:
    gaps = (at for at, (row, after) in enumerate(pairwise(rows), 1) if row.has_number and after.line > row.line + 1)
    return [row for row in rows[: next(gaps, None)] if not row.is_comment]


def _openings(rows: Sequence[Row]) -> list[int]:
    """The positions of the headers of every table but the first."""
    openings: list[int] = []
    start, header, has_data = 0, None, False
    repeats = Counter(row.cells[-1] for row in rows if not row.has_number)
    for at, row in enumerate(rows):
        if row.has_number and not has_data:
            has_data, least = True, max(row.size - 1, min(row.size, 2))
            header = next((above for above in reversed(rows[start:at]) if above.size >= least), None)
        may_open = has_data and not row.has_number and not row.is_comment and repeats[row.cells[-1]] <= NEAR
        if may_open and opens_table(rows[max(start, at - NEAR) : at], row, rows[at + 1 : at + 1 + NEAR], header):
            openings.append(start := at)
            has_data = False
    return openings


def _table_in(rows: Sequence[Row], earlier: Sequence[Row], is_spaced: bool) -> Layout:
    plain = [row for row in rows if not row.is_comment]
    numbered = [row for row in plain if row.has_number]
    numeric, width = _columns_of(sample := spread(numbered[len(numbered) // 3 :] or plain))
    if not numeric:
        return Layout(earlier, plain[0], plain[1:], numeric, width)

    def is_data(row: Row) -> bool:
        words = [column for column in numeric if row.kind(column) is Kind.WORD]
        are_usual = all(
            any(other[column] == row[column] and other is not row for other in numbered) for column in words
        )
        return Kind.NUMBER in map(row.kind, numeric) and are_usual

    first = next((row for row in plain if is_data(row)), (numbered or plain)[0])
    above, below = [row for row in rows if row.line < first.line], [row for row in plain if row.line > first.line]
    candidates = [row for row in above if row.is_comment or not _lacks_results(row, numeric, above)]
    filled = sorted(row.size for row in sample)[len(sample) // 2]
    header = choose_header(candidates[-_HIGHEST:], numeric, width, filled, is_spaced)
    is_titled = header is None or header.is_comment or 2 * header.size < filled
    if is_titled and is_labels(first, below[:NEAR]):
        header = first
    if header:
        return _with_header(header, [*earlier, *rows], numeric, width)
    start = next((row for row in above if not row.is_comment and _lacks_results(row, numeric, above)), first)
    body = [row for row in plain if row.line >= start.line]
    return Layout([*earlier, *(row for row in rows if row.line < start.line)], None, body, numeric, width)


def _lacks_results(row: Row, numeric: list[int], above: Sequence[Row]) -> bool:
    """A row of data such as "A1, Undetermined", which comes before the first number."""
    words = [column for column in numeric if row.kind(column) is Kind.WORD]
    if not words:
        return any(row.kind(column) is Kind.NO_RESULT for column in numeric)
    return all(sum(other[column] == row[column] for other in above) > 2 for column in words)


def _with_header(header: Row, rows: Sequence[Row], numeric: list[int], width: int) -> Layout:
    body = [row for row in rows if row.line > header.line and not row.is_comment]
    while len(body) > 1 and describes(body[0], numeric, body[1:NEAR]):
        del body[0]
    first = body[0].line if body else header.line
    return Layout([row for row in rows if row.line < first and row is not header], header, body, numeric, width)


def _under(line: int, rows: Sequence[Row]) -> Layout:
    if not rows or rows[0].line != line:
        raise DataError(f"Row {line:,} is empty, so it cannot be the header. Choose another.")
    own = rows[: next(iter(_openings(rows)), None)]
    if not (sample := spread([row for row in own[1:] if row.has_number] or own[1:])):
        raise DataError(f"There are no rows of data below row {line:,}, {quoted(rows[0])}.")
    return _with_header(rows[0], own, *_columns_of(sample))


def _columns_of(sample: Sequence[Row]) -> tuple[list[int], int]:
    """Those that hold numbers, and how many a usual row has."""
    return number_columns(sample), Counter(len(row.cells) for row in sample).most_common(1)[0][0]
