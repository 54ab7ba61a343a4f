"""Charts that judge a fit: the criteria against K, quantiles, and counts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .layers import across, by_name, drawn, layered, tip, up
from .style import ACCENT, BAR_STYLE, GREY, INK, LOG_SCALE
from .views import padded

if TYPE_CHECKING:
    import altair as alt


def criteria_chart(criteria: pd.DataFrame) -> alt.LayerChart:
    """From the columns k, bic and aic."""
    import altair as alt

    table, most = criteria.rename(columns={"bic": "BIC", "aic": "AIC"}), int(criteria["k"].max())
    table = table[np.isfinite(table["BIC"])].melt("k", ["BIC", "AIC"], "criterion")
    table["gap"] = table["value"] - table.groupby("criterion")["value"].transform("min")
    # This scale shows a gap of 2 beside one of 2,000.
    scale, ticks = {"type": "symlog", "constant": 2, "padding": 8}, [0, 2, 10, *10 ** np.arange(2.0, 9)]
    lines = (
        drawn(table)
        .mark_line(point=True)
        .encode(
            across("k", "Number of components", (0.8, most + 0.2), values=list(range(1, most + 1)), format="d"),
            up("gap", "Above the best", scale=scale, values=ticks, format=",.0f", grid=True),
            by_name("criterion", ["BIC", "AIC"], [ACCENT, GREY]),
            tooltip=[alt.Tooltip("k:Q"), alt.Tooltip("criterion:N"), tip("value", "value", ",.1f")],
        )
    )
    return layered([lines], 260, "Each criterion less its own best. Lower is better.")


def quantile_chart(pairs: pd.DataFrame, name: str, is_log: bool) -> alt.LayerChart:
    """From the columns fitted and observed."""
    import altair as alt

    ends, scale = (pairs.to_numpy().min(), pairs.to_numpy().max()), LOG_SCALE if is_log else None
    span = np.exp(padded(*np.log(ends))).tolist() if is_log else padded(*ends)
    points = drawn(pairs).mark_circle(color=INK, size=20, opacity=0.7)
    diagonal = drawn(pd.DataFrame({"at": span})).mark_line(color=GREY, strokeWidth=1)
    layers = [
        points.encode(across("fitted", "Fitted quantile", span, scale=scale), up("observed", name, span, scale=scale)),
        diagonal.encode(alt.X("at:Q"), alt.Y("at:Q")),
    ]
    return layered(layers, 280, "Q-Q plot: the points of a good fit follow the line.")


def counts_chart(counts: pd.DataFrame, name: str, is_log: bool) -> alt.LayerChart:
    """From the columns lower, upper, observed and expected."""
    import altair as alt

    classes = drawn(counts).encode(across("lower", name, scale=LOG_SCALE if is_log else None), alt.X2("upper:Q"))
    top = 1.05 * counts[["observed", "expected"]].to_numpy().max()
    layers = [
        classes.mark_rect(**BAR_STYLE).encode(up("observed", "Count", (0, top)), alt.Y2Datum(0)),
        classes.mark_rule(color=INK, strokeWidth=2, strokeDash=[3, 1]).encode(alt.Y("expected:Q")),
    ]
    return layered(layers, 280, "Bars: observed. Dashes: expected. Sparse classes are merged.")
