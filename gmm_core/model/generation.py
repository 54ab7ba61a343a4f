"""Samples from a mixture. Links rely on these very draws, in this order."""

from dataclasses import dataclass

import numpy as np

from gmm_core.basics import Floats, Ints, random_stream, require_one_of, require_whole

from .mixture import Mixture

COUNTS = ("random", "fixed")


@dataclass(frozen=True, eq=False)
class Sample:
    """`values` (n, or n×d) and the component, counted from 0, that each came from."""

    values: Floats
    labels: Ints


def generate(truth: Mixture, n: int, seed: int = 0, counts: str = "random") -> Sample:
    """Draw a sample from a mixture.

    Parameters
    ----------
    truth : Mixture
    n : int
        The number of points.
    seed : int
        A seed gives the same points in every release.
    counts : {"random", "fixed"}
        "random" draws each point's component by weight. With "fixed" a component gets
        round(n·weight) points, halves up, and the last takes the rest.

    Returns
    -------
    Sample
    """
    require_whole("n", n, 1)
    require_one_of("counts", counts, COUNTS)
    stream = random_stream(seed)
    if counts == "random":
        labels = np.searchsorted(np.cumsum(truth.weights)[:-1], stream.random_sample(n), side="right")
    else:
        # Rounded first because 50 × 0.29 is 14.499999999999998 in binary.
        wanted = np.floor(np.round(n * truth.weights[:-1], 6) + 0.5).astype(int)
        sizes = np.diff(np.r_[0, np.minimum(np.cumsum(wanted), n), n])
        labels = stream.permutation(np.repeat(np.arange(truth.k), sizes))
    values = stream.standard_normal((n, truth.d))
    factors = np.linalg.cholesky(truth.covariances)
    # From the last variable back, so that each uses the untouched draws of those before it.
    for j in reversed(range(truth.d)):
        deviation = sum(factors[:, j, i][labels] * values[:, i] for i in range(j + 1))
        values[:, j] = truth.means.reshape(truth.k, -1)[:, j][labels] + deviation
    return Sample(values[:, 0] if truth.d == 1 else values, labels)
