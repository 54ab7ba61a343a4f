"""Results kept for reuse, within a limit in bytes. Each is computed once, however many ask for it together."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd

_ENTRY_BYTES = 20_000  # for the small objects round its arrays
_WAIT = 0.1  # seconds
_RECENT = 8  # data sets, measured again when another comes
_FEW = 30  # results: more than any one page needs


@dataclass
class _Family:
    """The results of one data set. They refer to its arrays and to each other, so they leave together."""

    results: dict[Hashable, Any] = field(default_factory=dict)
    counted: set[int] = field(default_factory=set)
    size: int = 0

    def recount(self) -> None:
        """Results grow after they are kept, as their cached properties are used."""
        self.counted = set()
        self.size = sum(_ENTRY_BYTES + _bytes_in(entry, self.counted) for entry in self.results.items())


class Store:
    def __init__(self, most_bytes: int) -> None:
        self._most_bytes, self._lock = most_bytes, threading.Lock()
        self._families: OrderedDict[Hashable, _Family] = OrderedDict()
        self._turns: WeakValueDictionary[Hashable, threading.Semaphore] = WeakValueDictionary()

    @property
    def size(self) -> int:
        return sum(family.size for family in self._families.values())

    def get[T](self, data: Hashable, key: Hashable, compute: Callable[[], T], waiting: Callable[[], object]) -> T:
        """`waiting` is called now and then while somebody else computes it. If they give up, the next one goes on."""
        with self._lock:
            family = self._families.setdefault(data, _Family())
            self._families.move_to_end(data)
            turn = self._turns.setdefault((data, key), threading.Semaphore())
        while not turn.acquire(timeout=_WAIT):
            waiting()
        try:
            if key not in family.results:
                self._keep(data, family, key, compute())
            return family.results[key]
        finally:
            turn.release()

    def clear(self) -> None:
        with self._lock:
            self._families.clear()

    def _keep(self, data: Hashable, family: _Family, key: Hashable, result: Any) -> None:
        with self._lock:
            if not family.results:
                for recent in islice(reversed(self._families.values()), _RECENT):
                    recent.recount()
            family.results[key] = result
            family.size += _ENTRY_BYTES + _bytes_in((key, result), family.counted)
            for other in [other for other in self._families if other != data]:
                if self.size > self._most_bytes:
                    del self._families[other]
            # One that outgrows the limit alone begins again, unless that would only recompute its first page.
            if family.size > self._most_bytes and len(family.results) > _FEW:
                self._families.pop(data, None)


def _bytes_in(holder: Any, counted: set[int]) -> int:
    """Of the arrays, tables and texts that it reaches and that are not yet counted."""
    if id(holder) in counted or isinstance(holder, int | float | type):
        return 0
    if isinstance(holder, str | bytes):
        return len(holder)
    if isinstance(holder, dict | list | tuple):
        parts = list(holder.values() if isinstance(holder, dict) else holder)
        is_numbers = bool(parts) and isinstance(parts[0], int | float) and isinstance(holder, list)
        return 32 * len(parts) + (0 if is_numbers else sum(_bytes_in(part, counted) for part in parts))
    counted.add(id(holder))
    if isinstance(holder, np.ndarray):
        return _bytes_in(holder.base, counted) if isinstance(holder.base, np.ndarray) else holder.nbytes
    if isinstance(holder, pd.DataFrame | pd.Series | pd.Categorical):
        return int(np.sum(holder.memory_usage()))
    fields = getattr(holder, "__dict__", None) or {
        name: getattr(holder, name, None) for name in getattr(holder, "__slots__", ())
    }
    return _bytes_in(fields, counted) if type(holder).__module__.startswith(("gmm_core", "pages")) else 0
