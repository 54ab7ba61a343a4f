"""Share work among the cores that this process may use."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from queue import SimpleQueue
from typing import Any

_MOST_THREADS = 8


def cores() -> int:
    return min(os.process_cpu_count() or 1, _MOST_THREADS)


def for_each(act: Callable[[Any], None], tasks: Sequence[Any]) -> None:
    """The caller works too, and does it all if the helpers are busy or gone."""
    waiting, errors = iter(tasks), SimpleQueue[Exception | None]()

    def work() -> None:
        for task in waiting:
            try:
                act(task)
                errors.put(None)
            except Exception as error:
                errors.put(error)

    with suppress(RuntimeError):  # Python refuses new work for a pool once the main thread has ended.
        for _ in range(min(cores(), len(tasks)) - 1):
            _helpers(os.getpid()).submit(work)
    work()
    for error in filter(None, [errors.get() for _ in tasks]):
        raise error


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """A pool for each process: a forked child does not inherit the threads."""
    return ThreadPoolExecutor(_MOST_THREADS - 1, "gmm")
