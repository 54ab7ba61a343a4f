"""Several variables, on a chosen pair of axes: points, and an ellipse for each component."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gmm_core.model.mixture import Mixture, normalised
from gmm_core.model.rows import log_joints, membership
from gmm_core.words import sentences

from .layers import across, by_component, drawn, layered, up
from .style import ESTIMATE_STYLE, GREY
from .views import MAX_POINTS, Plane, thinned

if TYPE_CHECKING:
    import altair as alt


def plane_fit_chart(plane: Plane, mixture: Mixture, members: Sequence[Sequence[int]] | None) -> alt.LayerChart:
    """With `members`, the groups that they make are drawn."""
    import altair as alt

    sets, unit = members or [[j] for j in range(mixture.k)], "group" if members else "component"
    points, colour = plane.data.points[:, thinned(plane.data.size)], by_component(len(sets), title=unit.capitalize())
    shares = normalised(log_joints(mixture, points))
    table = plane.table(points).assign(component=(shares @ membership(sets, mixture.k).T).argmax(axis=1) + 1)
    means, covariances = zip(*(mixture.part(one).moments() for one in sets), strict=True)
    whole = plane.ellipses(Mixture(np.ones(len(sets)), means, covariances=covariances))
    style = {"strokeWidth": 2.5} if members else ESTIMATE_STYLE
    layers = [dots(plane, table).encode(colour), outlines(whole, **style).encode(colour)]
    key = f"Each ellipse lies two sds from its {unit}'s mean."
    if numbers := {j + 1: number for number, one in enumerate(sets, 1) for j in one if len(one) > 1}:
        parts = plane.ellipses(mixture).rename(columns={"component": "line"})
        parts = parts.assign(component=parts["line"].map(numbers)).dropna().astype({"component": int})
        layers.append(outlines(parts, strokeWidth=1, opacity=0.5).encode(colour, alt.Detail("line:N")))
        key += " Faint: its components."
    return layered(layers, 380, sentences(key, thinning_key(plane)))


def dots(plane: Plane, points: pd.DataFrame) -> alt.Chart:
    axes = across("x", plane.names[0], plane.spans[0]), up("y", plane.names[1], plane.spans[1])
    return drawn(points.dropna(subset=["x", "y"])).mark_circle(color=GREY, size=24, opacity=0.6).encode(*axes)


def outlines(ellipses: pd.DataFrame, **line: Any) -> alt.Chart:
    import altair as alt

    return drawn(ellipses).mark_line(**line).encode(alt.Order("turn:Q"))


def thinning_key(plane: Plane) -> str:
    return f"About {MAX_POINTS:,} of the points are drawn; all are fitted." if plane.data.size > MAX_POINTS else ""
