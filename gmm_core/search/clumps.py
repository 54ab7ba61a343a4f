"""Places where the rows are far denser than around them.

A small, narrow group hides inside a summary and between the places where starts are tried. This scan shows where
the summary needs detail, and where a component is worth putting.
"""

from typing import NamedTuple

import numpy as np

from gmm_core.basics import Floats
from gmm_core.data.observations import Observations

from .ranking import LEAST_RATE

_MOST = 6
_EDGES = np.array([-5, -2, -0.7, 0.7, 2, 5])  # from a clump's centre, in its radii
_NEIGHBOURS = 4  # on each side of a run, in lengths of the run
_MOST_RUNS = 16_000  # of one length
_BALLS = np.array([8, 16, 64])  # rows. Each ball is set against the shell out to the last.
_MOST_BALLS = 2_000


class Clumps(NamedTuple):
    """In the engine's units."""

    centres: Floats  # m × d
    radii: Floats
    surpluses: Floats  # the share of all rows that each holds beyond what the density around would give

    @property
    def edges(self) -> Floats:
        """Along the first variable, of bins fine enough to show each clump's shape."""
        return (self.centres[:, :1] + self.radii[:, None] * _EDGES).ravel()


@np.errstate(all="ignore")
def clumps_of(data: Observations) -> Clumps:
    """The most striking few, apart from each other. One variable must be in order."""
    centres, radii, counts, expected = _runs(data) if data.d == 1 else _balls(data)
    # The Poisson likelihood ratio, less the ranking's least charge for a component that narrow.
    charge = LEAST_RATE * data.d * np.log(1.5 / radii)
    gains = counts * np.log(counts / expected) - (counts - expected) - charge / data.thinning
    chosen: list[int] = []
    hopeful = np.flatnonzero((gains > 0) & (counts > expected) & (radii > 0))
    while len(hopeful) and len(chosen) < _MOST:
        chosen.append(best := hopeful[gains[hopeful].argmax()])
        distances = np.linalg.norm(centres[hopeful] - centres[best], axis=1)
        # A much smaller clump inside the chosen one is a clump of its own.
        hopeful = hopeful[(distances > 2 * (radii[hopeful] + radii[best])) | (8 * counts[hopeful] < counts[best])]
    return Clumps(centres[chosen], radii[chosen], (counts - expected)[chosen] * data.thinning / data.n)


def _runs(data: Observations) -> tuple[Floats, ...]:
    """Overlapping runs of 4, 8, 16… values. A longer one shows on any summary, and every peak would pass for it."""
    values, (centre, scale) = data.points[0], data.scaling
    size, lengths = len(values), 4 << np.arange(40)
    lengths = lengths[(lengths >= 2 * size / _MOST_RUNS) & (lengths <= min(size / 16, 128 + size / 64))]
    starts = [np.arange(0, size - length, length // 2) for length in lengths]
    first, length = np.concatenate([np.arange(0), *starts]), np.repeat(lengths, [len(some) for some in starts])
    # Four positions for each run bound its left neighbours, itself and its right neighbours.
    bounds = (first + length * np.array([[-_NEIGHBOURS], [0], [1], [1 + _NEIGHBOURS]])).clip(0, size - 1)
    below = bounds if data.counts is None else np.cumsum(data.counts)[bounds] - data.counts[bounds] / 2
    ends = (values[bounds] - centre) / scale
    counts, widths = below[1:] - below[:-1], ends[1:] - ends[:-1]
    left, _, right = counts / widths
    # Between the two sides, but near the denser: the other may reach across a gap between groups.
    around = np.fmax(np.sqrt(left * right), 0.7 * np.fmax(left, right))
    return ((ends[1] + widths[1] / 2)[:, None], widths[1] / 2, counts[1], around * widths[1])


def _balls(data: Observations) -> tuple[Floats, ...]:
    """The nearest rows around some rows."""
    from scipy.spatial import KDTree

    points = (data.points[:, : data.size - data.incomplete].T - data.scaling.centre) / data.scaling.scale
    centres = points[:: max(4, len(points) // _MOST_BALLS)] if len(points) > 2 * _BALLS[-1] else points[:0]
    *radii, outer = KDTree(points, 32).query(centres, _BALLS + 1, eps=0.3)[0].T
    counts = np.repeat(_BALLS[:-1], len(centres))
    volumes = (np.array(radii) / outer).ravel() ** data.d
    expected = (_BALLS[-1] - counts) * volumes / (1 - volumes)
    return (np.tile(centres, (len(radii), 1)), np.ravel(radii), counts, expected)
