"""What a mixture says of single rows of every kind: points, rows with missing cells, and intervals."""

from collections.abc import Sequence

import numpy as np

from gmm_core.basics import Floats

from .mixture import Mixture


@np.errstate(all="ignore")
def log_joints(mixture: Mixture, points: Floats, intervals: Floats | None = None) -> Floats:
    """n × K: log(w·density) of each row's known cells, or log(w·P) where it has an interval. NaN with neither."""
    is_known = np.isfinite(points)
    if is_known.all():
        return mixture.log_joint(points.T)
    joints = np.full((points.shape[1], mixture.k), np.nan)
    patterns = (1 << np.arange(mixture.d)) @ is_known
    order = patterns.argsort(kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(patterns[order])) + 1):
        if len(known := np.flatnonzero(is_known[:, rows[0]])):
            joints[rows] = mixture.marginal(known).log_joint(points[np.ix_(known, rows)].T)
    if intervals is not None:
        is_interval = ~np.isnan(intervals[0])
        joints[is_interval] = mixture.log_joint_between(*intervals[:, is_interval])
    return joints


def membership(members: Sequence[Sequence[int]], k: int) -> Floats:
    """A row for each set of components, with 1 for those in it."""
    return np.array([[j in one for j in range(k)] for one in members], float)
