"""What an xlsx file's parser does not tell: the memory that it will take, and which formulas have no value."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from gmm_core.basics import Ints

from .limits import MAX_ROWS, MAX_UNPACKED_BYTES, require_bytes, require_shape

# Of memory, measured: the parser keeps a list of the filled cells, and then the whole rectangle between the outermost.
_FILLED_BYTES, _SPANNED_BYTES, _TEXT_BYTES, _UNSAVED_BYTES = 45, 45, 40, 200
_ADDRESS = rb"""r=["']([A-Za-z]{1,9})([0-9]{1,12})["'][^<>/]{0,200}>"""
_UNSAVED = re.compile(
    _ADDRESS + rb"\s*<(?:\w+:)?f\b(?:[^<>]*/>|[^<]*</[\w:]+>)\s*(?:<[\w:]+ ?/>|<[\w:]+></[\w:]+>)?\s*</(?:\w+:)?c>"
)
_SHARED = re.compile(rb"""t=["']s["'][^<>]{0,200}>\s*<[\w:]+>([0-9]{1,9})<""")


class Survey(NamedTuple):
    memory: int  # bytes
    unsaved: set[tuple[int, int]]  # (row, column), counted from 0


def survey_sheets(content: bytes) -> dict[str, Survey]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        require_bytes(sum(part.file_size for part in archive.infolist()), MAX_UNPACKED_BYTES, "The workbook unpacks to")
        paths = {name.lower(): name for name in archive.namelist()}
        lengths = _string_lengths(archive, paths.get("xl/sharedstrings.xml"))
        return {name: _survey(archive, paths[path.lower()], lengths) for name, path in _sheet_paths(archive)}


def _sheet_paths(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    book, relations = (
        ElementTree.fromstring(archive.read(name)) for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    targets = {relation.get("Id"): relation.attrib["Target"] for relation in relations}
    for sheet in book.iterfind(".//{*}sheet"):
        for key, relation in sheet.attrib.items():
            if key.endswith("}id") and relation in targets:
                yield sheet.attrib["name"], posixpath.normpath(posixpath.join("/xl", targets[relation])).lstrip("/")


def _pieces(archive: zipfile.ZipFile, path: str, closing: bytes) -> Iterator[bytes]:
    """A part's XML, cut after closing tags."""
    with archive.open(path) as stream:
        tail = b""
        while piece := stream.read(2**20):
            whole, tag, tail = (tail + piece).rpartition(closing)
            yield whole + tag
            tail = tail[-(2**20) :]
        yield tail


def _string_lengths(archive: zipfile.ZipFile, path: str | None) -> Ints:
    """About how long each shared string is. The parser copies it into every cell that uses it."""
    pieces = _pieces(archive, path, b"si>") if path else iter(())
    lengths = [np.array([len(item) for item in re.split(rb"</(?:\w+:)?si>", piece)[:-1]], int) for piece in pieces]
    return np.concatenate([*lengths, [0]])


def _survey(archive: zipfile.ZipFile, path: str, lengths: Ints) -> Survey:
    rows = columns = filled = text = 0
    unsaved: set[tuple[int, int]] = set()
    for piece in _pieces(archive, path, b"c>"):
        if found := re.findall(_ADDRESS, piece):
            letters, digits = map(set, zip(*found, strict=True))
            rows, columns = max(rows, *map(int, digits)), max(columns, *map(_column_number, letters))
            require_shape(rows, columns)
        filled += max(len(found), piece.count(b"</c>"))
        shared = np.array(_SHARED.findall(piece), "S9").astype(int)
        text += int(lengths[np.minimum(shared, len(lengths) - 1)].sum()) + _TEXT_BYTES * len(shared)
        text += len(piece) if b"inlineStr" in piece else 0
        if b"f>" in piece or b"f " in piece:
            empty = (cell for cell in _UNSAVED.finditer(piece) if not re.match(rb"""[^>]*t=["']str["']""", cell[0]))
            unsaved |= {(int(cell[2]) - 1, _column_number(cell[1]) - 1) for cell in empty if len(unsaved) < MAX_ROWS}
    cells = _FILLED_BYTES * filled + _SPANNED_BYTES * max(rows * columns, filled) + _UNSAVED_BYTES * len(unsaved)
    return Survey(cells + 2 * text + int(lengths.sum()) + _TEXT_BYTES * len(lengths), unsaved)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))
