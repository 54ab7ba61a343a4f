"""Rows that summarise the others, such as a mean or a total. They are known by their arithmetic."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from gmm_core.basics import Bools, Floats

from .column import Column, is_among

_STATISTICS: dict[str, Callable[[Floats], float]] = {
    "sum": np.sum,
    "mean": np.mean,
    "sd": lambda x: x.std(ddof=1),
    "sd of a population": np.std,
    "variance": lambda x: x.var(ddof=1),
    "se": lambda x: x.std(ddof=1) / len(x) ** 0.5,
    "cv": lambda x: 100 * x.std(ddof=1) / x.mean(),
    "range": np.ptp,
    "count": len,
    "median": np.median,
    "min": np.min,
    "max": np.max,
}
# A row of data often equals these.
_ORDINARY = {"count", "median", "min", "max"}
_WORDS = {
    "sum": "total|totals|grand total|subtotal|sum|summe|gesamt|gesamtergebnis|"
    "somme|suma|totale|totaal|итого|合计|总计|合計",
    "mean": "mean|means|average|avg|mittelwert|mittel|moyenne|media|promedio|gemiddelde|среднее|平均|平均值",
    "sd": "sd|s.d.|std|stdev|stddev|std dev|std. dev.|st dev|standard deviation|stabw|écart-type|标准差",
    "variance": "var|variance",
    "se": "se|sem|std err|standard error",
    "cv": "cv|%cv|cv%|cv (%)|rsd",
    "range": "range",
    "count": "n|count|anzahl",
    "median": "median",
    "min": "min|minimum",
    "max": "max|maximum",
}
_NAMED = {word + colon: name for name, words in _WORDS.items() for word in words.split("|") for colon in ("", ":")}
_SUBTOTAL = r"(?i) (total|average|ergebnis)$"  # as in Excel's "North Total"
_LAST = 14  # rows that may be summaries though no label says so
_MOST_LABELLED, _MANY = 200, 2_000  # rows
# How unlikely a coincidence must be: for rows that stand apart or are labelled unlike the rest, and for any.
_CHANCE_IF_MARKED, _CHANCE = 2e-2, 1e-4


@np.errstate(all="ignore")
def summary_rows(columns: list[Column], is_apart: Bools) -> Bools:
    """`is_apart` says which rows have a blank line above them."""
    is_summary = np.zeros(len(is_apart), bool)
    if not (numeric := [column for column in columns if column.numbers is not None]):
        return is_summary
    labelled = _labelled(columns)
    is_other = np.ones(len(is_apart), bool)
    is_other[list(labelled)] = False
    for name in set(labelled.values()):  # A label that fails on any row is a class's name.
        rows = [row for row in labelled if labelled[row] == name]
        is_summary[rows] = all(_is_the(name, row, numeric, is_other) for row in rows)
    start = _start_of_last_summaries(columns, is_summary, is_apart)
    is_summary[start:] = True
    return is_summary if not is_summary.all() else ~is_summary


def _labelled(columns: list[Column]) -> dict[int, str]:
    """The rows whose label names a statistic."""
    labelled: dict[int, str] = {}
    for column in columns:
        if column.numbers is None or np.isnan(column.numbers).any():
            is_named = (
                is_among(column.text, frozenset(_NAMED)) | pc.match_substring_regex(column.text, _SUBTOTAL).to_numpy()
            )
            if len(rows := np.flatnonzero(is_named)) <= _MOST_LABELLED:
                labels = {row: column.text[row].as_py().lower() for row in rows.tolist()}
                labelled |= {
                    row: _NAMED.get(label) or _NAMED.get(label.split()[-1], "sum") for row, label in labels.items()
                }
    # Alone among the data, N is north and SD is South Dakota.
    return {
        row: name
        for row, name in labelled.items()
        if name in ("sum", "mean") or {row - 1, row + 1} & {*labelled, len(columns[0].text)}
    }


def _is_the(name: str, row: int, numeric: list[Column], is_data: Bools) -> bool:
    """Whether a row holds the statistic that its label names, of all the data or of the run of rows above it."""
    end = row - int(is_data[:row][::-1].argmax()) if is_data[:row].any() else 0
    start = end - int(is_data[:end][::-1].argmin()) if not is_data[:end].all() else 0
    verdicts = []
    for column in numeric:
        assert column.numbers is not None
        if np.isfinite(value := column.numbers[row]):
            groups = [column.numbers[is_data], *([column.numbers[start:end]] if end - start > 1 else [])]
            slack = _half_unit(column, row)
            verdicts.append(any(_is_about(name, value, slack, x[np.isfinite(x)]) for x in groups))
    if not verdicts:
        return not is_data[row:].any()
    # A total's row may carry a year or a code too.
    return 2 * sum(verdicts) >= len(verdicts) + (name not in ("sum", "mean"))


def _is_about(name: str, value: float, slack: float, data: Floats) -> bool:
    """Loosely, as it may come from unrounded values, or from more rows than are shown."""
    if len(data) < 2:
        return False
    statistic = _STATISTICS[name](data)
    if name == "sum" and value >= statistic > data.max():
        return True
    if name == "sd":
        return bool(0.98 * data.std() - slack <= value <= 1.02 * statistic + slack)
    scale = 0 if name in _ORDINARY else data.std() if name == "mean" else abs(statistic)
    return bool(abs(value - statistic) <= slack + 0.02 * scale)


def _start_of_last_summaries(columns: list[Column], is_known: Bools, is_apart: Bools) -> int:
    """The first of the last rows that, whatever their labels, hold statistics of the rest beyond coincidence."""
    rows = len(is_known)
    first = max(rows - _LAST, 1)
    is_marked = np.array([is_apart[row] or _has_odd_label(columns, row, first) for row in range(first, rows)], bool)
    for start in range(first, rows):
        marks = is_marked[start - first :]
        if is_known[start] and all(is_known[start:] | marks | _lacks_numbers(columns, start)):
            return start
        if is_known[start] or (not marks[0] and (marks.any() or _is_one_of_many(columns, start))):
            continue
        if (chance := _chance(columns, start, start, is_known)) is None or chance > 0.1:
            continue
        later = [_chance(columns, row, start, is_known) for row in range(start + 1, rows)]
        if all(one is not None or mark for one, mark in zip(later, marks[1:], strict=True)):
            chance *= np.prod([one for one in later if one is not None])
            if chance < (_CHANCE_IF_MARKED if marks[0] else _CHANCE):
                return start
    return rows


def _is_one_of_many(columns: list[Column], row: int) -> bool:
    """Whether it lies within the range of so many rows that it could do no harm, and is not worth their arithmetic."""
    numeric = [column.numbers for column in columns if column.numbers is not None]
    return row > _MANY and not any(
        x[row] < np.fmin.reduce(x[:row]) or x[row] > np.fmax.reduce(x[:row]) for x in numeric
    )


def _lacks_numbers(columns: list[Column], start: int) -> Bools:
    return np.logical_and.reduce([np.isnan(one.numbers[start:]) for one in columns if one.numbers is not None])


def _chance(columns: list[Column], row: int, end: int, is_known: Bools) -> float | None:
    """That a row of data would so match one statistic of the rows before `end`, in every column. None for no match."""
    chances = dict.fromkeys(_STATISTICS, 1.0)
    for column in columns:
        if column.numbers is None or not np.isfinite(value := column.numbers[row]):
            continue
        data = column.numbers[:end]
        if not (is_data := np.isfinite(data) & ~is_known[:end]).all():
            data = data[is_data]
        if len(data) < 4:
            return None
        slack, reach = _half_unit(column, row), np.abs(data).max()
        for name in list(chances):
            # A sum gathers the rounding of its terms.
            if not abs(_STATISTICS[name](data) - value) <= slack + (1e-4 * abs(value) if name == "sum" else 0):
                del chances[name]
            elif name == "sum" and abs(value) > 3 * reach and len(data) >= 8:
                chances[name] = 0.0
            elif name not in _ORDINARY:
                chances[name] *= min(2 * slack / data.std(), 1.0)
        if not chances:
            return None
    return min(chances.values())


def _half_unit(column: Column, row: int) -> float:
    """Of the last digit that the cell shows."""
    assert column.numbers is not None
    decimals = re.search(r"[.,]([0-9]+)[^0-9]*$", column.text[row].as_py())
    size = abs(column.numbers[row])
    if re.search(r"[0-9][eEdD][+-]?[0-9]", column.text[row].as_py()):
        return 1e-4 * size
    return 0.5 * 10.0 ** -(len(decimals[1]) if decimals else 0) + 1e-12 * size


def _has_odd_label(columns: list[Column], row: int, end: int) -> bool:
    """Whether it begins with a word, or with nothing, where the rows before `end` have numbers or codes such as S12."""
    labels = columns[0].text
    are_numbered = all(re.search("[0-9]", label) for label in labels[max(end - 10, 0) : end].to_pylist())
    return len(columns) > 1 and are_numbered and not re.search("[0-9]$|^[<>0-9.-]+$", labels[row].as_py())
