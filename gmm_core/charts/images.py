"""Charts as SVG, PNG and GIF files.

The converter runs in a process of its own, one at a time: it holds the interpreter's lock, keeps 90 MB, and ends
its process on text that it cannot draw.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gmm_core.basics import DataError, require_one_of

if TYPE_CHECKING:
    import altair as alt

_CONVERTER = Path(__file__).with_name("converter.py")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SECONDS = 120
_TURN = threading.Lock()


def figure_file(chart: alt.TopLevelMixin, kind: str) -> bytes:
    """The chart on white, with its key. `kind` is "svg" or "png"."""
    require_one_of("The kind of file", kind, ("svg", "png"))
    return _converted([chart], kind)


def animation_file(frames: Sequence[alt.TopLevelMixin]) -> bytes:
    """A GIF of these charts, which lingers on the last."""
    return _converted(frames, "gif")


def _converted(charts: Sequence[alt.TopLevelMixin], kind: str) -> bytes:
    specs = [_printable(chart.to_dict(validate=False)) | {"background": "white", "padding": 12} for chart in charts]
    # -P keeps this folder, whose modules have common names, off the path.
    command = [sys.executable, "-P", str(_CONVERTER), kind]
    try:
        with _TURN:
            return subprocess.run(
                command, input=json.dumps(specs).encode(), capture_output=True, timeout=_SECONDS, check=True
            ).stdout
    except subprocess.SubprocessError as error:
        raise DataError("The figure could not be drawn. Try fewer bins, or plainer column names.") from error


def _printable(part: Any) -> Any:
    if isinstance(part, dict):
        return {name: _printable(value) for name, value in part.items()}
    if isinstance(part, list):
        return list(map(_printable, part))
    return _NOT_IN_XML.sub("", part) if isinstance(part, str) else part
