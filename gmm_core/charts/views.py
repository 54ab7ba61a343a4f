"""The ground on which mixtures are drawn: a histogram for one variable, a pair of axes for several."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gmm_core.basics import DataError, Floats, Ints, random_stream, require_whole
from gmm_core.data.binning import Bars, bars_beyond_limits, bars_of, log_bars_of
from gmm_core.data.observations import Observations
from gmm_core.model.mixture import Mixture
from gmm_core.words import exactly, listed, quoted, sentences

from .style import LOG_SCALE, Spec

_WIDE_RATIO = 20
MAX_POINTS = 1_000
_UNSEEN_REACH = 2.5  # in sds
_MARGIN, _ROOM = 0.08, 0.25  # of the data's range, on each side
_MOST_LABELS = 4
_LINE_OF_TEXT = 0.07  # of the height
_STEM_WIDTH = 0.005  # of the axis
_SHADES = {"measured": 0.35, "beyond": 0.15, "mass": 1.0}
RADIUS = 2.0  # in sds. That ellipse holds 86% of a component.

# The variables across and up, each by its name or its position.
Axes = Sequence[str | int]


def has_log_axis(data: Observations) -> bool:
    """Whether these are logarithms of values that differ so much that a plain axis would show one spike."""
    return data.log and bool(np.ptp(data.locations) > np.log(_WIDE_RATIO))


class Backdrop:
    """The bars and axes of one data set, in its original units. On a log axis, heights are per unit of the log."""

    def __init__(self, data: Observations, bins: int, also_show: Sequence[float] = ()) -> None:
        self.data, self.is_log = data, has_log_axis(data)
        if self.is_log:
            self.bars = log_bars_of(data, bins)
            logs = bars_beyond_limits(
                replace(data, log=False),
                self.bars._replace(lower=np.log(self.bars.lower), upper=np.log(self.bars.upper)),
            )
            self.beyond = Bars(np.exp(logs.lower), np.exp(logs.upper), logs.counts)
        else:
            self.bars = bars_of(data, bins)
            self.beyond = bars_beyond_limits(data, self.bars)
        ends = self.along(np.concatenate([*self.bars[:2], *self.beyond[:2]]))
        low, high, others = ends.min(), ends.max(), self.along([*also_show, *(mass.value for mass in data.masses)])
        shown = np.r_[low, high, others[np.isfinite(others)]].clip(2 * low - high, 2 * high - low)
        self.reach = padded(shown.min(), shown.max())  # along the axis
        self.span = tuple(self._at(np.array(self.reach)).tolist())

    def with_data(self, data: Observations) -> Backdrop:
        """Other data on this axis, with as many bars as they can fill."""
        backdrop = Backdrop(data, min(len(self.bars.counts), round(2 * data.n**0.5)))
        backdrop.reach, backdrop.span = self.reach, self.span
        return backdrop

    def along(self, x: ArrayLike) -> Floats:
        """Where these values lie along the axis."""
        return self.data.to_fitted_scale(x) if self.is_log else np.asarray(x, float)

    def _at(self, places: Floats) -> Floats:
        return np.exp(places) if self.is_log else places

    @property
    def scale(self) -> Spec | None:
        return LOG_SCALE if self.is_log else None

    @cached_property
    def x(self) -> Floats:
        low, high = self.reach
        if self.data.log and not self.is_log:
            low = max(low, 1e-3 * self.bars.upper.min())
        return self._at(np.linspace(low, high, 240))

    def curves(self, mixture: Mixture) -> tuple[Floats, Floats]:
        """x, and each component's weighted density there. A narrow component gets points of its own."""
        own = self.data.from_fitted_scale((mixture.means + mixture.sds * np.linspace(-3.5, 3.5, 29)[:, None]).ravel())
        x = np.union1d(self.x, own[(own > self.x[0]) & (own < self.x[-1])])
        densities = np.exp(mixture.log_joint(self.data.to_fitted_scale(x))) / self.data.seen_share(mixture)
        return x, self.per_original_unit(x, densities)

    def per_original_unit(self, x: Floats, densities: Floats) -> Floats:
        return densities / x[:, None] if self.data.log and not self.is_log else densities

    def top(self, *mixtures: Mixture) -> float:
        """High enough for the curves, but not so high that a spike flattens the bars."""
        tallest = self.heights(self.bars).max()
        for_labels = _LINE_OF_TEXT * (len(self.data.masses) + min(len(self.beyond.counts), _MOST_LABELS))
        return (1.08 + for_labels) * min(
            max([tallest, *(self.curves(m)[1].sum(axis=1).max() for m in mixtures)]), 2 * tallest
        )

    def heights(self, bars: Bars) -> Floats:
        return bars.counts / self.data.n / (self.along(bars.upper) - self.along(bars.lower))

    def table(self, top: float) -> pd.DataFrame:
        """The bars; paler ones for values beyond a limit; and for each point mass a stem nearly up to `top`."""
        values, shares = np.array([mass[:2] for mass in self.data.masses]).reshape(-1, 2).T
        counts, half = shares / (1 - shares.sum()) * self.data.n, _STEM_WIDTH * np.ptp(self.reach) / 2
        is_shown = (values > self.span[0]) & (values < self.span[1])
        values = self.along(values[is_shown])
        stems = Bars(self._at(values - half), self._at(values + half), counts[is_shown])
        kinds = (self.bars, self.beyond, stems)
        lower, upper, counts = map(np.concatenate, zip(*kinds, strict=True))
        heights = np.r_[self.heights(self.bars), self.heights(self.beyond), np.full(len(values), top)]
        shades = np.repeat(list(_SHADES.values()), [len(kind.counts) for kind in kinds])
        return pd.DataFrame({"x": lower, "x2": upper, "y": heights, "count": counts, "shade": shades})

    def labels(self) -> pd.DataFrame:
        """What to write by each point mass and each bar beyond a limit, on the side that has room."""
        texts = {mass.value: exactly(mass.value, mass.share) for mass in self.data.masses}
        is_below = np.isinf(self.data.intervals[0])[np.isinf(self.data.intervals).any(axis=0)]
        for below, lower, upper, count in list(zip(is_below, *self.beyond, strict=True))[:_MOST_LABELS]:
            texts[lower if below else upper] = f"{count:,.0f} {f'below {upper:.6g}' if below else f'above {lower:.6g}'}"
        places = np.array(list(texts), float)
        arrows = np.where(places < self.span[0], "← {}", np.where(places > self.span[1], "{} →", " {} "))
        return pd.DataFrame(
            {
                "x": places.clip(*self.span),
                "label": pd.Series(
                    [arrow.format(text) for arrow, text in zip(arrows, texts.values(), strict=True)], dtype=str
                ),
                "is_right": self.along(places) > np.mean(self.reach),
                "line": np.arange(len(places)),
            }
        )

    @property
    def key(self) -> str:
        return sentences(
            "Pale bar: values known only to lie beyond a limit." if len(self.beyond.counts) else "",
            "Dark stem: a point mass, not to scale."
            if any(self.span[0] < one.value < self.span[1] for one in self.data.masses)
            else "",
        )


