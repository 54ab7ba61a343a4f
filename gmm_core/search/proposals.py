"""The search's starts. Most are made from a fit already found, and reach maxima that fresh starts miss."""

import numpy as np

from gmm_core.engine.batch import Batch

from .clumps import Clumps
from .starts import Pool, around, from_shares, pick

_SEED_SD, _NARROWEST_SD = 0.3, 0.05  # of the data's
_SHAKE = 0.5  # in sds
_SPLIT = 0.5  # sds from the old mean to each new one
_HALF_MEAN, _HALF_SD = 0.8, 0.6  # of each half of a standard normal


def far_apart(pool: Pool, k: int, count: int, stream: np.random.RandomState) -> Batch:
    """Small spheres on k-means++ seeds. The first EM step turns them into the groups around those seeds."""
    seeds = pick(pool, stream.random_sample((count, k)), far_apart=True)
    return Batch.of_parts(1 / k, seeds, _SEED_SD * np.eye(len(pool.factor)))


def scattered(pool: Pool, k: int, count: int, stream: np.random.RandomState) -> Batch:
    """Means at random points, each with the data's covariance shrunk at random."""
    starts = around(pool, pool.points[pool.shares.cumsum()[:-1].searchsorted(stream.random_sample((count, k)))])
    starts.factors[:] *= _NARROWEST_SD ** (stream.random_sample((count, k, 1, 1)) / np.sqrt(len(pool.factor)))
    return starts


def splits(parents: Batch, stream: np.random.RandomState) -> Batch:
    """Each component cut along its longest axis, and two more at random. Unequal halves can become core and halo."""
    size, k, d = parents.means.shape
    longest = np.linalg.eigh(parents.factors.mT @ parents.factors)[1][..., -1]
    axes = np.concatenate([longest[None], stream.normal(size=(2 if d > 1 else 0, size, k, d))]).reshape(-1, d)
    rows, cut = np.divmod(np.arange(len(axes)) % max(size * k, 1), k)
    whole, others = parents[rows, cut], parents[rows]
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    reach = np.matvec(whole.factors, axes)
    narrow = Batch.of_parts(0.6 * whole.weights, whole.means - _SPLIT * reach, 0.6 * whole.factors)
    wide = Batch.of_parts(0.4 * whole.weights, whole.means + _SPLIT * reach, 1.1 * whole.factors)
    if d > 1:  # In many variables unequal widths outweigh the cut, so that along the longest axis is a clean one.
        first = slice(size * k)
        flattened = whole.factors[first] - (1 - _HALF_SD) * reach[first, :, None] * axes[first, None]
        factors = np.linalg.qr(flattened.mT).R.mT
        for half, side in ((narrow, -1), (wide, 1)):
            half.means[first] = whole.means[first] + side * _HALF_MEAN * reach[first]
            half.factors[first] = factors * np.sign(factors.diagonal(0, -2, -1))[:, None]
    others.packed[np.arange(len(rows)), cut] = narrow.packed
    return Batch(np.concatenate([others.packed, wide.packed[:, None]], axis=1))


def neighbourhoods(parents: Batch, pool: Pool, count: int, stream: np.random.RandomState) -> Batch:
    """A random parent, with a component on the few or many points nearest to a random one."""
    (m, d), chosen = pool.points.shape, parents[stream.randint(len(parents), size=count)]
    offsets = pool.points - pool.points[stream.randint(m, size=count), None]
    # Near as one of the parent's components measures it, so that a thin cloud is followed along its length.
    whitened = offsets @ chosen[np.arange(count), stream.randint(parents.k, size=count)].whiteners().mT
    distances = np.einsum("smd,smd->sm", whitened, whitened)
    fewest, most = min(2 * d, m / 2), m / 1.5
    sizes = (fewest * (most / fewest) ** stream.random_sample(count)).astype(int)
    shares = np.where(distances <= np.sort(distances)[np.arange(count), sizes - 1, None], pool.shares, 0)
    components = from_shares(pool, shares[:, None])
    return _with_added(chosen, Batch.of_parts(shares.sum(axis=1) / 2, components.means[:, 0], components.factors[:, 0]))


def shaken(fits: Batch, count: int, stream: np.random.RandomState) -> Batch:
    """Each component moved and resized a little. Maxima that differ in a few rows lie close together."""
    moved = fits[np.arange(count) % len(fits)]
    moved.means[:] += np.matvec(moved.factors, stream.normal(0, _SHAKE, moved.means.shape))
    moved.factors[:] *= np.exp(stream.normal(0, _SHAKE, (count, fits.k, 1, 1)))
    return moved


def on_clumps(parent: Batch, clumps: Clumps) -> Batch:
    """One parent, with a small sphere on each clump in turn."""
    d = clumps.centres.shape[1]
    spheres = clumps.radii[:, None, None] * np.eye(d) / np.sqrt(d)
    return _with_added(parent, Batch.of_parts(clumps.surpluses, clumps.centres, spheres))


def _with_added(parents: Batch, components: Batch) -> Batch:
    """Each parent with its own one of `components`; a single parent, with each in turn."""
    joined = Batch(np.empty((len(components), parents.k + 1, *components.packed.shape[1:])))
    joined.packed[:, :-1], joined.packed[:, -1] = parents.packed, components.packed
    joined.weights[:, :-1] *= 1 - components.weights[:, None]
    return joined


def removals(fits: Batch) -> Batch:
    """Each fit without each of its components in turn."""
    kept = np.nonzero(~np.eye(fits.k, dtype=bool))[1].reshape(fits.k, -1)
    smaller = Batch(fits.packed[:, kept].reshape(-1, fits.k - 1, *fits.packed.shape[2:]))
    smaller.weights[:] /= smaller.weights.sum(axis=1, keepdims=True)
    return smaller
