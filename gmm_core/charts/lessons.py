"""The pictures of the lessons."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gmm_core.basics import Floats
from gmm_core.model.mixture import Mixture

from .layers import across, by_component, by_name, drawn, layered, up
from .style import ACCENT, DASHED, ESTIMATE_STYLE, GREY, INK
from .views import Backdrop, long_form, padded

if TYPE_CHECKING:
    import altair as alt


def update_chart(backdrop: Backdrop, points: Floats, before: Mixture, after: Mixture) -> alt.LayerChart:
    """The components before the M step, faint, and after it."""
    old, new = (long_form(*backdrop.curves(mixture)) for mixture in (before, after))
    top, colour = 1.1 * max(old["y"].max(), new["y"].max()), by_component(after.k)
    axes = across("x", "x", backdrop.span), up("y", "Density", (-0.05 * top, top), tickCount=3)
    layers = [
        drawn(old).mark_line(strokeDash=DASHED, opacity=0.3).encode(*axes, colour),
        drawn(new).mark_line(**ESTIMATE_STYLE).encode(colour),
        drawn(pd.DataFrame({"x": points, "y": 0.0})).mark_circle(color=INK, size=50, opacity=0.8),
    ]
    return layered(layers, 240)


def bound_chart(stairs: list[tuple[pd.DataFrame, pd.Series, pd.Series]], step: int, along: str) -> alt.LayerChart:
    """Each stair is a table of value, log_likelihood and bound, then its rows where the bound touches and tops out."""
    import altair as alt

    curves, now, top = stairs[step]
    names = {"log_likelihood": "Log-likelihood", "bound": "Lower bound"}
    lines = curves.rename(columns=names | {"value": "x"}).melt("x", var_name="curve", value_name="y")
    earlier = pd.concat([one.assign(line=at) for at, (one, _, _) in enumerate(stairs)])
    earlier = earlier[earlier["line"] < step].rename(columns={"value": "x", "bound": "y"})
    corners = [(row["value"], row["bound"]) for _, *rows in stairs[: step + 1] for row in rows]
    path = drawn(pd.DataFrame([*corners, (top["value"], top["log_likelihood"])], columns=["x", "y"]).reset_index())
    rows = [
        (now["value"], now["bound"], "E step: they touch", -26),
        (top["value"], top["bound"], "M step: the top", 26),
    ]
    marks = drawn(pd.DataFrame(rows, columns=["x", "y", "text", "dy"]))
    high, start = stairs[0][0]["log_likelihood"].max(), stairs[0][1]["bound"]
    layers = [
        drawn(lines)
        .mark_line(strokeWidth=3.5)
        .encode(
            across("x", along.capitalize(), stairs[0][0]["value"].iloc[[0, -1]].tolist(), tickCount=8),
            up("y", "Log-likelihood", padded(start - 0.4 * max(high - start, 0.1), high, 0.08)),
            by_name("curve", list(names.values()), [GREY, ACCENT]),
        ),
        drawn(earlier).mark_line(color=ACCENT, strokeWidth=1.5, opacity=0.4).encode(alt.Detail("line:N")),
        path.mark_line(color=INK, strokeWidth=1.5, strokeDash=[3, 3]).encode(alt.Order("index:Q")),
        marks.mark_circle(color=INK, size=90, opacity=1),
        marks.mark_text(color=INK, dy={"expr": "datum.dy"}, fontSize=15).encode(alt.Text("text:N")),
    ]
    return layered(layers, 400)


def sd_paths_chart(solid: Floats, dashed: Floats) -> alt.LayerChart:
    """Two runs' sds, each iterations × K."""

    def paths(sds: Floats) -> alt.Chart:
        return drawn(long_form(np.arange(len(sds)), sds)).encode(
            across("x", "Iteration", scale={"type": "symlog"}, values=[0, 1, 2, 5, 10, 30, 100, 300], format="d"),
            up("y", "Sd", tickCount=3, minExtent=44),
            by_component(sds.shape[1]).legend(None),
        )

    layers = [
        paths(solid).mark_line(strokeWidth=1.5, clip=False),
        paths(dashed).mark_line(**ESTIMATE_STYLE, clip=False),
    ]
    return layered(layers, 150)
