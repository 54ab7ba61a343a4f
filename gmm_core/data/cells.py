"""One cell of text as a number, in the ways that people and spreadsheets write them."""

import math
import re
import unicodedata
from typing import NamedTuple

_NOT_AVAILABLE = ("na", "n/a", "n.a.", "n.a", "<na>", "nan", "-nan", "null", "none", "nil", "missing")
_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#spill!", "#calc!")
UNSAVED = "#NOT SAVED"  # stands for a formula whose workbook holds no value for it
MISSING = frozenset(("", "-", "--", "–", "—", ".", "?", *_NOT_AVAILABLE, *_SPREADSHEET_ERRORS, UNSAVED.lower()))
# Among labels these three are fair names for a class, such as no treatment.
MISSING_LABELS = MISSING - {"none", "nil", "-"}
PLAIN = r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
# 1,234 or 1.234: the mark may be a decimal point or may group thousands.
DOUBTFUL = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"

# In a wrongly guessed code page, £ or ° is some letter or symbol beyond ASCII, so those count as signs and units.
_SIGN = r"[$€£¥ŁĽЈ]|[^\W\d\x00-\x7f](?= ?[0-9]+[.,][0-9])"
_UNIT = r"(?:[%$a-zA-Z]|[^\x00-\x7f])(?:[/a-zA-Z]|[^\x00-\x7f]){0,7}(?:(?<=[^\W\d])[23])?"
_EXPONENT = r"[eE][+-]?[0-9]+|[dD][+-][0-9]+"  # D is Fortran's
_PARTS = re.compile(
    rf"(?P<side>[<>≤≥]=?)? ?(?P<open>\()?(?P<sign>[+-]?)(?P<currency>{_SIGN})? ?"
    rf"(?P<digits>[+-]?[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?(?:{_EXPONENT})?)"
    r"(?: ?(?:±|\+/-) ?[0-9.,]+)?"  # Its error is not its value.
    rf"(?P<minus>-)? ?(?P<unit>{_UNIT})?(?(open)\))"
)
_PLAIN, _DOUBTFUL = re.compile(PLAIN), re.compile(DOUBTFUL)
_POWER = re.compile("[0-9]⁻?[⁰¹²³⁴-⁹]")
_INFINITY = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)
_GROUPED = re.compile(r"([+-]?[1-9][0-9]{0,2}([.,' ])(?:[0-9]{2,3}\2)*[0-9]{3})(?:(?!\2)([.,])([0-9]*))?")
_LOOKALIKES = str.maketrans({"−": "-", "–": "-", "’": "'"})


class Number(NamedTuple):
    value: float  # with a doubtful mark read as a decimal point
    mark: str = ""  # the decimal mark that the cell shows or implies
    doubtful: bool = False
    side: int = 0  # −1 for "<0.5", 1 for ">80"
    unit: str = ""


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def number_in(cell: str) -> Number | None:
    if len(cell) > 60 or _POWER.search(cell):  # Normalised, 10³ would be 103.
        return None
    text = (cell if cell.isascii() else unicodedata.normalize("NFKC", cell).translate(_LOOKALIKES)).strip()
    if _INFINITY.fullmatch(text):
        return Number(-math.inf if text.startswith("-") else math.inf)
    if not (parts := _PARTS.fullmatch(text)):
        return None
    digits = parts["digits"].lower().replace("d", "e")
    if _PLAIN.fullmatch(digits):
        value, mark = float(digits.replace(",", ".")), "," if "," in digits else "." if "." in digits else ""
    elif grouped := _GROUPED.fullmatch(digits):
        whole, grouping, point, fraction = grouped.groups()
        value = float(f"{whole.replace(grouping, '')}.{fraction or 0}")
        mark = point or {",": ".", ".": ","}.get(grouping, "")
    else:
        return None
    negative = parts["sign"] == "-" or parts["open"] or parts["minus"]
    side = 0 if not parts["side"] else -1 if parts["side"][0] in "<≤" else 1
    unit = (parts["currency"] or "") + (parts["unit"] or "").lower()
    return Number(-value if negative else value, mark, bool(_DOUBTFUL.fullmatch(digits)), side, unit)


def limit_in(cell: str) -> tuple[float, float] | None:
    """The bounds of a cell such as "<0.5" or "≥ 80". None if it is anything else, or needs its column to be read."""
    number = number_in(" ".join(cell.split()))
    if not number or not number.side or not math.isfinite(number.value):
        return None
    if number.unit or (number.doubtful and number.mark == ","):
        return None
    return (-math.inf, number.value) if number.side < 0 else (number.value, math.inf)


def is_word(cell: str) -> bool:
    """Neither a number nor a sign that one is missing."""
    return not is_missing(cell) and number_in(cell) is None


def typed_number(text: str) -> float | None:
    """One number as a person types it, with a decimal point or comma, or as a fraction. None if it is anything else."""
    above, *below = map(number_in, text.split("/", 1))
    if not all(part and not (part.unit or part.side) and math.isfinite(part.value) for part in (above, *below)):
        return None
    if any(part and part.doubtful and part.mark == "," for part in (above, *below)):  # 1,500 may be either.
        return None
    divisor = below[0].value if below and below[0] else 1.0
    return above.value / divisor if above and divisor else None
