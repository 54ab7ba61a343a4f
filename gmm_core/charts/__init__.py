"""Altair charts of mixtures, data and plain tables. The results call them from their `plot` methods.

Altair is imported on first use. Fields have fixed names, so a user's text appears only as a title or as data.
"""

from .images import animation_file, figure_file
from .player import History
from .progress import strip
from .reel import Line, Reel, class_lines, ghost_lines, true_lines
from .shading import FEW
from .style import GREY, INK, Spec, colour_of, outcome_colour
from .thumbnail import sketch
from .views import Backdrop, view_of

__all__ = [
    "FEW",
    "GREY",
    "INK",
    "Backdrop",
    "History",
    "Line",
    "Reel",
    "Spec",
    "animation_file",
    "class_lines",
    "colour_of",
    "figure_file",
    "ghost_lines",
    "outcome_colour",
    "sketch",
    "strip",
    "true_lines",
    "view_of",
]
