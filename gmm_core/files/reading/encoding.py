"""A file's bytes as UTF-8."""

import re
from importlib import import_module
from importlib.util import find_spec
from itertools import islice

import webencodings

from gmm_core.basics import DataError

HAS_DETECTOR = find_spec("chardetng_py") is not None  # It is installed only where it has a wheel.


class UnknownEncoding(DataError):
    """The file is not Unicode, no `encoding` was given, and no detector is installed."""


def convert_to_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    """Return `content` as UTF-8, and the name of its encoding. A byte-order mark overrides `encoding`."""
    if encoding is None and HAS_DETECTOR:
        encoding = _detect_encoding(content)
    try:
        decoded, used = webencodings.decode(content, encoding or "utf-8", "replace" if encoding else "strict")
    except UnicodeDecodeError as error:
        line_number = content.count(b"\n", 0, error.start) + 1
        raise UnknownEncoding(
            f"Line {line_number:,} of this file is not Unicode (UTF-8). Give the file's encoding, such as "
            "windows-1252, or save it again as “CSV UTF-8”."
        ) from None
    is_unchanged = used.name == "utf-8" and "\ufffd" not in decoded  # This spares a copy.
    return content if is_unchanged else decoded.encode(), used.name


def _detect_encoding(content: bytes) -> str:
    """Return the encoding's label in the WHATWG standard, which `webencodings` follows."""
    label = import_module("chardetng_py").detect(_select_non_ascii_lines(content), allow_utf8=True)
    return label.replace("cp874", "windows-874")  # The detector gives Python's name for this one.


def _select_non_ascii_lines(content: bytes) -> bytes:
    """The detector reads only 10 MB a second, and learns nothing from the other lines."""
    matches = islice(re.finditer(rb"[\x80-\xff].*", b"" if content.isascii() else content), 2_000)
    return b"\n".join(content[content.rfind(b"\n", 0, match.start()) + 1 : match.end()] for match in matches)
