"""Which component of one mixture is which of another."""

import numpy as np

from gmm_core.basics import Floats, Ints

from .mixture import Mixture


def best_assignment(costs: Floats) -> tuple[Ints, Ints]:
    """Rows and the columns matched to them, one to one, at the least total cost."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(costs)


def match(estimate: Mixture, truth: Mixture) -> tuple[Ints, Ints]:
    """Estimated components, and the true ones that are nearest in mean and sd."""
    scale = np.tile(np.atleast_1d(truth.sds.mean(axis=0)), 2)
    ours, theirs = (np.c_[mixture.means, mixture.sds] / scale for mixture in (estimate, truth))
    return best_assignment(((ours[:, None] - theirs) ** 2).sum(-1))
