"""Rows along a line, counted in a few dozen classes. The test of a group sees only these, so n does not slow it."""

from typing import NamedTuple

import numpy as np

from gmm_core.basics import Floats
from gmm_core.data.binning import limits_of
from gmm_core.data.observations import Observations
from gmm_core.model import normal
from gmm_core.model.mixture import Mixture

_EDGES = 28  # at even normal scores, and as many again at even steps
_AROUND_A_COMPONENT = np.array([[-2], [-0.7], [0.7], [2]])  # in sds, so that a small, narrow one shows
_LONGEST_HIDDEN_TAIL = 0.5  # of the measured range
_BESIDE_A_LIMIT = 4  # classes, which give the density there


class Classes(NamedTuple):
    edges: Floats  # m + 1. An end beyond which more rows would have been counted is infinite.
    counts: Floats
    ends: tuple[float, float]  # where the rows in fact begin and end

    @property
    def closed_edges(self) -> Floats:
        return self.edges.clip(*self.ends)

    def take(self, first: int, last: int) -> Classes:
        """The classes from `first` up to `last`, as if truncated there."""
        edges = self.edges[first : last + 1]
        return Classes(edges, self.counts[first:last], (max(self.ends[0], edges[0]), min(self.ends[1], edges[-1])))

    def log_likelihoods(self, below: Floats) -> Floats:
        """Of each distribution function, given at the edges along the last axis."""
        shares = np.diff(below) / (below[..., -1:] - below[..., :1])
        return np.log(np.maximum(shares, 1e-14)) @ self.counts


class Line:
    """Weighted rows in order along a line."""

    def __init__(self, places: Floats, amounts: Floats | None) -> None:
        self._places, self._below = places, None if amounts is None else np.append(0, amounts.cumsum())

    def classes(self, part: Mixture) -> Classes:
        """Finest where `part` lies."""
        places, n = self._places, float(len(self._places) if self._below is None else self._below[-1])
        reach = -normal.quantile(np.array(min(1 / n, 0.05)))
        scored = part.quantiles(normal.cdf(np.linspace(-reach, reach, _EDGES)), rough=True)
        even = np.linspace(max(scored[0], places[0]), min(scored[-1], places[-1]), _EDGES)
        edges = np.unique(self._snapped(np.r_[scored, even, (part.means + part.sds * _AROUND_A_COMPONENT).ravel()]))
        edges = edges[(edges > places[0]) & (edges < places[-1])]
        edges = edges[np.diff(edges, prepend=-np.inf) > 1e-9 * part.sds.min()]
        rows = np.r_[0, places.searchsorted(edges), len(places)]
        counts = np.diff(rows if self._below is None else self._below[rows]).astype(float)
        # The rows end one more of their usual spacings past the last.
        inner = np.r_[places[0], edges, places[-1]]
        low, high = inner[[0, -1]] + (inner[[0, -1]] - inner[[1, -2]]) / np.diff(rows)[[0, -1]]
        return Classes(np.r_[-np.inf, edges, np.inf], counts, (low, high))

    def _snapped(self, edges: Floats) -> Floats:
        return edges


class RecordedLine(Line):
    """One variable, whose classes respect its rounding, its heaps and its limits."""

    def __init__(self, data: Observations) -> None:
        self._data = data = data.ordered()
        if not data.intervals.size:
            super().__init__(data.points[0], data.counts)
            return
        lower, upper = data.intervals
        just_beyond = np.where(np.isinf(lower), np.nextafter(upper, -np.inf), np.nextafter(lower, np.inf))
        places = np.append(data.points[0], np.where(np.isinf(upper - lower), just_beyond, (lower + upper) / 2))
        order = places.argsort(kind="stable")
        super().__init__(places[order], data.amounts[order])

    def classes(self, part: Mixture) -> Classes:
        edges, counts, (low, high) = super().classes(part)
        lowest, highest = self._data.within
        seen = Classes(edges.clip(lowest, highest), counts, (max(low, lowest), min(high, highest)))
        return self._with_limits(seen) if len(counts) > 3 else seen

    def _snapped(self, edges: Floats) -> Floats:
        """To where no row's class is in doubt."""
        data, recording = self._data, self._data.recording
        if width := recording.heaps.width if recording.heaps else recording.step:
            anchor = recording.grid.anchor if recording.grid and not recording.heaps else 0.0
            # Halfway between two heaps can itself be a recorded value.
            is_on_a_value = recording.step and round(width / recording.step) % 2 == 0
            past_the_middle = (recording.step / 2 if is_on_a_value else 0.0) - 1e-9 * width
            cells = np.floor((data.from_fitted_scale(edges) - anchor) / width) + 0.5
            edges = data.to_fitted_scale(anchor + width * cells + past_the_middle)
        elif (closed := data.intervals[:, np.isfinite(data.intervals).all(axis=0)]).size:
            is_inside = (closed[0] < edges[:, None]) & (edges[:, None] < closed[1])
            edges = np.where(is_inside.any(axis=1), closed[1, is_inside.argmax(axis=1)], edges)
        floor, ceiling = limits_of(data, on_fitted_scale=True)
        return np.append(edges[(edges > floor) & (edges < ceiling)], [floor, ceiling])

    def _with_limits(self, classes: Classes) -> Classes:
        """Rows beyond a limit have no shape. They count only if they are too many to be the tail of those inside."""
        is_below, is_above = np.isfinite(limits_of(self._data, on_fitted_scale=True))
        edges, counts, (low, high) = classes
        longest, beside = _LONGEST_HIDDEN_TAIL * (edges[-2] - edges[1]), min(_BESIDE_A_LIMIT, len(counts) - 2)
        first, last = 0, len(counts)
        if is_below:
            low = edges[1] - longest
            first += counts[0] < longest * counts[1 : 1 + beside].sum() / (edges[1 + beside] - edges[1])
        if is_above:
            high = edges[-2] + longest
            last -= counts[-1] < longest * counts[-1 - beside : -1].sum() / (edges[-2] - edges[-2 - beside])
        return classes._replace(ends=(low, high)).take(first, last)
