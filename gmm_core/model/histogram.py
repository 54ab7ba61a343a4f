"""Counts in classes, as data."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from gmm_core.basics import MAX_CLASSES, DataError, Floats, float_array

_PERCENTAGES = 105  # They sum to 100, but for rounding.
_FEWEST_IN_A_CLASS = 5  # on average


class MissingTotal(DataError):
    """A histogram's heights do not say how many observations there were. Giving `total` settles it."""


@dataclass(frozen=True, init=False, eq=False)
class Histogram:
    """Counts in classes, which every function fits by the exact likelihood of intervals.

    Parameters
    ----------
    edges : array of m + 1
        In rising order. The outer two may be ±inf.
    counts : array of m
        `counts[i]` values lie between `edges[i]` and `edges[i + 1]`.
    total : int, optional
        The number of observations, when `counts` are shares, percentages or a curve's heights.
    name : str
        Of what was measured, for axes and tables.
    """

    edges: Floats
    counts: Floats
    name: str

    def __init__(self, edges: ArrayLike, counts: ArrayLike, total: float | None = None, name: str = "x") -> None:
        bounds, tallies = float_array("edges", edges), float_array("counts", counts)
        if tallies.ndim != 1 or bounds.shape != (len(tallies) + 1,):
            raise DataError("A histogram needs one more edge than it has counts.")
        if len(tallies) > MAX_CLASSES:
            raise DataError(f"A histogram may have {MAX_CLASSES:,} classes, not {len(tallies):,}. Merge some.")
        if len(bad := np.flatnonzero(~(bounds[:-1] < bounds[1:]))):
            raise DataError(
                f"Class {bad[0] + 1} runs from {bounds[bad[0]]:g} to {bounds[bad[0] + 1]:g}. "
                "Each class must end above where it starts."
            )
        if len(bad := np.flatnonzero(~((tallies >= 0) & (tallies < 1e15)))):
            raise DataError(f"The count of class {bad[0] + 1} is {tallies[bad[0]]:g}. Make it 0 or more.")
        if np.count_nonzero(tallies) < 2 or np.isfinite(bounds).sum() < 2:
            raise DataError("A histogram needs counts in at least two classes, and one class with two ends.")
        if total is not None:
            if not (isinstance(total, Real) and 2 <= total < 1e15):
                raise DataError(f"The total must be a number of observations, 2 or more, not {total!r}.")
            tallies *= total / tallies.sum()
        elif _are_heights(tallies):
            raise MissingTotal(
                f"These counts are not whole numbers, and sum to only {tallies.sum():.4g}, so they look like shares or "
                "a curve's heights. How many groups they show depends on the number of observations: give that total."
            )
        object.__setattr__(self, "edges", bounds)
        object.__setattr__(self, "counts", tallies)
        object.__setattr__(self, "name", str(name))

    @staticmethod
    def from_classes(
        lower: ArrayLike, upper: ArrayLike, counts: ArrayLike, total: float | None = None, name: str = "x"
    ) -> Histogram:
        """From rows in any order. Classes such as 10–19, 20–29 meet halfway; a wider gap is an empty class."""
        starts, ends, tallies = _sorted_rows(lower, upper, counts)
        gaps, width = starts[1:] - ends[:-1], (ends - starts).min(initial=np.inf)
        if (gaps < -1e-6 * width).any():
            raise DataError(f"Two classes overlap at {starts[1:][gaps.argmin()]:g}. Give each value one class.")
        # What every pair of neighbours leaves between them is the recording step, not a missing class.
        seam = gaps.min() if len(gaps) and (gaps.min() < 0.9 * width or not width) else 0.0
        missing = np.flatnonzero(gaps > seam + 1e-6 * width) + 1
        edges = np.insert(np.r_[starts[:1] - seam / 2, ends + seam / 2], missing + 1, starts[missing] - seam / 2)
        return Histogram(edges, np.insert(tallies, missing, 0), total, name)

    @staticmethod
    def from_midpoints(
        midpoints: ArrayLike, counts: ArrayLike, total: float | None = None, name: str = "x"
    ) -> Histogram:
        """Evenly spaced midpoints give equal classes, absent ones empty; otherwise classes meet halfway."""
        centres, tallies = _sorted_rows(midpoints, counts)
        if len(centres) < 2 or not np.isfinite(centres).all() or not (gaps := np.diff(centres)).all():
            raise DataError("A histogram needs at least two midpoints, all different and all finite.")
        if np.allclose(gaps / gaps.min(), np.rint(gaps / gaps.min())):
            return Histogram.from_classes(centres - gaps.min() / 2, centres + gaps.min() / 2, tallies, total, name)
        return Histogram(
            np.r_[centres[0] - gaps[0] / 2, centres[:-1] + gaps / 2, centres[-1] + gaps[-1] / 2], tallies, total, name
        )


def _are_heights(counts: Floats) -> bool:
    """Counts that were raised from a subsample have fractions too, but are large."""
    has_fractions = np.abs(counts - np.rint(counts)).max() > 1e-6 * min(counts.max(), 1)
    return bool(has_fractions and counts.sum() < max(_PERCENTAGES, _FEWEST_IN_A_CLASS * int(np.count_nonzero(counts))))


def _sorted_rows(*columns: ArrayLike) -> Floats:
    table = float_array("classes and their counts", columns).reshape(len(columns), -1)
    return table[:, np.argsort(table[0])]
