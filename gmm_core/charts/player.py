"""EM playing in the browser. Only parameters are sent; the chart draws each frame's curves from them.

This is plain Vega-Lite, with DataFrames under "datasets": Play lies outside the schema that Altair checks.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from gmm_core.basics import Floats, Ints
from gmm_core.model.matching import match
from gmm_core.model.mixture import Mixture
from gmm_core.words import sentences

from .layers import drawn, layered
from .style import (
    BAR_STYLE,
    ESTIMATE_STYLE,
    EVERY_MARK,
    GREY,
    INK,
    LABEL_STYLE,
    SHADE,
    SUM_STYLE,
    Spec,
    colour_of,
    components,
    key_beneath,
    quantity,
)
from .views import RADIUS, Backdrop, Plane, long_form, thinned

if TYPE_CHECKING:
    import altair as alt

MAX_FRAMES = 200
_NOW = {"filter": "datum.iteration <= iteration && iteration < datum.until"}
_PANEL_HEIGHT = 48
_XY = {name: {"field": name, "type": "quantitative"} for name in "xy"}
_OUTLINE = _XY | {"order": {"field": "turn", "type": "quantitative"}}


class History(NamedTuple):
    """A run in the data's units, with a row for each iteration."""

    weights: Floats  # … × K
    means: Floats  # … × K × d
    covariances: Floats  # … × K × d × d
    log_likelihoods: Floats

    def at(self, iteration: int) -> Mixture:
        return Mixture(self.weights[iteration], self.means[iteration], covariances=self.covariances[iteration])


