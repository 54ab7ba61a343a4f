"""A table whose rows are a histogram's classes."""

import re
from itertools import permutations
from typing import NamedTuple

import numpy as np

from gmm_core.basics import MAX_CLASSES, DataError, Floats
from gmm_core.data.cells import number_in
from gmm_core.model.histogram import Histogram
from gmm_core.words import quoted

from . import names
from .column import Column
from .rows import Kind, kind_of
from .table import Table

PLACES = ("midpoint", "lower", "upper")
_WIDEST = 8  # columns, for a table that is taken for a histogram unasked
_END = r"[-−+]?(?:inf|[0-9][0-9.,]*(?:e[+-]?[0-9]+)?|\.[0-9]+)"
_UNIT = r"(?: ?[^\W\d]{1,7}| ?%)?"
_BETWEEN = re.compile(rf"({_END}){_UNIT} ?(?:[-–—~]|to|bis|à) ?(?:<|under )? ?({_END}){_UNIT}")
_INEQUALITY = re.compile(rf"({_END}) ?(?:[<≤]=?) ?[^\W\d]\w* ?(?:[<≤]=?) ?({_END})")
_BRACKETED = re.compile(rf"[(\[\]] ?({_END}) ?(?:[;,] |;|,) ?({_END}) ?[)\]\[]")
_BELOW = re.compile(
    rf"(?:[<≤]=?|under|unter|below|less than|up to|bis) ?({_END}){_UNIT}|({_END}){_UNIT} (?:or|and) (?:less|under|"
    r"below)"
)
_ABOVE = re.compile(
    rf"(?:[>≥]=?|over|über|ab|above|more than) ?({_END}){_UNIT}|({_END}){_UNIT} ?(?:\+|(?:or|and) (?:more|over|above|"
    r"up))"
)


class Classes(NamedTuple):
    """`columns` are (lower, upper, count), or (place, count). Such a place is a range, or else what `place` says."""

    columns: tuple[str, ...]
    place: str = "midpoint"


def find_classes(table: Table) -> Classes | None:
    """If the table is plainly a histogram."""
    if not 2 <= table.rows <= MAX_CLASSES or len(table.columns) > _WIDEST:
        return None
    numeric = table.number_columns
    for name, column in table.columns.items():
        if (ends := ranges_in(column)) is not None and (count := _count_column(table, ends, (name,))):
            return Classes((name, count))
    for pair in permutations(numeric, 2):
        if count := _count_column(table, np.array([table.numbers(name) for name in pair]), pair):
            return Classes((*pair, count))
    others = [name for name in numeric if not _is_numbering(name)]
    return _by_one_number(table, *others[:2]) if len(others) > 1 else None


def _count_column(table: Table, ends: Floats, taken: tuple[str, ...]) -> str:
    """The column of counts, if these ends are those of classes that follow one another."""
    lower, upper = ends[:, np.argsort(np.nan_to_num(ends[0], nan=-np.inf))]
    if not (np.isfinite(lower[1:]).all() and np.isfinite(upper[:-1]).all() and (np.diff(lower[1:]) > 0).all()):
        return ""
    seams, widths, slack = lower[1:] - upper[:-1], upper - lower, 1e-9 * np.ptp(lower[1:])
    if (seams < -slack).any() or (widths < 0).any():
        return ""
    others = [
        name
        for name in table.number_columns
        if name not in taken and not np.allclose(table.numbers(name), ends.mean(axis=0)) and not _is_numbering(name)
    ]
    counts = [name for name in others if _are_counts(table.numbers(name))]
    # Classes join up, or leave the same small step between them, as 10–19 and 20–29 do.
    are_joined = seams.max() <= slack or (
        len(seams) > 2 and np.ptp(seams) <= slack and 2 * seams[0] < np.nanmin(widths)
    )
    if not are_joined and len(taken) == 2:
        return next(filter(names.COUNT.match, counts), "")
    shares = [name for name in others if len(taken) == 1 or names.SHARE.search(name) or names.TALLY.search(name)]
    return next(iter([*filter(names.TALLY.search, counts), *counts, *shares]), "")


def _by_one_number(table: Table, place: str, count: str) -> Classes | None:
    if names.COUNT.match(place) and not names.COUNT.match(count):
        place, count = count, place
    places, counts = table.numbers(place), table.numbers(count)
    is_excels = kind_of(table.column(place).text[-1].as_py()) is Kind.WORD  # Its last class is "More".
    steps = np.diff(places[:-1] if is_excels else places)
    if not len(steps) or not _are_counts(counts) or not np.isfinite(steps).all():
        return None
    gaps = np.diff(np.sort(places[:-1] if is_excels else places))
    is_ordered = (steps > 0).all() or (steps < 0).all()
    is_even = (
        len(gaps) > 2
        and gaps.min() > 0
        and np.median(gaps) < 1.001 * gaps.min()
        and np.allclose(gaps / gaps.min(), np.rint(gaps / gaps.min()))
    )
    if names.COUNT.match(count):
        is_histogram = is_ordered or is_even
    else:
        is_series = names.TIME.search(place) or (gaps.min() == 1 and places[0] in (0, 1))
        is_bare = len(table.columns) == 2 and _is_humped(counts, strictly=gaps.min() == 1)
        is_histogram = is_ordered and is_even and not is_series and (bool(names.TALLY.search(count)) or is_bare)
    side = "upper" if is_excels or names.UPPER.search(place) else "lower" if names.LOWER.search(place) else "midpoint"
    return Classes((place, count), side) if is_histogram else None


