"""Numbers and lists as they read in a sentence."""

import math
from collections.abc import Iterable

_NUMBER_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def spelled(count: int, noun: str, plural: str = "") -> str:
    """'two groups'."""
    word = _NUMBER_WORDS[count] if count < len(_NUMBER_WORDS) else str(count)
    return f"{word} {noun if count == 1 else plural or noun + 's'}"


def counted(count: float, noun: str) -> str:
    """'1,200 values'."""
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def listed(items: Iterable[object]) -> str:
    """'a, b and c'."""
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def sentences(*parts: str) -> str:
    """Those that are not empty, one after another."""
    return " ".join(filter(None, parts))


def percent(share: float) -> str:
    """A share that is not exactly none or all never prints as 0% or 100%."""
    if 0 < share < 0.0005:
        return "under 0.1%"
    if 0.9995 < share < 1:
        return "over 99.9%"
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.01 else f"{share:.0%}"


def exactly(value: float, share: float) -> str:
    """'77% exactly 0'."""
    return f"{percent(share)} exactly {value:z,.7g}" if abs(value) < 1e7 else f"{percent(share)} exactly {value:,.15g}"


def decimals_for(scale: float, digits: int = 3) -> int:
    """The decimals that show `digits` significant digits of a quantity of this size."""
    return max(0, digits - 1 - math.floor(math.log10(scale))) if 0 < scale < math.inf else digits


def to_scale(value: float, scale: float, digits: int = 2) -> str:
    """`value` with the decimals that its spread deserves."""
    decimals = decimals_for(scale, digits)
    return f"{value:z,.{decimals}f}" if decimals < 9 and abs(value) < 1e15 else f"{value:.6g}"


def within_error(value: float, error: float) -> str:
    """Rounded at its error's first digit, before the decimal point too."""
    return to_scale(round(value, -math.floor(math.log10(error))), error, 1)


def on_an_axis(value: float, span: float) -> str:
    """With its own three significant digits, or more if that is too few to place it within `span`."""
    return to_scale(value, min(abs(value) or math.inf, span / 10), 3)


def significant(value: float, digits: int = 4) -> str:
    """With so many significant digits, as LaTeX: 156.1, 0.002500 or 1.234 \\times 10^{-7}."""
    if not value or 1e-3 <= abs(value) < 1e6:
        return to_scale(value, abs(value), digits).replace(",", "") if value else "0"
    mantissa, power = f"{value:.{digits - 1}e}".split("e")
    return rf"{mantissa} \times 10^{{{int(power)}}}"


def quoted(text: object) -> str:
    """Somebody's text inside a message, on one line and of bounded length."""
    flat = " ".join(str(text).split())
    return f"“{flat[:40]}…”" if len(flat) > 40 else f"“{flat}”"
