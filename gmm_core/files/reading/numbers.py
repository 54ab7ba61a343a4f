"""Columns of text as numbers. The decimal mark is settled by evidence, never by a silent guess."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gmm_core.basics import Bools, DataError, Floats, Ints
from gmm_core.data.cells import DOUBTFUL, MISSING, PLAIN, Number, is_missing, number_in
from gmm_core.words import quoted

from .column import Column, is_among
from .grid import Grid
from .names import IDENTITY
from .reading import DECIMALS, Reading
from .rows import Kind, kind_of

_MARKS = ("", ".", ",")
_NO_NUMBER = Number(np.nan)
# Plain digits with a sign, a limit or a unit round them. Such frames are few, however many the cells.
_FRAMED = (
    r"^(?P<before>[^0-9.,]*)(?P<digits>[0-9]+(?:[.,][0-9]+)?(?:[eE][+-]?[0-9]+|[dD][+-][0-9]+)?)(?P<after>[^0-9.,]*)$"
)


class AmbiguousNumbers(DataError):
    """The file does not say what its commas or points mean. Giving `decimal` settles it."""

    def __init__(self, cell: str, where: str, other_meaning: str) -> None:
        super().__init__(
            f"{quoted(cell)} {where} is ambiguous: it may be {cell.replace(',', '.')} or {other_meaning}. "
            "Say whether the decimal mark is a comma or a point."
        )


@dataclass
class _Parsed:
    """Cells as `Number`s, before doubtful marks are settled."""

    values: Floats
    marks: Ints  # positions in _MARKS
    doubtful: Bools
    sides: Ints
    units: Ints  # positions in a list of the column's units, where 0 is none

    @staticmethod
    def blank(size: int) -> _Parsed:
        small = (np.zeros(size, kind) for kind in (np.int8, bool, np.int8, np.int8))
        return _Parsed(np.full(size, np.nan), *small)

    def put(self, rows: slice | Ints, other: _Parsed, taken: slice | Ints = slice(None)) -> None:
        for name, part in vars(self).items():
            part[rows] = getattr(other, name)[taken]

    def evidence(self) -> Ints:
        """How many cells prove a decimal point, and how many a decimal comma."""
        return np.array([np.count_nonzero((self.marks == mark) & ~self.doubtful) for mark in (1, 2)])


def read_columns(grid: Grid, names: list[str], reading: Reading) -> tuple[list[Column], list[str], str]:
    """The columns, notes on how marks were read, and the table's usual decimal mark."""
    parsed = [_parse(cells) if _holds_numbers(cells) else None for cells in grid.columns]
    in_table, in_all = np.zeros((2, 2), int)
    for at, (name, numbers) in enumerate(zip(names, parsed, strict=True)):
        if numbers and grid.typed:  # A workbook's own numbers are in no doubt.
            numbers.doubtful &= ~grid.typed[at]
        if numbers and not IDENTITY.search(name):  # 1.1, 1.2, 2.1 are no decimals.
            in_table += numbers.evidence()
    columns, notes = [], []
    for name, cells, numbers in zip(names, grid.columns, parsed, strict=True):
        if numbers is None:
            columns.append(Column(name, cells))
            continue
        if numbers.doubtful.any():
            mark = reading.decimal or _decimal_mark(name, cells, numbers, in_table, reading.separator)
            in_all[DECIMALS.index(mark)] += 1
            if (thousands := numbers.doubtful & (numbers.marks != _MARKS.index(mark))).any():
                numbers.values[thousands] = np.rint(numbers.values[thousands] * 1000)
                first = int(thousands.argmax())
                notes.append(f"In {quoted(name)}, {quoted(cells[first])} was read as {numbers.values[first]:.0f}.")
        columns.append(Column(name, cells, numbers.values, numbers.sides if numbers.sides.any() else None))
    return columns, notes, reading.decimal or DECIMALS[(in_table + in_all).argmax()]


def _holds_numbers(cells: pa.ChunkedArray) -> bool:
    """Whether at least half of what is there is numbers, or the rest is a word or two such as "negative"."""
    sample = [cell for cell in _sample(cells) if not is_missing(cell)]
    if len(sample) < 20:
        sample = _sample(cells.filter(~is_among(cells, MISSING)))
    numbers = [number for cell in sample if (number := number_in(cell))]
    # 1A, 2B, 3C are labels: measurements share one unit.
    alike = sum(count for _, count in Counter(number.unit for number in numbers).most_common(2))
    if 2 * alike >= len(sample):
        return bool(numbers)
    words = {cell for cell in set(sample) if kind_of(cell) is Kind.WORD}
    return 0 < alike == len(numbers) and len(set(numbers)) >= 5 * len(words)


