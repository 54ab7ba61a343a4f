"""Rows of numbers as Python, R and MATLAB print them, with the precision and the label of each."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import NamedTuple

import numpy as np

from gmm_core.basics import DataError, Floats
from gmm_core.words import quoted

MAX_CHARACTERS = 500_000
_LONGEST_LINE, _MOST_READINGS = 5_000, 60
_EXTRAS = 8  # numbers in a row, beyond five for each component

_INDEX = re.compile(
    r"(?<=\w)(?:\[\d+\]|\(\d+\)|\^2|\*\*2)(?=\s*[=:])"  # mean[0], sigma^2
    r"|^\s*\[\d+,?\]|\[,\d+\]"  # R's positions
    r"|(?i:(?<=component)|(?<=cluster)|(?<=gaussian)|(?<=comp))\s*[#=]?\s*\d+\b(?![.\d])"
    r"|(?i:(?<=weight)|(?<=mean)|(?<=\bsd)|(?<=\bstd)|(?<=sigma)|(?<=\bvar)|(?<=variance)|(?<=\bmu)|(?<=\bpi)) "
    r"\d+(?=\s*[=:])"
)
# Not the digits inside a name such as mu1 or float64.
_NUMBER = re.compile(r"(?<![\w.])([-+]?(?:\d+\.?(\d*)|\.(\d+))(?:[eE]([-+]?\d{1,3}))?|[-+]?(?i:nan|inf))(?![\w])")
_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+\.\d+(?![\d,])")
_COMMON_FACTOR = re.compile(r"\s*(1\.0+e[-+]\d{1,2})\s*\*\s*")
_COLUMNS = re.compile(r"\s*Columns? (\d+)( through \d+| and \d+)?:?\s*")
_R_COLUMNS = re.compile(r"\s*\[,(\d+)\](?:\s+\[,\d+\])*\s*")
_WORD = re.compile(r"[^\W\d_]+")
_TYPES = re.compile(r"np\.\w+|array|dtype=\w+|tensor")


class Printed(NamedTuple):
    value: float
    slack: float  # half a unit in the last digit
    label: str  # the last words before it


class Line(NamedTuple):
    words: str
    numbers: list[Printed]

    @property
    def form(self) -> tuple[str, int]:
        """What the same print statement keeps from one iteration to the next."""
        return self.words, len(self.numbers)

    @property
    def size(self) -> int:
        """How many numbers it has, after the one or two small whole ones that may count iterations or components."""
        counters = takewhile(lambda number: number.slack == 0.5 and 0 <= number.value <= 12, self.numbers[:2])
        return len(self.numbers) - len(list(counters))


class Printout(NamedTuple):
    values: Floats  # rows × columns
    slack: Floats
    labels: tuple[str, ...]  # of each column


def read_printout(text: str, k: int) -> list[Printout]:
    """The ways in which the longest repeating part of the text can be cut into rows of a K-component run."""
    if len(text) > MAX_CHARACTERS:
        raise DataError(f"That is more than {MAX_CHARACTERS:,} characters. Paste the first rows only.")
    lines = _lines(text)
    forms = Counter(line.form for line in lines)
    # Lines that are printed once, such as a warning, may interrupt the others.
    tables = [table for some in (lines, [one for one in lines if forms[one.form] > 1]) for table in _tables(some, k)]
    if not tables:
        seen = f"{sum(len(line.numbers) for line in lines)} numbers on {len(lines)} lines"
        first = f", the first {quoted(' '.join(f'{one.value:g}' for one in lines[0].numbers))}" if lines else ""
        raise DataError(
            f"No rows found: there are {seen}{first}. For each iteration print the {k} weights, the {k} means and "
            f"the {k} sds or variances."
        )
    # No reading may pass over much, or a wrong row could hide behind a right one.
    if any(
        len(table.values) > 1
        and np.count_nonzero((table.slack < 0.5).any(axis=0) | (table.values > 12).any(axis=0)) >= 3 * k - 1
        for table in tables
    ):
        tables = [table for table in tables if len(table.values) > 1]
        most = max(table.values.size for table in tables)
        tables = [table for table in tables if table.values.size + len(table.labels) >= most]
    return list({(table.values.tobytes(), table.labels): table for table in tables}.values())[:_MOST_READINGS]


def _tables(lines: list[Line], k: int) -> Iterator[Printout]:
    """For each number of lines to a row, the longest stretch that repeats so, cut at each line of its first row."""
    forms = [line.form for line in lines]
    for period in range(1, min(3 * k + _EXTRAS, len(lines)) + 1):
        repeats = [form == later for form, later in zip(forms, forms[period:], strict=False)]
        stretches, at = [], 0
        for is_same, group in groupby(repeats):
            length = len(list(group))
            stretches += [(at, at + length + period)] if is_same else []
            at += length
        whole = [(start, start + period) for start in range(len(lines) - period + 1)] if len(lines) <= 40 else []
        longest = max(stretches, key=lambda ends: sum(form[1] for form in forms[slice(*ends)]), default=None)
        for start, end in [longest, *whole] if longest else whole:
            for first in range(start, min(start + period, end - period + 1)):
                if _is_one_row(lines[first : first + period], k):
                    yield _table([lines[at : at + period] for at in range(first, end - period + 1, period)])


def _is_one_row(lines: list[Line], k: int) -> bool:
    """Whether these lines hold enough numbers for an iteration, and are not two or more iterations alike."""
    forms, numbers = [line.form for line in lines], sum(line.size for line in lines)
    is_several = any(forms == forms[: len(forms) // times] * times for times in range(2, numbers // (3 * k - 1) + 1))
    return 2 * k <= numbers <= 5 * k + _EXTRAS and not is_several


def _table(rows: list[list[Line]]) -> Printout:
    cells = [[number for line in row for number in line.numbers] for row in rows]
    values, slack = np.array([[number[:2] for number in row] for row in cells]).transpose(2, 0, 1)
    return Printout(values, slack, tuple(number.label for number in cells[0]))


def _lines(text: str) -> list[Line]:
    """Those with numbers. A line of words alone labels the next, as with MATLAB's "mu ="."""
    lines: list[Line] = []
    factor, block_start, continuing, heading = 1.0, 0, None, ""
    for raw in text.replace("−", "-").splitlines():
        line = _TYPES.sub("", _INDEX.sub("", raw[:_LONGEST_LINE]))
        if re.search(r"\S\s+\S", line):
            line = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), line)
        if common := _COMMON_FACTOR.fullmatch(line):
            factor = float(common[1])
        elif columns := _COLUMNS.fullmatch(line) or _R_COLUMNS.fullmatch(raw):
            # MATLAB and R print a wide matrix in blocks of columns.
            block_start, continuing = (len(lines), None) if columns[1] == "1" else (block_start, block_start)
        elif not (numbers := list(_numbers(line, factor, heading))):
            if words := _WORD.findall(line):
                factor, continuing, heading = 1.0, None, " ".join(words).lower() if len(words) <= 2 else ""
        elif continuing is not None and continuing < len(lines):
            lines[continuing].numbers.extend(numbers)
            continuing += 1
        else:
            lines.append(Line(" ".join(_WORD.findall(_NUMBER.sub("", line))).lower(), numbers))
            continuing, heading = None, ""
    return lines


def _numbers(line: str, factor: float, label: str) -> Iterator[Printed]:
    end = 0
    for match in _NUMBER.finditer(line):
        label, end = " ".join(_WORD.findall(line[end : match.start()])).lower() or label, match.end()
        decimals = len(match[2] or match[3] or "") - int(match[4] or 0)
        yield Printed(float(match[1]) * factor, 0.5 * 10.0 ** -max(decimals, -300) * factor, label)
