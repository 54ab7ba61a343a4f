"""One variable: a histogram with curves over it. Truth is solid and estimates are dashed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gmm_core.basics import Floats
from gmm_core.model.mixture import Mixture
from gmm_core.model.rows import membership
from gmm_core.words import on_an_axis, percent, sentences

from .layers import across, by_component, drawn, layered, tip, up
from .style import ACCENT, BAR_STYLE, ESTIMATE_STYLE, INK, LABEL_STYLE, SHADE, SUM_STYLE
from .views import Backdrop, long_form

if TYPE_CHECKING:
    import altair as alt


def fit_chart(
    backdrop: Backdrop, mixture: Mixture, cutoffs: Floats, band: Floats | None, members: Sequence[Sequence[int]] | None
) -> alt.LayerChart:
    """`band` is the lower and upper density at `backdrop.x`, on the scale that was fitted.

    With `members`, the groups that they make are drawn.
    """
    headroom = 1.1 if band is None else 1.25
    layers = bars(backdrop, headroom * backdrop.top(mixture))
    if members:
        curves = _groups(backdrop, mixture, members)
        key = sentences("Filled: the groups.", "Faint: their components." if len(members) < mixture.k else "")
    else:
        curves, key = _estimate(backdrop, mixture), "Dashed: the components. Dotted: their sum."
    key = sentences(key, "Upright: the cut-offs." if len(cutoffs) else "", backdrop.key)
    if backdrop.data.is_truncated:
        layers.append(_unseen(backdrop, mixture))
        key += f" Shaded: the {percent(1 - backdrop.data.seen_share(mixture))} that could not be seen."
    if band is not None:
        low, high = backdrop.per_original_unit(backdrop.x, band.T).T
        area = drawn(pd.DataFrame({"x": backdrop.x, "y": low, "y2": high})).mark_area(color=ACCENT, opacity=0.3)
        layers.append(area)
        key += " Band: 95% of bootstrap fits."
    return layered([*layers, *curves, *_cutoffs(backdrop, cutoffs)], 340, key)


def comparison_chart(backdrop: Backdrop, solid: Mixture, dashed: Mixture) -> alt.LayerChart:
    colour = by_component(solid.k).legend(None)
    reference = drawn(long_form(*backdrop.curves(solid))).mark_line(strokeWidth=1.5).encode(colour)
    total, parts = _estimate(backdrop, dashed)
    return layered([*bars(backdrop, backdrop.top(solid, dashed)), reference, total, parts.encode(colour)], 190)


def responsibility_chart(
    backdrop: Backdrop,
    mixture: Mixture,
    points: Floats | None = None,
    order: Sequence[int] = (),
    members: Sequence[Sequence[int]] | None = None,
) -> alt.LayerChart:
    """Each component's probability along the axis, with a dot at each of `points`."""

    def at(x: Floats) -> alt.Chart:
        shares = mixture.responsibilities(backdrop.data.to_fitted_scale(x))
        if members:
            pooled = long_form(x, shares @ membership(members, mixture.k).T)
            return drawn(pooled).encode(by_component(len(members), title="Group"))
        return drawn(long_form(x, shares)).encode(by_component(mixture.k, order))

    axes = (
        across("x", backdrop.data.names[0], backdrop.span, scale=backdrop.scale),
        up("y", "Responsibility", (-0.04, 1.04), tickCount=3),
    )
    layers = [at(backdrop.curves(mixture)[0]).mark_line(strokeWidth=2).encode(*axes)]
    if points is not None:
        layers.append(at(points).mark_circle(size=60, opacity=1))
    return layered(layers, 250)


def bars(backdrop: Backdrop, top: float) -> list[alt.Chart]:
    """The histogram, and the labels of any point masses and values beyond a limit."""
    import altair as alt

    histogram = (
        drawn(backdrop.table(top))
        .mark_rect(**BAR_STYLE)
        .encode(
            across("x", backdrop.data.names[0], backdrop.span, scale=backdrop.scale, tickCount=10),
            up("y", "Density of the logarithm" if backdrop.is_log else "Density", (0, top), tickCount=4, minExtent=44),
            alt.Y2Datum(0),
            alt.Opacity(**SHADE),
            tooltip=[tip("x", "from", ".5~g"), tip("x2", "to", ".5~g"), tip("count", "count", ",.0f")],
        )
    )
    if (labels := backdrop.labels()).empty:
        return [histogram]
    return [histogram, drawn(labels).mark_text(**LABEL_STYLE).encode(alt.Text("label:N"))]


def _unseen(backdrop: Backdrop, mixture: Mixture) -> alt.Chart:
    """The area under the sum, beyond the limits of what could be seen."""
    x, curves = backdrop.curves(mixture)
    lower, upper = backdrop.data.from_fitted_scale(np.array(backdrop.data.within)).clip(x[0], x[-1])
    places = np.r_[x[x < lower], lower, lower, upper, upper, x[x > upper]]
    heights = np.asarray(np.interp(places, x, curves.sum(axis=1)))
    heights[np.count_nonzero(x < lower) + np.array([1, 2])] = 0
    return drawn(pd.DataFrame({"x": places, "y": heights})).mark_area(color=INK, opacity=0.06, order=False)


def _estimate(backdrop: Backdrop, mixture: Mixture) -> list[alt.Chart]:
    """The sum, then the components."""
    x, curves = backdrop.curves(mixture)
    total = drawn(pd.DataFrame({"x": x, "y": curves.sum(axis=1)})).mark_line(**SUM_STYLE)
    parts = drawn(long_form(x, curves)).mark_line(**ESTIMATE_STYLE)
    return [total, parts.encode(by_component(mixture.k))]


def _groups(backdrop: Backdrop, mixture: Mixture, members: Sequence[Sequence[int]]) -> list[alt.Chart]:
    """Each group filled, and the components of any group that has several."""
    import altair as alt

    (x, curves), colour = backdrop.curves(mixture), by_component(len(members), title="Group")
    groups = drawn(long_form(x, curves @ membership(members, mixture.k).T))
    within = [(j, number) for number, group in enumerate(members, 1) for j in group if len(group) > 1]
    parts, numbers = np.array(within, int).reshape(-1, 2).T
    faint = drawn(long_form(x, curves[:, parts], numbers).assign(line=np.repeat(parts, len(x))))
    return [
        groups.mark_area(opacity=0.3).encode(colour, alt.Y("y:Q", stack=None)),
        groups.mark_line(strokeWidth=2.5).encode(colour),
        faint.mark_line(strokeWidth=1, opacity=0.6).encode(colour, alt.Detail("line:N")),
    ]


def _cutoffs(backdrop: Backdrop, cutoffs: Floats) -> list[alt.Chart]:
    import altair as alt

    inside = cutoffs[(cutoffs > backdrop.bars.lower.min()) & (cutoffs < backdrop.bars.upper.max())]
    labels = pd.Series([on_an_axis(cutoff, np.ptp(backdrop.span)) for cutoff in inside], dtype=str)
    # Labels take turns on three lines, so that close cut-offs stay legible.
    places = drawn(
        pd.DataFrame({"x": inside, "label": labels, "line": len(backdrop.labels()) + np.arange(len(inside)) % 3})
    )
    text = places.mark_text(color=INK, align="left", dx=4, y={"expr": "8 + 16 * datum.line"}, fontSize=12)
    return [places.mark_rule(color=INK, opacity=0.5), text.encode(alt.Text("label:N"))]