class Plane:
    """Two of several variables."""

    def __init__(self, data: Observations, axes: Sequence[int], margin: float = _MARGIN) -> None:
        self.data, self.axes = data, list(axes)
        self.names = [data.names[axis] for axis in axes]
        self.spans = [padded(np.nanmin(data.points[axis]), np.nanmax(data.points[axis]), margin) for axis in axes]

    def with_data(self, data: Observations) -> Plane:
        """Other data on these axes."""
        plane = Plane(data, self.axes)
        plane.spans = self.spans
        return plane

    def table(self, points: Floats) -> pd.DataFrame:
        """`points` is d × n. One with a cell missing on these axes is not drawn."""
        return pd.DataFrame({"x": points[self.axes[0]], "y": points[self.axes[1]]})

    def factors(self, covariances: Floats) -> Floats:
        """Cholesky factors of the 2 × 2 covariances on these axes, which cannot fail on one that is nearly flat."""
        across, up = self.axes
        a = np.sqrt(covariances[..., across, across])
        b = covariances[..., up, across] / a
        return np.stack([a, b, np.sqrt(np.maximum(covariances[..., up, up] - b * b, 0))])

    def ellipses(self, mixture: Mixture, names: Sequence[object] = ()) -> pd.DataFrame:
        turn = np.linspace(0, 2 * np.pi, 49)
        (a, b, c), (x, y) = self.factors(mixture.covariances)[..., None], mixture.means.T[self.axes, :, None]
        return pd.DataFrame(
            {
                "x": (x + RADIUS * a * np.cos(turn)).ravel(),
                "y": (y + RADIUS * (b * np.cos(turn) + c * np.sin(turn))).ravel(),
                "turn": np.tile(turn, mixture.k),
                "component": np.repeat(np.array(names or range(1, mixture.k + 1)), len(turn)),
            }
        )


def view_of(
    data: Observations, bins: int = 50, axes: Axes = (0, 1), also_show: Mixture | None = None, is_roomy: bool = False
) -> Backdrop | Plane:
    """A histogram is widened to take in the means of `also_show`, and any part of it that could not be seen.

    A roomy view has wide margins, in which points can be added.
    """
    if data.d == 1:
        require_whole("bins", bins, 1)
        if not also_show:
            return Backdrop(data, bins)
        reach = also_show.sds * (_UNSEEN_REACH if data.is_truncated else 0) * np.array([[-1], [1]])
        ends = padded(data.locations.min(), data.locations.max(), _ROOM) if is_roomy else ()
        return Backdrop(data, bins, data.from_fitted_scale(np.r_[(also_show.means + reach).ravel(), ends]).tolist())
    positions = [data.names.index(axis) if axis in data.names else axis for axis in axes]
    if len(positions) != 2 or any(position not in range(data.d) for position in positions):
        raise DataError(f"The axes must be two of {listed(map(quoted, data.names))}, by name or by position.")
    return Plane(data, list(map(int, positions)), _ROOM if is_roomy else _MARGIN)


def thinned(n: int, most: int = MAX_POINTS) -> Ints:
    """The rows to draw. Fits always use every row."""
    return np.arange(n) if n <= most else np.unique(random_stream(0).randint(n, size=most))


def long_form(x: Any, curves: Any, components: Any = None) -> pd.DataFrame:
    """Curves (points × K) over x (points, or points × K) as rows of x, y and component."""
    numbers = np.arange(1, curves.shape[1] + 1) if components is None else components
    columns = np.broadcast_arrays(np.reshape(x, (len(curves), -1)), curves, numbers)
    return pd.DataFrame(dict(zip(("x", "y", "component"), (column.T.ravel() for column in columns), strict=True)))


def padded(low: float, high: float, share: float = 0.04) -> tuple[float, float]:
    margin = share * ((high - low) or abs(high) or 1)
    return low - margin, high + margin
