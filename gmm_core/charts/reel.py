"""A run as plain data for a player that only draws: each iteration's curves, and the data's colours under them.

Positions are shares of the axes, so that single precision is enough whatever the units.
"""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gmm_core.basics import Floats, Ints
from gmm_core.data.values import Values
from gmm_core.model.mixture import Mixture

from .data import class_densities
from .player import History, frames_of, truth_lines
from .shading import bar_makers, drawn_points, leads
from .style import GREY, Spec, colour_of
from .views import RADIUS, Backdrop, Plane, long_form

_COLOURINGS = 80  # iterations that get colours of their own. Those between, late in a long run, differ too little.
_LEVELS = 15  # of a point's lead, which shares a byte with its component
_LIKE_UNITS = 3.0  # Axes whose spans differ by less than this are taken to be in the same units.
_PROBES = 400


class Line(NamedTuple):
    """A curve that stands still behind the run."""

    kind: str  # "truth", "class" or "ghost"
    colour: str
    x: Floats
    y: Floats


@dataclass(frozen=True, eq=False)
class Reel:
    history: History
    view: Backdrop | Plane
    order: Sequence[int]  # each component's place in the palette
    title: str = ""
    score: str = "log-likelihood"  # what the history's figures are
    has_spreads: bool = True  # False for k-means, which has only centres
    lines: Sequence[Line] = ()
    top: float | None = None  # of the density's axis, if it is not to suit the run's end
    labels: Ints | None = None  # each point's class, if those colour the data and responsibilities do not

    @cached_property
    def spans(self) -> Floats:
        """2 × 2: the ends of the axis across, then of the one up."""
        if isinstance(self.view, Plane):
            return np.array(self.view.spans)
        return np.array([self.view.span, (0, self.top or self.view.top(self.history.at(-1)))])

    def spec(self) -> Spec:
        view, (low, high) = self.view, self.spans.T
        names = view.names if isinstance(view, Plane) else [view.data.names[0], "Density"]
        ratio = (high - low)[0] / (high - low)[1]
        return {
            "title": self.title,
            "score": self.score,
            "scores": self.history.log_likelihoods.tolist(),
            "colours": list(map(colour_of, self.order)),
            "isPlane": isinstance(view, Plane),
            "hasSpreads": self.has_spreads,
            "isRound": isinstance(view, Plane) and bool(1 / _LIKE_UNITS < ratio < _LIKE_UNITS),
            "radius": RADIUS,
            "axes": [{"name": name, "span": span} for name, span in zip(names, self.spans.tolist(), strict=True)],
            "shapes": _packed(self._shapes()),
            "lines": [
                {"kind": one.kind, "colour": one.colour, "xy": _packed(self._placed(one.x, one.y))}
                for one in self.lines
            ],
            "probes": _packed(self._probes()),
            **self._ground(),
            **self._colourings(),
        }

    def place(self, across: float, up: float) -> Floats:
        """A position in the picture, in the data's units: one number, or two in a plane."""
        where = self.spans[:, 0] + np.array([across, up]) * np.ptp(self.spans, axis=1)
        return where[: 2 if isinstance(self.view, Plane) else 1]

    def moved(self, iteration: int, component: int, centre: Sequence[float], spread: Sequence[float]) -> Mixture:
        """That iteration's mixture, less its correlations, with one component at this place and of these sds."""
        mixture = self.history.at(iteration)
        axes = self.view.axes if isinstance(self.view, Plane) else [0]
        means, sds = (part.reshape(mixture.k, -1).copy() for part in (mixture.means, mixture.sds))
        means[component, axes] = self.place(*centre)
        sds[component, axes] = (np.array(spread) * np.ptp(self.spans, axis=1))[: len(axes)]
        return Mixture(mixture.weights, means, sds)

    def _placed(self, x: Floats, y: Floats) -> Floats:
        return (np.stack(np.broadcast_arrays(x, y), axis=-1) - self.spans[:, 0]) / np.ptp(self.spans, axis=1)

    def _shapes(self) -> Floats:
        """Iterations × K × (weight, x, y, and the Cholesky factor a, b, c). A bell's y is its area; b and c are 0."""
        (weights, means, covariances, _), view = self.history, self.view
        width, height = np.ptp(self.spans, axis=1)
        if isinstance(view, Plane):
            centres = self._placed(means[..., view.axes[0]], means[..., view.axes[1]])
            factors = np.moveaxis(view.factors(covariances), 0, -1) / [width, height, height]
        else:
            steps = range(len(weights)) if view.data.is_truncated and self.has_spreads else ()
            seen = np.array([view.data.seen_share(self.history.at(step)) for step in steps] or [1.0])[:, None]
            centres = self._placed(means[..., 0], weights / seen / width)
            factors = np.sqrt(covariances[..., 0]) * [1 / width, 0, 0]
        return np.concatenate([weights[..., None], centres, factors], axis=-1)

    def _ground(self) -> Spec:
        view, points = self.view, drawn_points(self.view.data)
        if isinstance(view, Plane):
            return {"bars": "", "notes": [], "points": _packed(self._placed(*points[view.axes]))}
        bars, notes = view.table(self.spans[1, 1]), view.labels()
        corners = self._placed(bars["x"], bars["y"]), self._placed(bars["x2"], bars["y"])[:, :1]
        return {
            "bars": _packed(np.c_[corners[0], corners[1], bars["shade"]]),
            "notes": [
                [x, text]
                for x, text in zip(self._placed(notes["x"], notes["x"])[:, 0].tolist(), notes["label"], strict=True)
            ],
            "points": _packed(self._placed(points[0], 0 * points[0])),
        }

    def _colourings(self) -> Spec:
        """For some iterations: each bar's split, in 255ths, and each point's component and lead."""
        steps = frames_of(len(self.history.weights) - 1, _COLOURINGS)
        points, (places, makers) = drawn_points(self.view.data), bar_makers(self.view)
        splits, marks = [], []
        for step in steps:
            shares_at = self._shares(step)
            splits.append(np.rint(255 * makers @ shares_at(places)))
            likeliest, lead = leads(shares_at(points))
            marks.append((_LEVELS + 1) * likeliest + np.rint(_LEVELS * lead))
        return {"coloured": steps.tolist(), "splits": _packed(splits, np.uint8), "marks": _packed(marks, np.uint8)}

    def _shares(self, step: int) -> Callable[[Floats], Floats]:
        mixture, labels = self.history.at(step), self.labels
        if labels is not None:
            return lambda places: np.eye(mixture.k)[labels]
        return lambda places: (
            np.nan_to_num(mixture.responsibilities(places.T)) if places.size else np.empty((0, mixture.k))
        )

    def _probes(self) -> Floats:
        """x, y and a count: a stand-in for the data, by which the log-likelihood can follow a drag."""
        view, data = self.view, self.view.data
        if data.d > 2 or data.is_truncated or not self.has_spreads:
            return np.empty(0)
        if isinstance(view, Plane):
            points = drawn_points(data)[view.axes]
            return np.c_[self._placed(*points), np.full(points.shape[1], data.n / points.shape[1])]
        places, counts = data.locations[0], data.amounts
        if len(places) > _PROBES:
            counts, edges = np.histogram(places, _PROBES, weights=data.counts)
            places = (edges[1:] + edges[:-1]) / 2
        return np.c_[self._placed(places, 0 * places), counts]


