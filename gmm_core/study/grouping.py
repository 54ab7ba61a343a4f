"""Which of many mixtures are the same, whatever the order of their components."""

import numpy as np

from gmm_core.basics import Floats, Ints
from gmm_core.engine.batch import Batch


def mixture_distances(one: Batch, others: Batch) -> Floats:
    """How far the loneliest component of either mixture is from its nearest match in the other."""
    apart = one.divergences(others)
    return np.maximum(apart.min(-1), apart.min(-2)).max(-1)


def group_alike(batch: Batch, log_likelihoods: Floats, slack: float, distance: float = 0.01, settled: int = 0) -> Ints:
    """For each mixture, the first that is the same whatever the order of its components.

    The first `settled` are known to differ.
    """
    firsts = np.arange(len(batch))
    is_open = firsts >= settled
    for first in range(len(batch)):
        if firsts[first] == first:
            is_open[first] = False
            if len(close := np.flatnonzero(is_open & (np.abs(log_likelihoods - log_likelihoods[first]) <= slack))):
                same = close[mixture_distances(batch[first], batch[close]) < distance]
                firsts[same], is_open[same] = first, False
    return firsts