def frames_of(iterations: int, most: int) -> Ints:
    """Every iteration of a short run; of a long one, ever fewer as it slows down."""
    if iterations < most:
        return np.arange(iterations + 1)
    return np.unique(np.r_[: most // 4, np.geomspace(most // 4, iterations, most - most // 4).round().astype(int)])


def player(
    run: History, view: Backdrop | Plane, truth: Mixture | None, order: Sequence[int], paths: bool = True
) -> Spec:
    """The fit at the slider's iteration, above the paths of the log-likelihood and the parameters."""
    last, end = len(run.log_likelihoods) - 1, run.at(-1)
    shown = frames_of(last, MAX_FRAMES if isinstance(view, Backdrop) else MAX_FRAMES // 2)
    when = {"iteration": shown, "until": np.r_[shown[1:], shown[-1] + 1]}
    datasets = {
        "frames": _frames(run, view, when),
        "likelihoods": pd.DataFrame(when | {"value": run.log_likelihoods[shown]}),
    }
    colour, slider = components(end.k, order), {"input": "range", "min": 0, "max": last, "step": 1, "name": "Iteration"}
    params: list[Spec] = [{"name": "iteration", "value": last, "bind": slider}]
    if isinstance(view, Backdrop):
        top = view.top(end, truth) if truth else view.top(end)
        layers, height = _bells(view, colour, top), 230
        datasets["bars"], key = view.table(top), sentences("Dashed: the estimate. Dotted: its sum.", view.key)
        if not (labels := view.labels()).empty:
            datasets["labels"] = labels.assign(line=labels["line"] + 1)  # under the caption
            layers.append(_layer("labels", "text", {"x": _XY["x"], "text": {"field": "label"}}, **LABEL_STYLE))
    else:
        layers, height = _ellipses(view, colour), 300
        datasets["points"] = _painted_points(run, view, shown, order)
        key = "Dashed: the estimate. The paths are of the variable across."
        frame_at = np.searchsorted(shown, np.arange(last + 1), side="right") - 1
        params += [{"name": "frame_at", "value": frame_at.tolist()}, {"name": "frame", "expr": "frame_at[iteration]"}]
    if truth:
        datasets["truth"], key = truth_lines(truth, end, view), sentences(key, "Solid: the truth.")
        matched = {"condition": {"test": "!datum.matched", "value": GREY}, **colour}
        encoding = (_XY if isinstance(view, Backdrop) else _OUTLINE) | {"color": matched, "detail": {"field": "line"}}
        layers.insert(1, _layer("truth", "line", encoding, strokeWidth=1.5))
    layers.append(_caption())
    whole = {"params": params, "datasets": datasets}
    if not paths:
        return whole | {"layer": layers, "height": 300}
    titles = {"value": "Log-lik.", "weight": "Weight", "mean": "Mean", "sd": "Sd"}
    panels = [{"layer": layers, "height": height}, *(_path(*pair, last, colour) for pair in titles.items())]
    return whole | {
        "vconcat": panels,
        "spacing": 10,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "title": key_beneath(key),
    }


def with_play(spec: Spec, autoplay: bool) -> Spec:
    """The player with a Play box, which pauses at the end for a moment, loops, and speeds up through a long crawl."""
    iteration, *others = spec["params"]
    last = iteration["value"]
    # An `on` handler is Vega's, outside Vega-Lite's schema, but is passed through; a browser test guards it.
    tick = {"type": "timer", "throttle": 33 if last > 60 else 140}
    advance = (
        f"iteration < {last} ? min(iteration + max(1, floor(iteration / 60)), {last}) : now() - moved > 1500 ? 0 "
        ": iteration"
    )
    controls = [
        {"name": "play", "value": autoplay, "bind": {"input": "checkbox", "name": "Play"}},
        iteration
        | {"value": 0 if autoplay else last, "on": [{"events": tick, "update": f"play ? ({advance}) : iteration"}]},
        {
            "name": "moved",
            "value": 0,
            "on": [{"events": "timer{100}", "update": f"play && iteration < {last} ? now() : moved"}],
        },
    ]
    return spec | {"params": [*controls, *others]}


def as_altair(spec: Spec) -> alt.VConcatChart:
    import altair as alt

    def part(layer: Spec) -> alt.Chart:
        chart = drawn(spec["datasets"][layer["data"]["name"]])
        chart.mark, chart.transform = dict(layer["mark"]), layer["transform"]
        chart.encoding = alt.FacetedEncoding(**layer["encoding"])
        return chart

    panels = [layered(list(map(part, panel["layer"])), panel["height"]) for panel in spec["vconcat"]]
    params = [alt.VariableParameter(**param) for param in spec["params"]]
    return alt.vconcat(*panels, spacing=spec["spacing"], title=spec["title"], params=params)


def _layer(data: str, mark: str, encoding: Spec, transform: Sequence[Spec] = (), **style: Any) -> Spec:
    return {
        "data": {"name": data},
        "transform": list(transform),
        "mark": {"type": mark, **EVERY_MARK, **style},
        "encoding": encoding,
    }


def _frames(run: History, view: Backdrop | Plane, when: dict[str, Ints]) -> pd.DataFrame:
    """A row for each frame and component."""
    weights, means, covariances = (part[when["iteration"]] for part in run[:3])
    columns = {name: values[:, None] for name, values in when.items()} | {
        "component": np.arange(1, weights.shape[1] + 1)
    }
    if isinstance(view, Backdrop):
        shapes = {"mean": means[..., 0], "sd": np.sqrt(covariances[..., 0, 0])}
        if view.data.is_truncated:
            shapes["seen"] = np.array([[view.data.seen_share(run.at(iteration))] for iteration in when["iteration"]])
    else:
        shapes = dict(zip(("sd", "lean", "rise"), view.factors(covariances), strict=True))
        shapes |= {"mean": means[..., view.axes[0]], "mean2": means[..., view.axes[1]]}
    named = (*columns.items(), *shapes.items(), ("weight", weights))
    return pd.DataFrame({name: np.broadcast_to(values, weights.shape).ravel() for name, values in named})


def truth_lines(truth: Mixture, estimate: Mixture, view: Backdrop | Plane) -> pd.DataFrame:
    """Each true component takes the number, and so the colour, of the estimate matched to it."""
    ours, theirs = match(estimate, truth)
    numbers = np.zeros(truth.k, int)
    numbers[theirs] = ours + 1
    lines = long_form(*view.curves(truth)) if isinstance(view, Backdrop) else view.ellipses(truth)
    matched = numbers[lines["component"] - 1]
    return lines.assign(line=lines["component"], component=np.maximum(matched, 1), matched=matched > 0)


def _caption() -> Spec:
    text = _calculate("text", "'Iteration ' + datum.iteration + ' · log-likelihood ' + format(datum.value, ',.3f')")
    style = {"color": INK, "align": "right", "x": "width", "y": 8, "fontSize": 13}
    return _layer("likelihoods", "text", {"text": {"field": "text"}}, [_NOW, text], **style)


def _calculate(field: str, expression: str) -> Spec:
    return {"calculate": expression, "as": field}


def _spread_over(steps: int) -> list[Spec]:
    """The present frame's rows, each repeated with t from 0 to 1."""
    return [_NOW, _calculate("t", f"sequence(0, {1 + 0.5 / steps}, {1 / steps})"), {"flatten": ["t"]}]


def _bells(backdrop: Backdrop, colour: Spec, top: float) -> list[Spec]:
    low, high = map(float, backdrop.span)
    # Capped, because a browser stalls on dashes along a line that is a billion pixels long.
    area = "datum.weight / datum.seen" if backdrop.data.is_truncated else "datum.weight"
    density = _calculate("y", f"min({area} * densityNormal(datum.x, datum.mean, datum.sd), {3 * top})")
    summed = {"aggregate": [{"op": "sum", "field": "y", "as": "y"}], "groupby": ["x"]}
    total = [*_spread_over(128), _calculate("x", f"{low} + datum.t * {high - low}"), density, summed]
    own = [
        *_spread_over(48),
        _calculate("x", f"clamp(datum.mean + (8 * datum.t - 4) * datum.sd, {low}, {high})"),
        density,
    ]
    own.append(_calculate("y", "datum.t < 0.01 || datum.t > 0.99 ? 0 : datum.y"))  # A spike too stands on the axis.
    bars = {
        "x": quantity("x", backdrop.data.names[0], backdrop.span, tickCount=10),
        "x2": {"field": "x2"},
        "y": quantity("y", "Density", (0, top), tickCount=4, minExtent=44),
        "y2": {"datum": 0},
        "opacity": SHADE,
        "tooltip": [
            {"field": field, "title": title, "format": ".5~g"} for field, title in (("x", "from"), ("x2", "to"))
        ]
        + [{"field": "count"}],
    }
    return [
        _layer("bars", "rect", bars, **BAR_STYLE),
        _layer("frames", "line", _XY, total, **SUM_STYLE),
        _layer("frames", "line", _XY | {"color": colour}, own, **ESTIMATE_STYLE),
    ]


def _painted_points(run: History, plane: Plane, shown: Ints, order: Sequence[int]) -> pd.DataFrame:
    """A point's colour depends on every variable, so it is worked out here: three hex digits for each frame."""
    points = plane.data.points[:, thinned(plane.data.size, 600)]
    rgb = np.array([list(bytes.fromhex(colour_of(j)[1:])) for j in order])
    blends = np.stack([run.at(iteration).responsibilities(points.T) @ rgb for iteration in shown], axis=1)
    digits = np.frombuffer(b"0123456789abcdef", np.uint8)[np.rint(blends / 17).astype(int)]
    return plane.table(points).assign(colours=[row.tobytes().decode() for row in digits])


def _ellipses(plane: Plane, colour: Spec) -> list[Spec]:
    paint = _calculate("paint", "'#' + substring(datum.colours, 3 * frame, 3 * frame + 3)")
    outline = [
        *_spread_over(48),
        _calculate("turn", "2 * PI * datum.t"),
        _calculate("x", f"datum.mean + {RADIUS} * datum.sd * cos(datum.turn)"),
        _calculate("y", f"datum.mean2 + {RADIUS} * (datum.lean * cos(datum.turn) + datum.rise * sin(datum.turn))"),
    ]
    axes = {
        field: quantity(field, name, span) for field, name, span in zip("xy", plane.names, plane.spans, strict=True)
    }
    painted = axes | {"fill": {"field": "paint", "scale": None}}
    return [
        _layer("points", "circle", painted, [paint], size=24, opacity=0.7),
        _layer("frames", "line", _OUTLINE | {"color": colour}, outline, **ESTIMATE_STYLE),
    ]


def _path(field: str, title: str, iterations: int, colour: Spec) -> Spec:
    """One quantity by iteration, with a marker at the present one. The lowest panel carries the axis."""
    x = quantity("iteration", "Iteration", (0, max(iterations, 1)), tickMinStep=1, format="d")
    data, coloured_by = ("likelihoods", {}) if field == "value" else ("frames", {"color": colour})
    y = quantity(field, title, tickCount=2, minExtent=44, titleFontSize=11)
    encoding = {"x": x if field == "sd" else x | {"axis": None}, "y": y} | coloured_by
    line = _layer(data, "line", encoding, color=INK, strokeWidth=1.5, clip=False)
    marker = _layer(data, "circle", encoding, [_NOW], color=INK, size=60, opacity=1, clip=False)
    return {"layer": [line, marker], "height": _PANEL_HEIGHT}