def _packed(numbers: Any, kind: type = np.float32) -> str:
    with np.errstate(over="ignore"):
        return base64.b64encode(np.asarray(numbers).astype(kind).tobytes()).decode()


def true_lines(truth: Mixture, estimate: Mixture, order: Sequence[int], view: Backdrop | Plane) -> list[Line]:
    """Each true component, in the colour of the estimate that matches it."""
    return [
        _line("truth", colour_of(order[part["component"].iloc[0] - 1]) if part["matched"].iloc[0] else GREY, part)
        for _, part in truth_lines(truth, estimate, view).groupby("line")
    ]


def ghost_lines(mixture: Mixture, view: Backdrop | Plane) -> list[Line]:
    curves = long_form(*view.curves(mixture)) if isinstance(view, Backdrop) else view.ellipses(mixture)
    return [_line("ghost", GREY, part) for _, part in curves.groupby("component")]


def class_lines(values: Values, labels: pd.Categorical, view: Backdrop) -> list[Line]:
    """A density estimate of each true class."""
    shown = view.data.includes(values)
    curves = class_densities(view, values.take(shown), labels[shown])
    return [_line("class", "", part) for _, part in curves.groupby("component")]


def _line(kind: str, colour: str, part: pd.DataFrame) -> Line:
    return Line(kind, colour, part["x"].to_numpy(), part["y"].to_numpy())
