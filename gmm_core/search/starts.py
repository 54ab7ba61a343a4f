"""The ways to start EM: one registry for the EM page and the study, and the pieces that the search shares.

A start depends on the data, the strategy and its seed alone, and links rely on that:
add a strategy rather than change one.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from gmm_core.basics import Floats, Ints, random_stream, require_one_of
from gmm_core.data.observations import Observations
from gmm_core.data.preparation import observe
from gmm_core.engine.batch import Batch
from gmm_core.model import normal
from gmm_core.model.mixture import Mixture

_POOL_SIZE = 2_000
_NO_SPREAD = 1e-9
_TIE = 1e-9  # A smaller difference is rounding error, which depends on the processor and the units.


class Pool(NamedTuple):
    """The distinct points from which starts are made, in the engine's units."""

    points: Floats  # m × d
    shares: Floats  # m, summing to 1
    factor: Floats  # the Cholesky factor of their covariance

    @staticmethod
    def of(data: Observations, k: int, most: int = _POOL_SIZE) -> Pool:
        locations, counts = data.locations, data.amounts
        if data.size > most:
            rows = random_stream(0).randint(data.size, size=most)
            # The draw could miss a column's rare other values, and with them all its spread.
            rows = np.r_[rows, locations.argmin(axis=1), locations.argmax(axis=1)]
            if len(np.unique(locations[0, rows])) > k + data.d:
                locations, counts = locations[:, rows], counts[rows]
        if data.d == 1:
            distinct, index = np.unique(locations[0], return_inverse=True)
        else:
            distinct, index = np.unique(locations.T, axis=0, return_inverse=True)
        points = (distinct.reshape(-1, data.d) - data.scaling.centre) / data.scaling.scale
        shares = np.bincount(index, counts) / counts.sum()
        deviations = points - shares @ points
        covariance = deviations.T * shares @ deviations
        # The variances are the whole data's, which are 1; the pool gives the correlations only.
        sds = np.sqrt(np.diagonal(covariance))
        return Pool(points, shares, _factors(covariance / np.outer(sds, sds), np.eye(data.d), 0))


# uniform(*shape) gives S × shape numbers in [0, 1), each start's from its own seed.
Uniform = Callable[..., Floats]


class Strategy(NamedTuple):
    label: str
    description: str
    draw: Callable[[Pool, int, Uniform], Batch]
    is_random: bool = True


def around(pool: Pool, means: Floats) -> Batch:
    """Equal weights, and the data's covariance for every component."""
    return Batch.of_parts(1 / means.shape[1], means, pool.factor)


def from_shares(pool: Pool, shares: Floats) -> Batch:
    """The moments of each component's share (S × K × m) of the points."""
    shares = shares + 1e-12 / len(pool.shares)
    weights = shares.sum(-1)
    means = shares @ pool.points / weights[..., None]
    covariances = np.empty((*means.shape, means.shape[-1]))
    for j in range(means.shape[1]):
        deviations = pool.points - means[:, j, None]
        covariances[:, j] = (deviations.mT * shares[:, j, None]) @ deviations / weights[:, j, None, None]
    # A cluster of one point has no spread of its own, so it borrows some of the data's.
    factors = _factors(covariances, pool.factor / 10, _NO_SPREAD)
    return Batch.of_parts(weights / weights.sum(1, keepdims=True), means, factors)


def _factors(covariances: Floats, substitute: Floats, least: float) -> Floats:
    """Cholesky factors, with `substitute` where a squared pivot is not above `least`. NumPy's own would raise."""
    factors, is_sound = np.tril(covariances), np.ones(covariances.shape[:-2], bool)
    for j in range(covariances.shape[-1]):
        column = factors[..., j:, j] - np.matvec(factors[..., j:, :j], factors[..., j, :j])
        is_sound &= column[..., 0] > least
        factors[..., j:, j] = column / np.sqrt(np.where(is_sound, column[..., 0], np.inf))[..., None]
    return np.where(is_sound[..., None, None], factors, substitute)


def _squared_distances(pool: Pool, means: Floats) -> Floats:
    return reduce(np.add, ((means[..., j, None] - pool.points[:, j]) ** 2 for j in range(means.shape[-1])))


def pick(pool: Pool, uniforms: Floats, far_apart: bool) -> Floats:
    """K distinct data points for each start, chosen one after another."""
    nearest, means = np.ones((1, len(pool.shares))), np.empty((*uniforms.shape, len(pool.factor)))
    for j, uniform in enumerate(uniforms.T):
        if j:
            distances = _squared_distances(pool, means[:, j - 1])
            nearest = np.minimum(nearest, distances) if j > 1 else distances
        odds = (pool.shares * (nearest if far_apart else nearest > 0)).cumsum(axis=1)
        means[:, j] = pool.points[(odds > uniform[:, None] * odds[:, -1:]).argmax(axis=1)]
    return means


