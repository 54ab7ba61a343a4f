"""CSV, TSV, plain and pasted text as a grid of cells."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gmm_core.basics import DataError, Ints

from .cutting import Line, Separated
from .encoding import convert_to_utf8
from .grid import Found, Grid
from .limits import BATCH_CELLS, HEAD_ROWS, require_memory, require_shape
from .lists import as_a_column, unprinted
from .proposals import best_proposal
from .reading import SPACES, UNCUT, Reading

_HEAD_CHARACTERS, _LONGEST_LINE = 60_000, 20_000
_MOST_COMMENTS = 20_000
_BLOCK = 2**20  # bytes
_COPIES, _CELL_BYTES = 2.5, 12  # of memory: the text's copies, and each cell's place in its column and its number
_REMEDY = "Keep only the columns that you need"
_WRAPPING = re.compile(rb"\A\s*(?:```\w*|sep=.)(?=\n)")  # a code fence, or a hint for Excel
# A line with an unpaired quotation mark may end a quoted cell, so among the data it is no comment.
_COMMENT = re.compile(rb'(?m)^ *(?:#+|//)(?: (?:[^"\n]|"[^"\n]*")*)?$')
_OPENING_COMMENT = re.compile(rb" *(?:#+|%+|//|\\)(?: |$)|\\\w+ *=")


def table_in_text(content: bytes | str, reading: Reading, memory: int | None) -> Found:
    require_memory(_COPIES * len(content), memory, _REMEDY)
    if isinstance(content, str):
        text = content.encode(errors="replace")
    else:
        text, encoding = convert_to_utf8(content, reading.encoding)
        reading = replace(reading, encoding=encoding)
    text = unprinted(_tidied(text))
    try:
        if column := as_a_column(text, reading):
            text, reading = column, replace(reading, separator=UNCUT)
        cutter, layout, _ = best_proposal(_head(text, reading.header or 1), reading)
        if not layout.body:
            return Found(layout, Grid([], np.empty(0, int)), reading)
        text = text[_start_of(text, first := layout.body[0].line) :]
        if (b"# " in text or b"// " in text) and not _COMMENT.match(text):
            text = _COMMENT.sub(b"", text)
        text = cutter.rewritten(text)
        grid = _grid(
            text, cutter, first, max(layout.width, len(layout.names), *(at + 1 for at in layout.numeric)), memory
        )
    except pd.errors.ParserError, csv.Error:
        raise DataError("The text cannot be cut into cells. Look for a quotation mark that is never closed.") from None
    return Found(layout, grid, replace(reading, separator=cutter.separator))


def _tidied(text: bytes) -> bytes:
    """With every line where it was."""
    text = text.replace(b"\0", b"").replace(b"\r\n", b"\n").replace(b"\r", b"\n").removeprefix("\ufeff".encode())
    text = _WRAPPING.sub(lambda wrapping: b"\n" * wrapping[0].count(b"\n"), text).rstrip().removesuffix(b"```")
    if not (text := text.rstrip(b",; \t\n\x1a")):
        raise DataError("There is nothing to read: the file or text is empty.")
    require_shape(text.count(b"\n") + 1, 1)
    return text


def _start_of(text: bytes, line: int) -> int:
    return sum(map(len, islice(io.BytesIO(text), line - 1)))


def _head(text: bytes, first: int) -> list[Line]:
    lines: list[Line] = []
    rows = characters = 0
    for number, raw in islice(enumerate(io.BytesIO(text), 1), first - 1, first + _MOST_COMMENTS):
        is_comment = bool(_COMMENT.match(raw) or (not rows and _OPENING_COMMENT.match(raw)))
        lines.append(line := Line(number, raw[:_LONGEST_LINE].decode(errors="ignore").rstrip("\n"), is_comment))
        if line.text.strip() and not is_comment:
            rows, characters = rows + 1, characters + len(line.text)
        if rows >= HEAD_ROWS or characters >= _HEAD_CHARACTERS:
            break
    if any(re.search("[0-9]", line.text) for line in lines[1:] if not line.is_comment):
        return lines
    return [line._replace(is_comment=False) for line in lines[:HEAD_ROWS]]  # The data themselves begin "# 1", "# 2".


def _grid(body: bytes, cutter: Separated, first_line: int, width: int, memory: int | None) -> Grid:
    rows = body.count(b"\n") + 1
    for widths in _widths(body, cutter):
        require_shape(rows, width := max(width, int(widths.max())))
    require_memory(_COPIES * len(body) + _CELL_BYTES * rows * width, memory, _REMEDY)
    batches = pd.read_csv(
        io.BytesIO(body),
        sep=r"\s+" if cutter.separator == SPACES else cutter.delimiter,
        names=range(width),
        dtype=pd.ArrowDtype(pa.string()),
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        chunksize=BATCH_CELLS // width,
    )
    parts: list[list[pa.Array]] = [[] for _ in range(width)]
    for batch in batches:
        for part, (_, cells) in zip(parts, batch.items(), strict=True):
            part.extend(pc.utf8_trim_whitespace(pa.chunked_array(cells.array.__arrow_array__()).fill_null("")).chunks)
    columns = [pa.chunked_array(part, pa.string()) for part in parts]
    lines = np.arange(first_line, first_line + len(columns[0]), dtype=np.int32)
    if len(lines) == rows:
        return Grid(columns, lines)
    breaks = sum(pc.count_substring(column, "\n").to_numpy() for column in columns)
    return Grid(columns, lines + np.cumsum(breaks) - breaks, int(np.max(breaks)) + 1)


def _widths(body: bytes, cutter: Separated) -> Iterator[Ints]:
    """The most cells that each line can have. Told fewer, pandas would refuse a long row."""
    start = 0
    while start < len(body):
        end = body.find(b"\n", start + _BLOCK) + 1 or len(body)
        raw = np.frombuffer(body, np.uint8, end - start, start)
        between = raw == ord(cutter.delimiter)
        if cutter.separator == SPACES:
            between |= raw == ord("\t")
            between[1:] &= ~between[:-1]
        yield np.add.reduceat(between, np.r_[0, np.flatnonzero(raw[:-1] == ord("\n")) + 1], dtype=np.int32) + 1
        start = end
