"""How the engine's loops are compiled, and the two functions that Numba cannot vectorise by itself."""

import hashlib
import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
# The loops allocate nothing, so they need no reference counts, for which threads would queue.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
_SOURCE = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))

_LOG_TWO = math.log(2)
# The polynomial that meets 2ʳ at Chebyshev's points between −½ and ½. It is within 4e-16 of it there.
_POWERS_OF_TWO = (
    1.0, 0.69314718055995, 0.24022650695910097, 0.05550410866444772,
    0.009618129107606888, 0.0013333558230164974, 0.0001540353044173605, 1.5252657260200837e-05,
    1.321544258792169e-06, 1.0208690299958306e-07, 7.072585949269224e-09,
)  # fmt: skip
_LOG_SERIES = tuple(2 / power for power in range(19, 0, -2))
_MANTISSA_BITS, _EXPONENT_BIAS = 52, 1023
_WHOLE_NUMBER_BITS = 2.0**_MANTISSA_BITS + _EXPONENT_BIAS  # Added to k, it leaves k's exponent in the lowest bits.
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


class _OptionalCache(FunctionCache):
    """Numba's disk cache, except that a file which cannot be read or written costs a compilation and raises nothing."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        except Exception:  # Unpickling a damaged file can raise an error of any type.
            with suppress(OSError):
                # An empty index lets the new compilation be saved.
                self.flush()  # type: ignore[no-untyped-call]
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compiled on first use and kept on disk; or spliced into a compiled caller, which saves compiling it twice."""
    # Numba's cache watches the function's own file only. With this name, a change to any callee is noticed too.
    function.__qualname__ += "_" + _SOURCE.hexdigest()[:8]
    dispatcher: Any = numba.njit(function, inline="always", **_OPTIONS)
    # `cache=True` sets this attribute to a FunctionCache.
    with suppress(RuntimeError):  # With no writable directory, each process compiles for itself.
        dispatcher._cache = _OptionalCache(function)  # type: ignore[no-untyped-call]
    return dispatcher


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """For what only compiled code calls."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return cast(Function, numba.njit(function, **options))


@intrinsic
def _optimise_for_size(typing_context: Any) -> Any:
    def mark(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.function.attributes.add("optsize")
        return context.get_dummy_value()

    return numba.types.none(), mark


# Called first in a function with no loop over rows. Not vectorising such loops saves a fifth of the compile time.
short_loops = cast(Callable[[], None], _optimise_for_size)


@inner
def exp(x: float) -> float:
    """eˣ = 2ᵏ·2ʳ with a whole k and a small r, for x from −700 to 700."""
    doublings, c = x * (1 / _LOG_TWO), _POWERS_OF_TWO
    k = np.rint(doublings)
    r = doublings - k
    r2 = r * r
    r4 = r2 * r2
    # Estrin's grouping: the processor works on the brackets side by side.
    low, middle = c[0] + c[1] * r + r2 * (c[2] + c[3] * r), c[4] + c[5] * r + r2 * (c[6] + c[7] * r)
    high = c[8] + c[9] * r + r2 * c[10]
    two_to_the_k = np.float64(k + _WHOLE_NUMBER_BITS).view(np.int64) << _MANTISSA_BITS
    return (low + r4 * (middle + r4 * high)) * np.int64(two_to_the_k).view(np.float64)


@inner
def log(x: float) -> float:
    """log x = k·log 2 + 2·artanh((m − 1) / (m + 1)), where x = 2ᵏ·m with m near 1, for x of 1 or more."""
    bits = np.float64(x).view(np.int64)
    k = (bits - _ROOT_HALF_BITS) >> _MANTISSA_BITS
    m = np.int64(bits - (k << _MANTISSA_BITS)).view(np.float64)
    ratio, series = (m - 1) / (m + 1), 0.0
    for coefficient in _LOG_SERIES:
        series = series * (ratio * ratio) + coefficient
    return np.int32(k) * _LOG_TWO + series * ratio