def _nearest(pool: Pool, means: Floats) -> Floats:
    """Each point goes to its nearest mean, and is shared equally among those that tie."""
    distances = _squared_distances(pool, means)
    is_nearest = distances <= (1 + _TIE) * distances.min(axis=1, keepdims=True)
    return is_nearest / is_nearest.sum(axis=1, keepdims=True)


def _random(pool: Pool, k: int, uniform: Uniform) -> Batch:
    return around(pool, pick(pool, uniform(k), far_apart=False))


def _k_means_plus_plus(pool: Pool, k: int, uniform: Uniform) -> Batch:
    return from_shares(pool, pool.shares * _nearest(pool, pick(pool, uniform(k), far_apart=True)))


def _k_means(pool: Pool, k: int, uniform: Uniform) -> Batch:
    means = pick(pool, uniform(k), far_apart=True)
    moving: Ints = np.arange(len(means))
    for _ in range(50):
        shares = _nearest(pool, before := means[moving]) * pool.shares
        mass = shares.sum(-1, keepdims=True)
        means[moving] = np.divide(shares @ pool.points, mass, out=before.copy(), where=mass > 0)
        if not len(moving := moving[np.abs(means[moving] - before).max((1, 2)) > 1e-3]):
            break
    return from_shares(pool, pool.shares * _nearest(pool, means))


def _quantiles(pool: Pool, k: int, uniform: Uniform) -> Batch:
    """K slices of equal count along the direction of greatest spread."""
    direction = np.linalg.eigh(pool.factor @ pool.factor.T)[1][:, -1]
    places = pool.points @ (direction * np.copysign(1, direction[np.argmax(np.abs(direction) > _TIE)]))
    order = np.argsort(np.rint(places / _TIE), kind="stable")
    below = np.empty(len(order))
    below[order] = np.cumsum(pool.shares[order])
    # A point that straddles a cut is shared between the two slices.
    passed = np.clip((np.arange(k + 1)[:, None] / k - below) / pool.shares + 1, 0, 1)
    return from_shares(pool, pool.shares * np.diff(passed, axis=0) * np.ones((len(uniform(0)), 1, 1)))


def _responsibilities(pool: Pool, k: int, uniform: Uniform) -> Batch:
    odds = uniform(k, len(pool.shares))
    return from_shares(pool, pool.shares * odds / odds.sum(axis=1, keepdims=True))


def _normal(pool: Pool, k: int, uniform: Uniform) -> Batch:
    scores = normal.quantile(uniform(k, len(pool.factor)))
    return around(pool, scores @ pool.factor.T)


def _anywhere(pool: Pool, k: int, uniform: Uniform) -> Batch:
    low, span = pool.points.min(axis=0), np.ptp(pool.points, axis=0)
    return around(pool, low + span * (2 * uniform(k, len(low)) - 0.5))


STRATEGIES = {
    "random": Strategy("Random points", "Means at random data points.", _random),
    "kmeans++": Strategy("k-means++", "Groups around random points that lie far apart.", _k_means_plus_plus),
    "kmeans": Strategy("k-means", "The groups that k-means finds.", _k_means),
    "quantiles": Strategy("Quantiles", "The data cut into slices of equal count.", _quantiles, is_random=False),
    "responsibilities": Strategy("Random responsibilities", "Each point shared out at random.", _responsibilities),
    "normal": Strategy("Normal draws", "Means drawn from N(data mean, data sd).", _normal),
    "anywhere": Strategy("Anywhere", "Means anywhere in the data's range, or half a range beyond.", _anywhere),
}


def draw_starts(pool: Pool, k: int, strategy: str, seeds: Sequence[int]) -> Batch:
    """One start for each seed."""
    require_one_of("The strategy", strategy, STRATEGIES)

    def draw(some: Sequence[int]) -> Batch:
        streams = [random_stream(seed, 1) for seed in some]
        return STRATEGIES[strategy].draw(
            pool, k, lambda *shape: np.array([one.random_sample(shape) for one in streams])
        )

    return Batch.join(draw(seeds[at : at + 32]) for at in range(0, len(seeds), 32))


def draw_start(data: Any, k: int, strategy: str = "kmeans++", seed: int = 0) -> Mixture:
    """A start for `run_em`.

    Parameters
    ----------
    data : list, array, Series, DataFrame or Histogram
    k : int
        The number of components.
    strategy : str
        A key of `STRATEGIES`, each of which has a `description`.
    seed : int

    Returns
    -------
    Mixture
    """
    observations = observe(data).complete()
    observations.require_room_for(k)
    return draw_starts(Pool.of(observations, k), k, strategy, [seed]).mixture(0, observations.scaling)