def _sample(cells: pa.ChunkedArray) -> list[str]:
    return [cells[at].as_py() for at in range(0, len(cells), len(cells) // 200 + 1)]


def _parse(cells: pa.ChunkedArray) -> _Parsed:
    whole, units, start = _Parsed.blank(len(cells)), [""], 0
    for batch in cells.chunks:
        part = _plain(batch)
        if len(others := np.flatnonzero(np.isnan(part.values))):
            part.put(others, _unusual(batch.take(others), units))
        whole.put(slice(start, start := start + len(batch)), part)
    if len(units) > 1:
        has_number = ~np.isnan(whole.values)
        usual = np.argmax([np.count_nonzero(has_number & (whole.units == unit)) for unit in range(len(units))])
        # 1.75 m among centimetres is not 1.75: it is left out, and named.
        whole.values[(whole.units != 0) & (whole.units != usual)] = np.nan
    whole.sides[~np.isfinite(whole.values)] = 0
    return whole


def _plain(cells: pa.Array) -> _Parsed:
    """NaN for any cell with more than digits, a sign, a decimal mark and an exponent."""
    parsed = _Parsed.blank(len(cells))
    is_plain = _matches(cells, f"^(?:{PLAIN})$")
    digits = cells if is_plain.all() else cells.filter(is_plain)
    points, commas = (_flags(pc.match_substring(digits, mark)) for mark in ".,")
    parsed.marks[is_plain] = np.where(commas, 2, points)
    if commas.any() or points.any():
        parsed.doubtful[is_plain] = _matches(digits, f"^{DOUBTFUL}$")
    parsed.values[is_plain] = (pc.replace_substring(digits, ",", ".") if commas.any() else digits).cast(pa.float64())
    return parsed


def _unusual(cells: pa.Array, units: list[str]) -> _Parsed:
    parts = pc.extract_regex(cells, _FRAMED)
    before, digits, after = (pc.struct_field(parts, name).fill_null("") for name in ("before", "digits", "after"))
    parsed = _plain(pc.replace_substring(pc.ascii_lower(digits), "d", "e"))
    frames = _spelled(pc.binary_join_element_wise(before, "1.0", after, ""), units)
    is_framed = (
        (np.abs(frames.values) == 1)
        & ~np.isnan(parsed.values)
        & ((parsed.marks > 0) | _flags(pc.string_is_ascii(before)))
    )
    parsed.values *= frames.values
    parsed.sides, parsed.units = frames.sides, frames.units
    others = np.flatnonzero(~is_framed)
    parsed.put(others, _spelled(cells.take(others), units))
    return parsed


def _spelled(cells: pa.Array, units: list[str]) -> _Parsed:
    """One by one, each spelling once. Units beyond the first hundred are not told apart."""
    encoded = cells.dictionary_encode()
    numbers = [number_in(cell) or _NO_NUMBER for cell in encoded.dictionary.to_pylist()]
    units += [unit for unit in dict.fromkeys(number.unit for number in numbers) if unit not in units][
        : 100 - len(units)
    ]
    positions = {unit: at for at, unit in enumerate(units)}
    rows = [(n.value, _MARKS.index(n.mark), n.doubtful, n.side, positions.get(n.unit, -1)) for n in numbers]
    spellings = _Parsed(*np.array(rows, float).reshape(-1, 5).T)
    parsed = _Parsed.blank(len(cells))
    parsed.put(slice(None), spellings, encoded.indices.to_numpy())
    return parsed


def _matches(cells: pa.Array, pattern: str) -> Bools:
    return _flags(pc.match_substring_regex(cells, pattern))


def _flags(flags: pa.Array) -> Bools:
    return flags.to_numpy(zero_copy_only=False)


def _decimal_mark(name: str, cells: pa.ChunkedArray, numbers: _Parsed, in_table: Ints, separator: str | None) -> str:
    first = int(numbers.doubtful.argmax())
    shown, here = _MARKS[numbers.marks[first]], numbers.evidence()
    if here.any():
        # One odd cell must not multiply all the others by a thousand.
        if (mark := DECIMALS[here.argmax()]) == shown or 10 * here.max() >= numbers.doubtful.sum():
            return mark
    elif in_table.any() and not in_table.all():
        # Semicolons speak for decimal commas as loudly as another column speaks against them.
        if (mark := DECIMALS[in_table.argmax()]) == shown or mark == "," or separator != ";":
            return mark
    else:
        # 1.234 beside a bare 987 looks like thousands, whatever the custom of the file.
        bare = np.abs(numbers.values[numbers.marks == 0])
        customary = shown == "." or separator == ";"
        if customary and not ((bare >= 100) & (bare < 1000) & (bare > 10 * np.abs(numbers.values[first]))).any():
            return shown
    raise AmbiguousNumbers(str(cells[first]), f"in {quoted(name)}", f"{numbers.values[first] * 1000:.0f}")
