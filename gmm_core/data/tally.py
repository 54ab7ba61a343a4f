"""One column as its distinct values and their counts, which is all that the rules look at."""

from typing import NamedTuple

import numpy as np

from gmm_core.basics import Bools, Floats, Ints

_NOISE = 1e-11  # of the spread. 0.1 + 0.2 and 0.3 are one value.
_SINGLE_NOISE, _LEAST_REAL_GAP, _FEWEST_CLUSTERS = 2e-5, 1e-3, 3
_LAST_BIT = 3e-16  # of the values' size
_MOST_TO_MERGE = 100_000  # With more distinct values, no pile is split by noise.


class Tally(NamedTuple):
    values: Floats  # distinct, in order
    counts: Floats  # of rows
    has_repeats: bool
    noise: float = 0.0  # Values this close were taken as one.

    @staticmethod
    def of(values: Floats, counts: Floats | None) -> Tally:
        """From the result of `tally`."""
        if counts is None:
            return Tally(values, np.broadcast_to(1.0, len(values)), False)
        noise = _noise_in(values) if 1 < len(values) <= _MOST_TO_MERGE else 0.0
        if noise:
            firsts = np.flatnonzero(np.diff(values, prepend=-np.inf) > noise)
            values, counts = values[firsts], np.add.reduceat(counts, firsts)
        return Tally(values, counts, bool(counts.max(initial=0) > 1), noise)

    @property
    def n(self) -> float:
        return float(self.counts.sum() if self.has_repeats else len(self.values))

    def take(self, which: slice | Bools | Ints) -> Tally:
        return self._replace(values=self.values[which], counts=self.counts[which])

    def without(self, positions: Ints) -> Tally:
        return self.take(~np.isin(np.arange(len(self.values)), positions)) if len(positions) else self

    def mirrored(self) -> Tally:
        """Negated, so that what is written for the lower end serves the upper."""
        return self._replace(values=-self.values[::-1], counts=self.counts[::-1])

    def cumulative(self, step: float) -> tuple[Floats, Floats]:
        """The corners of the graph of rows below x. On a grid a value's rows are spread over its cell."""
        above = self.counts.cumsum()
        places = np.maximum.accumulate((self.values[:, None] + np.array([-step, step]) / 2).ravel())
        return places, np.c_[above - self.counts, above].ravel()

    def quantiles(self, shares: Floats) -> Floats:
        ranks = shares * self.n
        return self.values[np.cumsum(self.counts).searchsorted(ranks) if self.has_repeats else ranks.astype(int)]


def tally(values: Floats, counts: Floats | None = None) -> tuple[Floats, Floats | None]:
    """The distinct values in order, and how often each occurs: None if every one occurs once."""
    if counts is not None:
        distinct, index = np.unique(values, return_inverse=True)
        return distinct, np.bincount(index, counts, len(distinct)).astype(float)
    ordered = np.sort(values)
    is_new = np.ones(len(ordered) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:-1])
    if is_new.all():
        return ordered, None
    ordered = ordered[is_new[:-1]]
    firsts = np.flatnonzero(is_new)
    return ordered, np.subtract(firsts[1:], firsts[:-1], dtype=float)


def _noise_in(distinct: Floats) -> float:
    """The largest difference between these ordered values that is only floating-point error."""
    quarter, gaps = len(distinct) // 4, np.diff(distinct)
    low, high = distinct[[quarter, -1 - quarter]]
    # Arithmetic in single precision leaves several tight clusters, with no gap of a middling size.
    is_tiny, is_real = gaps < _SINGLE_NOISE * (high - low), gaps > _LEAST_REAL_GAP * (high - low)
    clusters = np.count_nonzero(is_tiny[1:] & is_real[:-1])
    relative = _SINGLE_NOISE if clusters >= _FEWEST_CLUSTERS and (is_tiny | is_real).all() else _NOISE
    return float(max(relative * (high - low), _LAST_BIT * max(-low, high)))