def _is_humped(counts: Floats, strictly: bool) -> bool:
    """Counts fall away at both ends. Beside 101, 102, 103, which may number the rows, neighbours must be alike too."""
    if len(counts) < 5 or 3 * max(counts[0], counts[-1]) >= counts.max():
        return False
    return not strictly or bool(np.mean(np.diff(counts) ** 2) < counts.var())


def _is_numbering(name: str) -> bool:
    return bool(names.IDENTITY.search(name) or (names.NUMBERING.search(name) and not names.TALLY.search(name)))


def _are_counts(numbers: Floats) -> bool:
    return bool(((numbers >= 0) & (numbers == np.rint(numbers))).all())


def ranges_in(column: Column) -> Floats | None:
    """2 × rows, if every cell is a range such as 10-19, (10,20] or 100+."""
    if len(column.text) > MAX_CLASSES:
        return None
    ends = []
    for cell in column.text:
        if (pair := _range_in(" ".join(cell.as_py().lower().split()))) is None:
            return None
        ends.append(pair)
    return np.array(ends).T if any(lower < upper < np.inf and lower > -np.inf for lower, upper in ends) else None


def _range_in(cell: str) -> tuple[float, float] | None:
    if len(cell) > 60:
        return None
    if both := _BRACKETED.fullmatch(cell) or _INEQUALITY.fullmatch(cell) or _BETWEEN.fullmatch(cell):
        ends = both.groups()
    elif below := _BELOW.fullmatch(cell):
        ends = "-inf", below[1] or below[2]
    elif above := _ABOVE.fullmatch(cell):
        ends = above[1] or above[2], "inf"
    else:
        ends = cell, cell
    # Bounds such as 1,000 are round: their comma groups thousands.
    lower, upper = (number_in(re.sub(r",(?=(000|[0-9]00|[0-9]99|001)$)", "", end)) for end in ends)
    return (lower.value, upper.value) if lower and upper and lower.value <= upper.value else None


def histogram_in(table: Table, classes: Classes, total: float | None = None) -> Histogram:
    if len(classes.columns) not in (2, 3):
        raise DataError("A histogram needs a column of counts, and one or two that say where each class lies.")
    *places, count = classes.columns
    counts, name = _complete(table.numbers(count), count), _quantity(places)
    if len(places) == 2:  # An empty outer bound is an open end.
        lower, upper = (table.numbers(place).copy() for place in places)
        lower[np.isnan(lower) & (upper == np.nanmin(upper))] = -np.inf
        upper[np.isnan(upper) & (lower == np.nanmax(lower))] = np.inf
        return Histogram.from_classes(_complete(lower, places[0]), _complete(upper, places[1]), counts, total, name)
    if (ends := ranges_in(table.column(places[0]))) is not None:
        return Histogram.from_classes(*_with_outer_seams(ends), counts, total, name)
    if classes.place != "midpoint":
        return _from_one_bound(table.numbers(places[0]), counts, classes, total, name)
    if table.column(places[0]).sides is not None:
        raise DataError("An open class has no midpoint. Give lower and upper columns, and leave the open bound empty.")
    return Histogram.from_midpoints(_complete(table.numbers(places[0]), places[0]), counts, total, name)


def _with_outer_seams(ends: Floats) -> tuple[Floats, Floats]:
    """Beside 10–19 and 20–29, "<10" ends at 9 and ">29" begins at 30."""
    lower, upper = ends.copy()
    is_closed = np.isfinite(ends).all(axis=0)
    seams = np.sort(lower[is_closed])[1:] - np.sort(upper[is_closed])[:-1]
    seam = seams.min() if len(seams) else 0.0
    upper[np.isinf(lower) & (upper == lower[is_closed].min())] -= seam
    lower[np.isinf(upper) & (lower == upper[is_closed].max())] += seam
    return lower, upper


def _from_one_bound(bounds: Floats, counts: Floats, classes: Classes, total: float | None, name: str) -> Histogram:
    """The class that lacks its other bound is as wide as its neighbour. A last row such as "More" is an open class."""
    is_upper = classes.place == "upper"
    if is_upper and np.isnan(bounds[-1]):
        bounds, counts = (np.r_[bounds[:-1], np.inf], counts) if counts[-1] else (bounds[:-1], counts[:-1])
    order = np.argsort(_complete(bounds, classes.columns[0]))
    if len(edges := bounds[order]) < 2:
        raise DataError("A histogram needs counts in at least two classes.")
    edges = np.r_[2 * edges[0] - edges[1], edges] if is_upper else np.r_[edges, 2 * edges[-1] - edges[-2]]
    return Histogram(edges, counts[order], total, name)


def _complete(numbers: Floats, name: str) -> Floats:
    if len(lost := np.flatnonzero(np.isnan(numbers))):
        raise DataError(f"Row {lost[0] + 1} of {quoted(name)} is not a number. Every class needs its place and count.")
    return numbers


def _quantity(places: list[str]) -> str:
    """What was measured: the one column's name, or the words that those of the two bounds share."""
    if len(places) == 1:
        return places[0]
    first, second = (re.split(r"[\s_.]+", place) for place in places)
    return " ".join(word for word in first if word in second and word != "column") or " to ".join(places)
