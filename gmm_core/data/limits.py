"""Whether a pile at an end is an instrument's floor or ceiling."""

import numpy as np

from gmm_core.basics import Floats
from gmm_core.model import normal

from .tally import Tally

_LIMIT_DEPTHS = np.arange(0.05, 3.5, 0.1)  # in sds, from a limit to the centre of the group that it cuts
_SD_FACTORS = np.geomspace(0.8, 1.25, 13)
_QUARTILE = 0.6745  # of the standard normal
_BIN_EDGES = np.array([0, 1, 2, 4, 8, 12, 16, 20, 24, 28, 32]) / 32  # finest at the limit, where the accounts differ
_WEIBULL_SCALES, _WEIBULL_SHAPES = np.geomspace(0.1, 10, 80), np.geomspace(0.3, 6, 60)
_MOST_EVIDENCE = 300  # rows. With many more, no real group would look normal.
_MOST_MISFIT = 40
# How far past its centre the group is looked at, in sds; and by how much χ² the rival account must fit better.
_ALONE, _BESIDE_OTHERS = (3, 6), (1, 8)
_LEAST_RISE = 2.5  # in standard errors


def is_cut_tail(column: Tally, step: float) -> bool:
    """Whether the pile on the lowest value is the tail of a normal group whose centre lies inside the data.

    The rival account is "none at all": a skewed group that begins at that value, and a pile of any size.
    """
    pile, (distances, below) = column.counts[0], column.take(slice(1, None)).cumulative(step)
    distances -= column.values[0] + step / 2
    # Each depth implies the group's size, so where its upper quartile is, and so roughly its sd.
    depths = _LIMIT_DEPTHS[:, None, None]
    rank = pile * (0.75 / normal.cdf(-depths) - 1)
    sds = np.interp(rank, below, distances, right=np.nan) / (depths + _QUARTILE) * _SD_FACTORS[:, None]
    # Where the density only falls, the whole group must be seen. Otherwise another may overlap its far side.
    past, allowance = _BESIDE_OTHERS if _rises_anywhere(distances, below) else _ALONE
    scores = (depths + past) * _BIN_EDGES
    observed = np.diff(pile + np.interp(sds * scores, distances, below), prepend=0)
    misfits = _misfit(observed, np.diff(normal.cdf(scores - depths), prepend=0))
    judged = np.nan_to_num(misfits * np.minimum(_MOST_EVIDENCE / observed.sum(axis=-1), 1), nan=np.inf)
    best = np.unravel_index(judged.argmin(), judged.shape)
    weibull = -np.diff(np.exp(-((_BIN_EDGES / _WEIBULL_SCALES[:, None, None]) ** _WEIBULL_SHAPES[:, None])))
    return bool(judged[best] < _MOST_MISFIT and misfits[best] < _misfit(observed[best][1:], weibull).min() + allowance)


def _rises_anywhere(distances: Floats, below: Floats) -> bool:
    """Whether any tenth of the rows is denser, beyond chance, than a tenth nearer the limit."""
    log_spans = np.log(np.diff(np.interp(np.linspace(0, below[-1], 11), below, distances)) + np.finfo(float).tiny)
    noise = np.sqrt(2 / min(below[-1] / 10, _MOST_EVIDENCE))
    return bool((np.maximum.accumulate(log_spans) - log_spans).max() > _LEAST_RISE * noise)


def _misfit(observed: Floats, shares: Floats) -> Floats:
    """Freeman and Tukey's χ², which empty bins do not upset."""
    expected = observed.sum(axis=-1, keepdims=True) * shares / shares.sum(axis=-1, keepdims=True)
    return 4 * ((observed**0.5 - expected**0.5) ** 2).sum(axis=-1)
