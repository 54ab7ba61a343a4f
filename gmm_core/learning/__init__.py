"""Teaching EM: one iteration by hand, why it climbs, its rivals, common mistakes, and a checker for people's code."""

from .by_hand import ALONG, Bound, Staircase, WorkedStep, lower_bound, staircase
from .mistakes import MISTAKES, Comparison, compare
from .rivals import Rival, gradient_ascent, k_means
from .textbook import LANGUAGES, textbook_code

__all__ = [
    "ALONG",
    "LANGUAGES",
    "MISTAKES",
    "Bound",
    "Comparison",
    "Rival",
    "Staircase",
    "WorkedStep",
    "compare",
    "gradient_ascent",
    "k_means",
    "lower_bound",
    "staircase",
    "textbook_code",
]
