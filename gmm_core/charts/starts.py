"""The study of starts: every run's path, and the basin map."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from gmm_core.words import percent

from .layers import across, by_name, drawn, layered, tip, up
from .style import ACCENT, INK, LEGEND, OUTCOME_COLOURS
from .views import padded

if TYPE_CHECKING:
    import altair as alt


def paths_chart(paths: pd.DataFrame, span: tuple[float, float], key: str) -> alt.LayerChart:
    """From the columns run, iteration, log_likelihood and outcome."""
    import altair as alt

    table, colour = _by_outcome(paths)
    lines = (
        drawn(table.drop(columns="outcome"))
        .mark_line(strokeWidth=1.2, opacity=0.5)
        .encode(
            across("iteration", "Iteration", scale={"type": "log"}, values=[1, 3, 10, 30, 100, 300, 1000]),
            up("log_likelihood", "Log-likelihood", padded(*span, 0.08)),
            colour,
            alt.Detail("run:N"),
        )
    )
    return layered([lines], 370, key)


def strategies_chart(table: pd.DataFrame) -> alt.LayerChart:
    """From the columns strategy, share, low, high and cost, best first."""
    import altair as alt

    words = [
        f"{percent(share)}{', in ' if cost else ''}{cost}"
        for share, cost in zip(table["share"], table["cost"], strict=True)
    ]
    rows = drawn(table[["strategy", "share", "low", "high"]].assign(words=words, end=1.02))
    each = alt.Y(
        "strategy:N", title=None, sort=None, scale={}, axis={"labelFontSize": 14, "labelLimit": 300, "ticks": False}
    )
    shares = across(
        "share", "Starts that lead to the best optimum", (0, 1.45), format="%", values=[0, 0.25, 0.5, 0.75, 1]
    )
    layers = [
        rows.mark_bar(color=ACCENT, opacity=0.8, height=18).encode(shares, each),
        rows.mark_rule(color=INK).encode(alt.X("low:Q"), alt.X2("high:Q"), each),
        rows.mark_text(color=INK, align="left", fontSize=14).encode(alt.X("end:Q"), alt.Text("words:N"), each),
    ]
    return layered(layers, 70 + 32 * len(table), "Lines: 95% intervals.")


def basin_chart(cells: pd.DataFrame, axes: tuple[str, str], key: str) -> alt.LayerChart:
    """From the columns x, x2, y, y2 and outcome. With a column of iterations, those are the colours."""
    import altair as alt

    table, colour = _by_outcome(cells.rename_axis("cell").reset_index())
    tips = [alt.Tooltip("kind:N", title="leads to")]
    if "iterations" in cells:
        scale = {"scheme": "viridis", "type": "symlog"}
        colour = alt.Color("iterations:Q", scale=scale, legend=LEGEND | {"title": "Iterations"})
        tips.append(tip("iterations", "iterations", ",d"))
    # Each cell's edge has its own colour, or hairlines would show between them.
    edge = alt.Stroke(colour.shorthand, field=colour["field"], type=colour["type"], scale=colour["scale"], legend=None)
    grid = (
        drawn(table.drop(columns=["outcome", "log_likelihood"], errors="ignore"))
        .mark_rect(strokeWidth=0.7)
        .encode(
            across("x", f"Starting {axes[0]}", (cells["x"].min(), cells["x2"].max())),
            up("y", f"Starting {axes[1]}", (cells["y"].min(), cells["y2"].max())),
            colour,
            edge,
            tooltip=tips,
        )
    )
    return layered([grid], 420, key)


def _by_outcome(table: pd.DataFrame) -> tuple[pd.DataFrame, alt.Color]:
    kinds = table["outcome"].where(table["outcome"].isin(OUTCOME_COLOURS), "another optimum")
    present = {name: colour for name, colour in OUTCOME_COLOURS.items() if (kinds == name).any()}
    return table.assign(kind=kinds), by_name("kind", list(present), list(present.values()))
