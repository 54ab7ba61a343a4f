"""One column of a table: its cells as written, and their numbers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gmm_core.basics import Bools, Floats, Ints
from gmm_core.data.cells import MISSING, MISSING_LABELS
from gmm_core.words import counted, listed, quoted

from .limits import BATCH_CELLS


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    text: pa.ChunkedArray  # as written
    numbers: Floats | None = None  # None for a column of text; NaN where a cell gave no number
    sides: Ints | None = None  # −1 or 1 where the number is a limit; None when none is

    @property
    def cells(self) -> pd.Series:
        """As written."""
        return pd.Series(pd.array(self.text, dtype="str"), name=self.name)

    def series(self) -> pd.Series:
        """Numbers as numbers. A value beyond a limit stays text such as "<0.5", which `fit` understands."""
        if self.numbers is None:
            return self.labels()
        if self.sides is None:
            return pd.Series(self.numbers, name=self.name, copy=False)
        cells = np.empty(len(self.numbers), object)
        for side, sign in ((0, ""), (-1, "<"), (1, ">")):  # Equal cells share one object.
            codes, distinct = pd.factorize(self.numbers[rows := self.sides == side], use_na_sentinel=False)
            objects = [f"{sign}{value!r}".removesuffix(".0") if side else value for value in distinct.tolist()]
            cells[rows] = np.array(objects, object)[codes]
        return pd.Series(cells, name=self.name, dtype=object, copy=False)

    def labels(self) -> pd.Series:
        """The cells as the names of classes, with NaN where one is missing."""
        return self.cells.mask(is_among(self.text, MISSING_LABELS))

    def part(self, rows: slice | Bools) -> Column:
        text = self.text[rows] if isinstance(rows, slice) else self.text.filter(rows)
        numbers = None if self.numbers is None else self.numbers[rows]
        return Column(self.name, text, numbers, None if self.sides is None else self.sides[rows])

    def plain_cells(self) -> pd.Series:
        """Every number in one spelling, with a decimal point; every other cell as it was written."""
        cells = self.cells
        if self.numbers is None:
            return cells
        # Digits alone stay as they are: 007 and long identifiers would not survive as floats.
        respell = ~np.isnan(self.numbers) & ~cells.str.fullmatch(r"-?[0-9]+").to_numpy()
        spelled = pd.Series(self.numbers[respell], index=cells.index[respell]).astype(str).str.removesuffix(".0")
        if self.sides is not None:
            spelled = np.array(["", ">", "<"])[self.sides[respell]] + spelled
        return cells.mask(respell, spelled)

    def left_out(self) -> str:
        """Which cells gave no number and why, with examples. Empty if all did."""
        if self.numbers is None or not (is_lost := ~np.isfinite(self.numbers)).any():
            return ""
        lost = self.part(is_lost)
        cells, missing, reasons = lost.cells.set_axis(np.flatnonzero(is_lost)), is_among(lost.text, MISSING), []
        for these, reason in ((cells[missing], "empty or marked as missing"), (cells[~missing], "not a usable number")):
            if len(these):
                examples = [
                    f"{quoted(cell) if cell else 'empty'} in row {row + 1:,}"
                    for row, cell in these.drop_duplicates()[:3].items()
                ]
                reasons.append(f"{len(these):,} {reason} ({listed(examples)})")
        return f"In {quoted(self.name)}, {counted(len(cells), 'cell')} left out: {'; '.join(reasons)}."

    def fingerprinted(self, footer: list[str]) -> Iterator[bytes | memoryview]:
        """What a table's digest is made of, with these cells beneath it. Stored links depend on every byte."""
        yield self.name.encode()
        if self.numbers is not None:
            yield np.ascontiguousarray(self.numbers).data
            yield np.full(len(footer), np.nan).tobytes()
            yield b"" if self.sides is None else self.sides.tobytes() + bytes(len(footer))
            return
        for start in range(0, len(self.text), BATCH_CELLS):
            yield (b"\n" if start else b"") + "\n".join(self.text[start : start + BATCH_CELLS].to_pylist()).encode()
        yield "".join(f"\n{cell}" for cell in footer).encode()


def is_among(cells: pa.ChunkedArray, words: frozenset[str]) -> Bools:
    """Whatever their case."""
    wanted = pa.array(words, pa.string())
    parts = [pc.is_in(pc.utf8_lower(chunk), wanted) for chunk in cells.chunks]
    return pa.chunked_array(parts, pa.bool_()).to_numpy()
