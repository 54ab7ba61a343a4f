"""The server's memory, which all visitors share. Large work takes turns, and is refused when there is no room."""

import gc
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

import psutil
import pyarrow as pa
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from .state import OwnData
from .store import Store

MB = 2**20
LIMIT = int(os.environ.get("GMM_MEMORY_MB", 690)) * MB  # by default, the least that Community Cloud gives
REMEDY = "Whoever runs the dashboard can allow more with GMM_MEMORY_MB."
_RESERVE = 60 * MB  # for fits, and for a file on its way in
_TURN = threading.Lock()
_SWEEP_SECONDS = 5.0
_visitors: WeakKeyDictionary[Store, tuple[str, OwnData | None]] = WeakKeyDictionary()
_last_sweep = (0.0, 0)  # when it was, and the memory in use after it

pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own pool keeps what a finished script's thread has freed.


def room(wanted: int | None = None) -> int:
    """The bytes that are left. If they are fewer than `wanted`, what is no longer used is first given back."""
    left = LIMIT - _RESERVE - psutil.Process().memory_info().rss
    is_recent = time.monotonic() < _last_sweep[0] + _SWEEP_SECONDS
    return max(left if wanted is not None and (left >= wanted or is_recent) else LIMIT - _RESERVE - _collect(), 0)


def note_visitor(results: Store, own: OwnData | None) -> None:
    if run := get_script_run_ctx():
        _visitors[results] = run.session_id, own


def sweep() -> None:
    """Collect, if the server has grown. Streamlit's collection after every run is off, as it slows each repaint."""
    when, used = _last_sweep
    if time.monotonic() > when + _SWEEP_SECONDS and psutil.Process().memory_info().rss > used + _RESERVE / 2:
        _collect()


def _collect() -> int:
    """Streamlit keeps a departed visitor's session for minutes, in case they return. Their tables can be read again."""
    global _last_sweep
    _last_sweep = time.monotonic(), _last_sweep[1]
    for reference in _visitors.keyrefs():
        if (results := reference()) and runtime.exists():
            session, own = _visitors[results]
            if own and not runtime.get_instance().is_active_session(session):
                results.clear()
                own.release()
    gc.collect()
    pa.system_memory_pool().release_unused()
    _last_sweep = time.monotonic(), psutil.Process().memory_info().rss
    return _last_sweep[1]


@contextmanager
def turn() -> Iterator[int]:
    """Yields the room, which no other large work takes meanwhile."""
    with _TURN:
        yield room()
