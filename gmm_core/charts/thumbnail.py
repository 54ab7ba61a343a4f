"""A small picture of a fit, as SVG. A page shows many, and each Vega-Lite chart costs the browser a compile."""

import base64

import numpy as np

from gmm_core.basics import Floats
from gmm_core.model.mixture import Mixture

from .style import GREY, colour_of
from .views import Backdrop, Plane, thinned

WIDTH, HEIGHT = 200, 70


def sketch(view: Backdrop | Plane, mixture: Mixture, has_spreads: bool = True) -> str:
    """A data: address for an image. Without spreads, as for k-means, only the points' colours show the fit."""
    if isinstance(view, Backdrop):
        spans, bars = (view.reach, (0.0, view.top(mixture))), view.bars
        corners = (
            view.along(np.c_[bars.lower, bars.lower, bars.upper, bars.upper].ravel()),
            np.outer(view.heights(bars), [0, 1, 1, 0]).ravel(),
        )
        shapes = [f'<path d="M{_pixels(*corners, spans)}" fill="{GREY}" opacity=".35"/>']
        x, curves = view.curves(mixture)
        # Each curve where it shows, and a point beyond, so that a spike stands on the axis.
        shown = [
            np.convolve(curve > 0.003 * min(curve.max(), spans[1][1]), np.ones(3), "same") > 0 for curve in curves.T
        ]
        lines = [(view.along(x[seen]), curve[seen]) for curve, seen in zip(curves.T, shown, strict=True) if seen.any()]
    else:
        spans = (view.spans[0], view.spans[1])
        points = view.data.points[:, thinned(view.data.size - view.data.incomplete, 200)]
        likeliest, shapes = mixture.log_joint(points.T).argmax(axis=1), []
        for j in np.unique(likeliest):
            x, y = points[view.axes][:, likeliest == j]
            dots = "M" + _pixels(x, y, spans).replace(" ", "h0M") + "h0"
            shapes.append(
                f'<path d="{dots}" stroke="{colour_of(j)}" stroke-width="2.4" stroke-linecap="round" opacity=".6"/>'
            )
        outlines = view.ellipses(mixture).groupby("component") if has_spreads else ()
        lines = [(part["x"].to_numpy(), part["y"].to_numpy()) for _, part in outlines]
    shapes += [
        f'<path d="M{_pixels(*line, spans)}" fill="none" stroke="{colour_of(j)}" stroke-width="1.6"/>'
        for j, line in enumerate(lines)
    ]
    size = f'width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{"".join(shapes)}</svg>'
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _pixels(x: Floats, y: Floats, spans: tuple[tuple[float, float], tuple[float, float]]) -> str:
    across, up = (
        np.clip((values - low) / (high - low), -1, 2) for values, (low, high) in zip((x, y), spans, strict=True)
    )
    return " ".join(
        f"{a:.1f},{b:.1f}" for a, b in zip((across * WIDTH).tolist(), ((1 - up) * (HEIGHT - 1)).tolist(), strict=True)
    )
