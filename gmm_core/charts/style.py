"""The colours, lines, axes and legends that every chart shares, in Vega-Lite's terms."""

import re
from collections.abc import Sequence
from typing import Any

Spec = dict[str, Any]

# Okabe and Ito's colour-blind-safe colours, then Paul Tol's; all show on light and dark.
PALETTE = (
    "#2B8CD0", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9",
    "#999933", "#AA4499", "#44AA99", "#8877DD", "#CC6677", "#A6761D",
)  # fmt: skip
GREY = "#8C929C"
ACCENT = "#1B9E8A"
INK = "#22242A"  # For a white ground. A page puts its own text colour in its place.

# Unlike the components' colours, so that an optimum is not taken for a component.
OUTCOME_COLOURS = {
    "optimum 1": ACCENT,
    "optimum 2": "#7B5CC4",
    "optimum 3": "#E7298A",
    "optimum 4": "#B8A000",
    "optimum 5": "#3B5BDB",
    "optimum 6": "#A0522D",
    "another optimum": "#D9A5C4",
    "stalled": "#B9BEC7",
    "emptied": "#5F6670",
    "collapsed": "#B3261E",
}

WIDTH = 640
LOG_SCALE: Spec = {"type": "log"}
DASHED = [6, 4]
BAR_STYLE: Spec = {"color": GREY, "opacity": 0.35}
SHADE: Spec = {"field": "shade", "type": "quantitative", "scale": None}
LABEL_STYLE: Spec = {
    "color": INK,
    "fontSize": 13,
    "fontWeight": "bold",
    "align": {"expr": "datum.is_right ? 'right' : 'left'"},
    "dx": {"expr": "datum.is_right ? -5 : 5"},
    "y": {"expr": "8 + 16 * datum.line"},
}
ESTIMATE_STYLE: Spec = {"strokeWidth": 2.5, "strokeDash": DASHED}
SUM_STYLE: Spec = {"color": INK, "strokeWidth": 1.2, "strokeDash": [2, 2]}
LEGEND: Spec = {"orient": "top", "titleOrient": "left", "symbolOpacity": 1, "offset": 6, "columnPadding": 14}
# Without aria, Vega-Lite builds no expression out of an axis title, which is a user's text.
EVERY_MARK: Spec = {"clip": True, "aria": False}
# Vega compiles a title into an expression, and its parser takes these strings for identifiers: its one keyword, and
# the members of every JavaScript object. Data and scale domains are not parsed.
_RESERVED_TITLE = re.compile(
    r"if|constructor|toString|toLocaleString|valueOf|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|__\w+__"
)


def colour_of(index: int) -> str:
    """The colour of a component, counted from 0."""
    return PALETTE[index % len(PALETTE)]


def outcome_colour(outcome: str) -> str:
    """The colour of a run's outcome, such as "optimum 2". Optima past the sixth share one."""
    return OUTCOME_COLOURS.get(outcome, OUTCOME_COLOURS["another optimum"])


def quantity(
    field: str, title: str, domain: Sequence[float] | None = None, scale: Spec | None = None, **axis: Any
) -> Spec:
    """A number on an axis of its own."""
    scale = {"nice": False, **(scale or {"zero": False})}
    if domain is not None:
        scale["domain"] = list(map(float, domain))
    if scale.get("type") == "log":
        axis = {"format": ",~r", "labelOverlap": "greedy", "labelSeparation": 8, **axis}
    if _RESERVED_TITLE.fullmatch(title):
        title += " "  # Vega trims the text that it draws.
    return {"field": field, "type": "quantitative", "title": title, "scale": scale, "axis": {"grid": False, **axis}}


def category(field: str, names: Sequence[Any], colours: Sequence[str], title: str | None, columns: int) -> Spec:
    """Names, each with its colour, and a legend of so many columns."""
    return {
        "field": field,
        "type": "nominal",
        "scale": {"domain": list(names), "range": list(colours)},
        "legend": LEGEND | {"title": title, "columns": columns},
    }


def components(k: int, order: Sequence[int] = (), title: str = "Component") -> Spec:
    """`order` is each one's place in the palette."""
    return category("component", range(1, k + 1), list(map(colour_of, order)) or PALETTE, title, 6)


def key_beneath(key: str) -> Spec:
    """What the marks mean, as a chart's title."""
    return {"text": key, "orient": "bottom", "anchor": "start", "fontSize": 11, "fontWeight": "normal"}
