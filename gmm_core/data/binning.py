"""One variable's data as bars, in the original units."""

from typing import NamedTuple

import numpy as np

from gmm_core.basics import Floats
from gmm_core.model import normal

from .grid import even_step, grid_of
from .observations import Observations
from .tally import Tally

_EDGE = 0.499999  # of a step above a value. Not quite half, so that rounding error cannot move a value across.
_WIDEST_BEYOND = 0.2  # of the other bars' span


class Bars(NamedTuple):
    lower: Floats
    upper: Floats
    counts: Floats


def limits_of(data: Observations, on_fitted_scale: bool = False) -> Floats:
    """The highest limit below which values are only known to lie, and the lowest above which; −inf and inf for none."""
    lower, upper = data.intervals if on_fitted_scale else data.from_fitted_scale(data.intervals)
    is_below, is_above = np.isinf(data.intervals)
    return np.array([upper[is_below].max(initial=-np.inf), lower[is_above].min(initial=np.inf)])


def bars_of(data: Observations, bins: int) -> Bars:
    """About `bins` equal bars of the measured values, lined up with their grid. A histogram keeps its own classes."""
    measured, classes = _measured(data)
    if classes:
        return classes
    low, high = measured.values[[0, -1]]
    if grid := _grid_width(data, measured):
        width, first = grid * max(1, round((high - low) / bins / grid)), measured.values[measured.counts.argmax()]
        low = first + grid * (_EDGE - 1 + np.rint((low - first) / grid))
        edges = low + width * np.arange(np.floor((high - low) / width) + 2)
    else:
        edges = np.linspace(low, high, bins + 1)
    return _counted(measured, edges, data)


def log_bars_of(data: Observations, bins: int) -> Bars:
    """For logarithms: about `bins` bars of equal ratio, cut between recorded values. Classes stay as they are."""
    measured, classes = _measured(data)
    if classes:
        return classes
    edges = np.geomspace(measured.values[0], measured.values[-1], bins + 1)
    if grid := _grid_width(data, measured):
        anchor = measured.values[measured.counts.argmax()]
        inner = np.unique(anchor + grid * (np.floor((edges[1:-1] - anchor) / grid) + _EDGE))
        edges = np.r_[
            max(edges[0] - grid / 2, edges[0] / 2),
            inner[(inner > edges[0]) & (inner < edges[-1])],
            edges[-1] + grid / 2,
        ]
    return _counted(measured, edges, data)


def bars_beyond_limits(data: Observations, others: Bars) -> Bars:
    """A bar beyond each limit for the values there, wide enough not to tower over the `others`."""
    (lower, upper), (is_below, is_above) = data.from_fitted_scale(data.intervals), np.isinf(data.intervals)
    counts, usual = data.amounts[data.points.shape[1] :], others.upper - others.lower
    needed = np.minimum(
        counts / (others.counts / usual).max(), _WIDEST_BEYOND * (others.upper.max() - others.lower.min())
    )
    widths = np.maximum(needed, np.where(is_below, usual[0], usual[-1]))
    widths = np.where(
        is_below & (upper > 0), np.minimum(widths, np.maximum(upper, 0 if data.log else usual[0])), widths
    )
    bounds = np.where(is_below, upper - widths, lower), np.where(is_above, lower + widths, upper)
    return Bars(*(part[is_below | is_above] for part in (*bounds, counts)))


def _measured(data: Observations) -> tuple[Tally, Bars | None]:
    """The points and the middles of closed intervals; and those intervals themselves, if they are uneven classes."""
    data = data.ordered()
    points, m = data.from_fitted_scale(data.points[0]), data.points.shape[1]
    if not data.intervals.size:
        return Tally(points, data.amounts, data.counts is not None), None
    is_closed = np.isfinite(data.intervals).all(axis=0)
    lower, upper = data.from_fitted_scale(data.intervals[:, is_closed])
    counts = np.append(data.amounts[:m], data.amounts[m:][is_closed])
    if len(lower) > m and not data.recording.step:
        width = (upper - lower).min()  # for zeros beside a geometric grid
        return Tally(points, counts[:m], True), Bars(np.append(points, lower), np.append(points + width, upper), counts)
    if len(counts) < 2:  # Nearly all lie beyond limits, so these set the axis.
        return Tally(np.unique(data.from_fitted_scale(data.locations[0])), np.zeros(data.size), False), None
    order = np.argsort(places := np.append(points, (lower + upper) / 2))
    return Tally(places[order], counts[order], True), None


def _grid_width(data: Observations, measured: Tally) -> float:
    recording = data.recording
    grid = recording.grid or grid_of(Tally.of(measured.values, measured.counts if measured.has_repeats else None))
    return recording.heaps.width if recording.heaps else even_step(grid)


def _counted(measured: Tally, edges: Floats, data: Observations) -> Bars:
    cuts = np.r_[0, measured.values.searchsorted(edges[1:-1]), len(measured.values)]
    counts = np.diff(np.append(0, measured.counts.cumsum())[cuts] if measured.has_repeats else cuts).astype(float)
    # No bar reaches past a limit, beyond which it could hold nothing.
    (floor, ceiling), (lowest, highest) = limits_of(data), data.from_fitted_scale(np.array(data.within))
    low = max(lowest, floor if floor <= measured.values[0] else -np.inf)
    high = min(highest, ceiling if ceiling >= measured.values[-1] else np.inf)
    edges = edges.clip(low, high)
    return Bars(*(part[edges[:-1] < edges[1:]] for part in (edges[:-1], edges[1:], counts)))


def smoothed(values: Floats, amounts: Floats, x: Floats) -> Floats:
    """A kernel estimate of the amount per unit at x, with Silverman's bandwidth, from finely binned values."""
    quartiles = np.percentile(values[:: len(values) // 5_000 + 1], [25, 75])
    spread = min(values.std(), np.ptp(quartiles) / 1.34 or np.inf)
    bandwidth = max(0.9 * spread * len(values) ** -0.2, x[1] - x[0])
    counts, edges = np.histogram(values, 240, (x[0], x[-1]), weights=amounts)
    middles = (edges[1:] + edges[:-1]) / 2
    return normal.pdf(x[:, None], middles[counts > 0], bandwidth) @ counts[counts > 0]
