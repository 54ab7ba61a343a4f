"""The ways to cut lines of text into cells: at a separator, or by the columns in which the words stand."""

import csv
import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from .reading import SPACES, UNCUT
from .rows import Row

_NEVER = "\x1f"  # A separator that no file uses, so that each line is one cell.
_WORD = re.compile(r"[^ \t]+")
_PHRASE = re.compile(r"[^ \t]+(?: [^ \t]+)*")


class Line(NamedTuple):
    number: int  # counted from 1
    text: str
    is_comment: bool = False

    @property
    def unbarred(self) -> str:
        """Bars frame the header of some aligned tables."""
        is_framed = self.text.startswith("|") and not re.search(r"[| ]-?[0-9]", self.text)
        return self.text.replace("|", " ") if is_framed else self.text


@dataclass(frozen=True)
class Separated:
    separator: str

    @property
    def delimiter(self) -> str:
        return _NEVER if self.separator == UNCUT else self.separator

    def rows(self, lines: Sequence[Line]) -> list[Row]:
        """Those that are not blank. A quoted cell may run over several lines."""
        reader = csv.reader(map(self._readable, lines), delimiter=self.delimiter, skipinitialspace=True)
        rows: list[Row] = []
        start = 0
        for cells in reader:
            if cells and cells[-1].endswith("\n") and reader.line_num == len(lines):  # A quotation is never closed.
                return rows + self.rows([line._replace(text=line.text.replace('"', "")) for line in lines[start:]])
            if (row := Row(lines[start].number, cells, lines[start].is_comment)).size:
                rows.append(row)
            start = reader.line_num
        return rows

    def _readable(self, line: Line) -> str:
        text = " ".join(_WORD.findall(line.unbarred)) if self.separator == SPACES else line.text
        return (text.replace('"', "") if text.count('"') % 2 and line.is_comment else text) + "\n"

    def rewritten(self, body: bytes) -> bytes:
        """As pandas can cut it at `delimiter`."""
        return body


@dataclass(frozen=True)
class Aligned(Separated):
    """Columns of fixed width, in which a cell may be blank or hold spaces."""

    cuts: tuple[int, ...]  # a position in the blank strip between each two columns
    has_phrases: bool  # whether cells hold spaces, so that the number of words on a line says nothing

    def rows(self, lines: Sequence[Line]) -> list[Row]:
        rows = [
            Row(line.number, line.text.split() if line.is_comment else self._cells(line.unbarred), line.is_comment)
            for line in lines
        ]
        for at, row in enumerate(rows):
            if row.size == len(self.cuts) and not row[0] and not row.has_number:  # R's header, above row names
                rows[at] = Row(row.line, row.cells[1:], row.is_comment)
        return [row for row in rows if row.size]

    def _cells(self, text: str) -> list[str]:
        width, words = len(self.cuts) + 1, list(_WORD.finditer(text))
        if len(phrases := _PHRASE.findall(text)) == width:
            return phrases
        straddles = any(text[cut : cut + 1].strip() for cut in self.cuts)
        is_counted = len(words) == width and not self.has_phrases
        if is_counted or (straddles and len(words) >= width):
            return [word[0] for word in words]
        cells = [""] * width
        for column, group in groupby(words, lambda word: bisect(self.cuts, (word.start() + word.end()) / 2)):
            together = list(group)
            cells[column] = text[together[0].start() : together[-1].end()]
        return cells

    def rewritten(self, body: bytes) -> bytes:
        def quoted(line: re.Match[bytes]) -> bytes:
            return " ".join('"' + cell.replace('"', '""') + '"' for cell in self._cells(line[0].decode())).encode()

        regular = rb"(?!)" if self.has_phrases else rb"(?: *+[^ \n]++){%d} *+$" % (len(self.cuts) + 1)
        return re.sub(rb"(?m)^(?!%s).+" % regular, quoted, body)


def alignments(data: Sequence[str], header: str) -> Iterator[Aligned]:
    """From the strips that are blank on every line of the data: all, those that no name spans, and the wide ones."""
    if not data or any(mark in text for text in (*data, header) for mark in '"\t'):
        return
    longest = max(map(len, data))
    is_ink = np.array([text.ljust(longest) for text in data]).view("U1").reshape(-1, longest) != " "
    inked = np.flatnonzero(is_ink.any(axis=0)).tolist()
    strips = [(left + 1, right) for left, right in pairwise(inked) if right > left + 1]
    heading = header.ljust(longest)
    most_words = max(len(_WORD.findall(text)) for text in (*data, header))
    unspanned = [(start, end) for start, end in strips if " " in heading[start:end]]
    wide = [(start, end) for start, end in strips if end > start + 1]
    for chosen in dict.fromkeys(map(tuple, (strips, unspanned, wide))):
        if 0 < len(chosen) < most_words:
            cuts = tuple(_cut_in(heading, start, end) for start, end in chosen)
            columns = [[bisect(cuts, word.start()) for word in _WORD.finditer(text)] for text in data]
            yield Aligned(SPACES, cuts, any(len(set(line)) < len(line) for line in columns))


def _cut_in(heading: str, start: int, end: int) -> int:
    """The middle of the heading's widest gap within a strip, or else of the strip."""
    gaps = [gap.span() for gap in re.compile(" +").finditer(heading, start, end)]
    left, right = max(gaps, key=lambda gap: gap[1] - gap[0], default=(start, end))
    return (left + right - 1) // 2
