"""A few weighted points with nearly the likelihood of many, to search on. Results are finished on the real values."""

from dataclasses import replace

import numpy as np

from gmm_core.basics import Floats, Ints, random_stream
from gmm_core.data.observations import Observations

_NO_EDGES = np.empty(0)
_WORTH_LEAVING_OUT = 2_000  # rows. A subsample ranks close maxima wrongly, so it must save much.
_SLICE = 2**16
# No seed that people use: data simulated from the same numbers would put one group alone in the subsample.
_OWN_SEED = 0x9F3C_61D7_52AE_84B1


def summary_of(data: Observations, size: int, edges: Floats = _NO_EDGES) -> Observations:
    """About `size` weighted points with nearly the likelihood of the data, or the data if that small.

    One variable must be in order. Its bins are also cut at `edges`, in the engine's units.
    """
    if data.points.shape[1] <= size:
        return data
    if data.d > 1:
        return _subsample(data, size)
    return _summary(data, size // 2, data.scaling.centre + edges * data.scaling.scale)


def coarse_summary(data: Observations, edges: Floats = _NO_EDGES) -> Observations:
    """Small enough to try hundreds of starts on."""
    if data.d == 1:
        return summary_of(data, int(min(max(data.n / 25, 96), 384)), edges)
    size = max(1_000, 10 * data.d**2)
    return data if data.size <= size + _WORTH_LEAVING_OUT else summary_of(data, size)


def _summary(data: Observations, bins: int, edges: Floats) -> Observations:
    """Each bin becomes two points that keep its count, mean, variance and skew."""
    values = data.points[0]
    counts = None if data.counts is None else data.counts[: len(values)]
    # Equal counts resolve narrow groups; equal widths, the tails and small distant groups.
    steps = np.arange(bins // 2) / (bins // 2)
    by_value = np.searchsorted(values[:-1], np.append(values[0] + steps * (values[-1] - values[0]), edges))
    firsts = np.unique(np.concatenate([(steps * len(values)).astype(int), by_value, range(0, len(values), _SLICE)]))
    moments = []
    for start in range(0, len(values), _SLICE):  # In slices, to need no copy of the data.
        part = slice(start, start + _SLICE)
        inside = firsts[(firsts >= start) & (firsts < part.stop)] - start
        moments.append(_moments(values[part], None if counts is None else counts[part], inside, data.scaling.scale[0]))
    count, mean, variance, third = np.concatenate(moments, axis=1)
    spread = variance > 1e-100
    sd = np.sqrt(variance[spread])
    half_skew = third[spread] / sd**3 / 2
    below, above = half_skew + np.sqrt(1 + half_skew**2) * np.array([[-1], [1]])
    points = np.r_[mean[~spread], (mean[spread] + sd * data.scaling.scale * np.array([below, above])).ravel()]
    shares = np.r_[count[~spread], (count[spread] * np.array([above, -below]) / (above - below)).ravel()]
    order, row_weights = np.argsort(points), data.row_weights
    if row_weights is not None:
        of_bins = np.add.reduceat(data.squares[: len(values)], firsts) / count
        row_weights = np.append(
            np.r_[of_bins[~spread], of_bins[spread], of_bins[spread]][order], row_weights[len(values) :]
        )
    counts = np.append(shares[order], data.amounts[len(values) :])
    return replace(data, is_binned=True, points=points[order][None], counts=counts, row_weights=row_weights)


def _moments(values: Floats, counts: Floats | None, firsts: Ints, scale: float) -> Floats:
    """Count and mean of each bin, and its second and third central moments in units of `scale`."""
    sizes = np.diff(firsts, append=len(values))
    total = sizes if counts is None else np.add.reduceat(counts, firsts)
    # About a value inside the bin, so that a bin of one value has a variance of exactly 0.
    anchors = values[firsts + sizes // 2]
    deviations = values - np.repeat(anchors, sizes)
    deviations *= 1 / scale
    power, raw = deviations.copy() if counts is None else deviations * counts, []
    for _ in range(3):
        raw.append(np.add.reduceat(power, firsts) / total)
        power *= deviations
    first, second, third = raw
    return np.array([total, anchors + first * scale, second - first**2, third - 3 * first * second + 2 * first**3])


def _subsample(data: Observations, size: int) -> Observations:
    """Rows drawn with a leaning to the outlying, so that a small distant group is not missed."""
    distances = np.zeros(data.size)
    for row, centre, scale in zip(data.locations, *data.scaling, strict=True):
        distances += ((row - centre) / scale) ** 2
    distances *= distances
    distances *= data.amounts
    chances = np.minimum(size * (0.8 * data.amounts / data.n + 0.2 * distances / distances.sum()), 1)
    drawn = np.flatnonzero(random_stream(_OWN_SEED).random_sample(data.size) < chances)
    counts = data.amounts[drawn] / chances[drawn]
    points, thinning = np.ascontiguousarray(data.points[:, drawn]), data.size / len(drawn)
    row_weights = None if data.row_weights is None else data.row_weights[drawn]
    return replace(
        data, points=points, counts=counts * data.n / counts.sum(), row_weights=row_weights, thinning=thinning
    )
