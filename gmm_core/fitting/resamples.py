"""Samples from a fit, recorded as its data were: on their grid, within their limits, and with their gaps."""

from dataclasses import dataclass, replace

import numpy as np

from gmm_core.basics import Floats
from gmm_core.data.observations import Observations
from gmm_core.model.generation import generate
from gmm_core.model.mixture import Mixture

from .fit import Fit

_SCORES = np.linspace(-5, 5, 241)  # of each component: the edges of cells so fine that they hardly change a fit


@dataclass(frozen=True, eq=False)
class Simulator:
    """One variable is counted in cells that all samples share, so that many are fitted as one batch."""

    mixture: Mixture
    observed: Observations  # the data themselves, in the form of a sample
    chances: Floats | None = None  # of each cell

    @staticmethod
    def of(found: Fit) -> Simulator:
        data, mixture = found.data, found.mixture
        if data.d > 1:
            return Simulator(mixture, replace(data, resamples=np.array([data.amounts])))
        edges = _edges(data, mixture)
        lower, upper, cell_of = (
            edges[:-1],
            edges[1:],
            (edges.searchsorted(data.locations[0]) - 1).clip(0, len(edges) - 2),
        )
        cell_of[data.points.shape[1] :] = (edges.searchsorted(data.intervals[0], "right") - 1).clip(0, len(edges) - 2)
        is_interval = ~np.isfinite(upper - lower) | (not data.points.size)
        is_interval[cell_of[data.points.shape[1] :]] = True
        order = np.argsort(is_interval, kind="stable")
        counts = np.bincount(cell_of, data.amounts, len(lower))[order].astype(float)
        middles = data.to_fitted_scale(
            (data.from_fitted_scale(lower[~is_interval]) + data.from_fitted_scale(upper[~is_interval])) / 2
        )
        cells = replace(
            data,
            points=middles[None],
            intervals=np.array([lower, upper])[:, is_interval],
            counts=counts,
            resamples=counts[None],
        )
        chances = np.diff(mixture.cdf(edges)).clip(0)[order]
        return Simulator(mixture, cells, chances / chances.sum())

    def drawn(self, size: int, stream: np.random.RandomState) -> Observations:
        """So many samples, a row of `resamples` for each. Of several variables, only one."""
        data, n = self.observed, round(self.observed.n)
        if self.chances is not None:
            return replace(data, resamples=stream.multinomial(n, self.chances, size).astype(float))
        points = generate(self.mixture, n, stream.randint(2**31)).values.T.copy()
        for row, step, anchor in zip(points, data.steps, np.nanmin(data.points, axis=1), strict=True):
            row[:] = anchor + step * np.rint((row - anchor) / step) if step else row
        if data.incomplete:
            gaps = np.isnan(data.points).repeat(np.rint(data.amounts).astype(int), axis=1)[:, -n:]
            points[gaps] = np.nan
        sample = replace(data, points=points, counts=None, resamples=np.ones((1, n)))
        vars(sample)["steps"] = data.steps  # Its grid is known, and need not be found again.
        return sample


def _edges(data: Observations, mixture: Mixture) -> Floats:
    """On the scale that was fitted. No edge lies inside a class or beyond a limit that the data have."""
    fine = [np.empty(0)]
    for j in mixture.sds.argsort():  # Each stretch gets the cells of the narrowest component there.
        own, taken = mixture.means[j] + mixture.sds[j] * _SCORES, np.concatenate(fine)
        is_free = np.abs(own[:, None] - taken).min(axis=1, initial=np.inf) > 0.5 * mixture.sds[j] * np.diff(_SCORES)[0]
        fine.append(own[is_free])
    edges = np.concatenate(fine)
    strays = data.points[0][(data.points[0] < edges.min()) | (data.points[0] > edges.max())]
    strays = strays[:: len(strays) // 100 + 1]
    edges = np.r_[edges, strays - 0.04 * mixture.sds.min(), strays + 0.04 * mixture.sds.min()]
    if grid := data.recording.grid:
        edges = data.to_fitted_scale(grid.cells(data.from_fitted_scale(edges))[0])
    elif not data.points.size:  # a histogram
        edges = np.empty(0)
    edges = np.unique(np.r_[edges[~np.isnan(edges)], data.intervals.ravel(), data.within])
    edges = edges[np.r_[True, np.diff(edges) > 1e-9 * data.scaling.scale[0]]]
    lower, upper = data.intervals[:, :, None] + 1e-8 * data.scaling.scale[0] * np.array([1, -1])[:, None, None]
    is_inside = ((edges > lower) & (edges < upper)).any(axis=0)
    return edges[~is_inside & (edges >= data.within[0]) & (edges <= data.within[1])]
