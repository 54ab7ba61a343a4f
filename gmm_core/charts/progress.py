"""Still pictures of a run, for handouts: one iteration, how it converged, and the paths of its parameters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gmm_core.basics import Floats
from gmm_core.model.mixture import Mixture

from .density import bars
from .layers import across, by_component, drawn, layered, up
from .plane import dots, outlines
from .shading import bar_makers, drawn_points, tints
from .style import ACCENT, DASHED, INK, LOG_SCALE, SUM_STYLE
from .views import Backdrop, Plane, long_form

if TYPE_CHECKING:
    import altair as alt

_LEAST_GAIN = 1e-13  # Below this a gain is rounding error.


def step_chart(
    view: Backdrop | Plane, curves: Mixture, colours: Mixture | None, end: Mixture, order: tuple[int, ...], title: str
) -> alt.LayerChart:
    """The `curves` over the data, which have the responsibilities of `colours`. The axes suit `end` too."""
    import altair as alt

    colour = by_component(curves.k, order)
    if isinstance(view, Plane):
        points = drawn_points(view.data)
        layers = [dots(view, view.table(points))]
        if colours:
            table = view.table(points).assign(tint=tints(colours.responsibilities(points.T), order))
            layers = [dots(view, table).encode(alt.Fill("tint:N", scale=None))]
        layers.append(outlines(view.ellipses(curves), strokeWidth=3).encode(colour))
        key = "Ellipses: the components, at two sds. Points: their likeliest component, greyer when unsure."
    else:
        layers, (x, heights) = bars(view, view.top(end)), view.curves(curves)
        if colours:
            layers.append(drawn(_split_bars(view, colours)).mark_rect(opacity=0.5).encode(colour))
        layers.append(drawn(pd.DataFrame({"x": x, "y": heights.sum(axis=1)})).mark_line(**SUM_STYLE))
        layers.append(drawn(long_form(x, heights)).mark_line(strokeWidth=3).encode(colour))
        key = "Curves: the components. Dotted: their sum. Bars: split by responsibility."
    caption = drawn(pd.DataFrame({"text": [title]})).mark_text(
        color=INK, align="right", x="width", y=-8, fontSize=14, clip=False
    )
    return layered([*layers, caption.encode(alt.Text("text:N"))], 340, key)


def _split_bars(view: Backdrop, mixture: Mixture) -> pd.DataFrame:
    places, makers = bar_makers(view)
    table = view.table(1.0)[: len(makers)]
    parts = makers @ mixture.responsibilities(places.T) * table[["y"]].to_numpy()
    return long_form(table["x"].to_numpy(), parts.cumsum(axis=1)).assign(
        x2=np.tile(table["x2"], mixture.k), y2=(parts.cumsum(axis=1) - parts).T.ravel()
    )


def strip(charts: Sequence[alt.LayerChart]) -> alt.ConcatChart:
    """Side by side and smaller, four to a row, above the first one's key."""
    import altair as alt

    small = [chart.properties(width=330, height=230) for chart in charts]
    for chart in small:
        chart.title = alt.Undefined
    return alt.concat(*small, columns=4, title=charts[0].title)


def convergence_chart(changes: Floats, name: str, tol: float, now: int | None) -> alt.LayerChart:
    """`changes` are what the stopping rule watches, from iteration 1."""
    import altair as alt

    table = pd.DataFrame({"x": np.arange(1, len(changes) + 1), "y": np.maximum(changes, _LEAST_GAIN)})
    ends = [*table["y"], *([tol] if tol else [])] or [1.0]
    axes = (
        across("x", "Iteration", (0, max(len(changes), 1)), tickMinStep=1, format="d"),
        up("y", name, (min(ends) / 3, 3 * max(ends)), scale=LOG_SCALE, format="~e", tickCount=8),
    )
    limit = drawn(pd.DataFrame({"y": [tol], "text": [f"tolerance {tol:g}"]})[: int(tol > 0)])
    layers = [
        drawn(table).mark_line(color=ACCENT, strokeWidth=3).encode(*axes),
        limit.mark_rule(color=INK, strokeDash=DASHED),
        limit.mark_text(color=INK, align="left", x=6, dy=-9, fontSize=13).encode(alt.Text("text:N")),
        drawn(table[table["x"] == now]).mark_circle(color=INK, size=110, opacity=1, clip=False),
    ]
    return layered(layers, 420, "A straight line is a steady rate: each iteration gains the same fraction of the last.")


def path_chart(path: Floats, name: str, order: Sequence[int]) -> alt.LayerChart:
    """One parameter of every component, iterations × K."""
    lines = drawn(long_form(np.arange(len(path)), path)).mark_line(strokeWidth=2.5, clip=False)
    axes = across("x", "Iteration", (0, max(len(path) - 1, 1)), tickMinStep=1, format="d"), up("y", name, tickCount=4)
    return layered([lines.encode(*axes, by_component(path.shape[1], order))], 260)
