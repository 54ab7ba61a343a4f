"""The error, types and limits that the whole package shares."""

from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

# Long work calls this often with the share done. Raising from it abandons the work.
Progress = Callable[[float], None]

VERSION = "0.2.0"
MAX_VARIABLES = 20
MAX_LEVELS = 60  # by which shares can be compared
MAX_CLASSES = 10_000


class DataError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""


def no_progress(share: float) -> None:
    """The default for a caller who does not watch."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """The progress of one part of the work, which fills the whole from `start` to `end`."""
    return lambda share: progress(start + share * (end - start))


def random_stream(*seeds: int) -> np.random.RandomState:
    """Random numbers that links can rely on: NumPy freezes these two classes, but not Generator."""
    for seed in seeds:
        require_whole("The seed", seed, 0)
    return np.random.RandomState(np.random.PCG64(list(seeds)))


def require_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise DataError(f"{name} must be a whole number of {least} or more, not {value!r}.")


def require_one_of(name: str, value: object, options: Iterable[object]) -> None:
    if value not in (allowed := list(options)):
        raise DataError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}.")


def require_instance(name: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise DataError(f"The {name} must be a {kind.__name__}, not a value of type {type(value).__name__}.")


def float_array(name: str, values: object) -> Floats:
    """A copy of `values` as floats."""
    try:
        return np.array(values, dtype=float)
    except TypeError, ValueError, OverflowError:
        raise DataError(f"The {name} must be numbers, in rows of equal length.") from None
