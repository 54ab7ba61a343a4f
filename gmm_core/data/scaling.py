"""The engine's units, and the refusal of data to which no Gaussian can be fitted."""

from typing import NamedTuple

import numpy as np

from gmm_core.basics import Bools, DataError, Floats
from gmm_core.words import listed, quoted

DEPENDENT = 1e-10  # With less of its variance left unexplained, a variable is a function of the others.
_LEAST_RANGE = 1e-14  # of the values' size. Less is floating-point error.
_FEWEST_PAIRS = 3  # Two points always lie on a line.
_SLICE = 10_000  # OpenBLAS would share a longer product among threads, which then spin.


class Scaling(NamedTuple):
    """(x − centre) / scale for each variable."""

    centre: Floats
    scale: Floats


def scaling_of(points: Floats, intervals: Floats, counts: Floats | None, names: tuple[str, ...]) -> Scaling:
    """Each variable's mean and sd."""
    if np.isnan(points[:, -1:]).any():
        return _scaling_with_missing_cells(points, intervals, counts, names)
    locations = locations_of(points, intervals)
    d, size = locations.shape
    n = size if counts is None else counts.sum()
    if not size:
        raise DataError("There are no values to fit. Give at least two different numbers.")
    if size == 1 and n == 1:
        raise DataError("There is only one value, which has no spread. Give at least two different numbers.")
    if d > 1 and size <= d:
        raise DataError(f"{d} variables need more than {d} complete rows, and there are {size}. Add rows.")
    for name, low, high in zip(names, locations.min(axis=1), locations.max(axis=1), strict=True):
        _require_spread(name, low, high)
    centre = locations.mean(axis=1) if counts is None else locations @ counts / n
    covariance = np.zeros((d, d))
    for start in range(0, size, _SLICE):  # In slices, to need no copy of the data.
        part = slice(start, start + _SLICE)
        deviations = locations[:, part] - centre[:, None]
        covariance += np.inner(deviations if counts is None else deviations * counts[part], deviations) / n
    scale = np.sqrt(np.diagonal(covariance))
    _require_independent(covariance / np.outer(scale, scale), names)
    return Scaling(centre, scale)


def locations_of(points: Floats, intervals: Floats) -> Floats:
    """One position for each point and interval."""
    if not intervals.size:
        return points
    lower, upper = intervals
    widths = (upper - lower)[np.isfinite(upper - lower)]
    # An open interval sits just beyond its one bound.
    reach = np.median(widths) / 2 if len(widths) else 0.0
    lower, upper = (
        np.where(np.isinf(lower), upper - 2 * reach, lower),
        np.where(np.isinf(upper), lower + 2 * reach, upper),
    )
    return np.r_[points[0], (lower + upper) / 2][None]


def _scaling_with_missing_cells(
    points: Floats, intervals: Floats, counts: Floats | None, names: tuple[str, ...]
) -> Scaling:
    def of(rows: Bools, variables: list[int]) -> Scaling:
        chosen = tuple(names[variable] for variable in variables)
        return scaling_of(points[variables][:, rows], intervals, None if counts is None else counts[rows], chosen)

    is_known = ~np.isnan(points)
    together = is_known.astype(np.float32) @ is_known.T.astype(np.float32)
    if len(empty := np.flatnonzero(together.diagonal() < _FEWEST_PAIRS)):
        raise DataError(f"{quoted(names[empty[0]])} has hardly any values. Leave that column out.")
    if len(apart := np.argwhere(together < _FEWEST_PAIRS)):
        raise DataError(
            f"{listed(quoted(names[variable]) for variable in apart[0])} hardly ever have values in the same row, "
            "so nothing says how they go together. Leave one of them out."
        )
    centres, scales = zip(*(of(rows, [variable]) for variable, rows in enumerate(is_known)), strict=True)
    if (is_complete := np.logical_and.reduce(is_known)).sum() > 2 * len(names):
        of(is_complete, list(range(len(names))))  # It refuses a column that the others determine.
    return Scaling(np.concatenate(centres), np.concatenate(scales))


def check_magnitude(name: str, low: float, high: float) -> None:
    """Raise DataError if the squares of values from `low` to `high` would overflow or underflow."""
    if max(-low, high) > 1e120 or 0 < high - low < 1e-120:
        raise DataError(f"{quoted(name)} is too large or too small to square. Give it in other units.")


def _require_spread(name: str, low: float, high: float) -> None:
    if low == high:
        raise DataError(f"{quoted(name)} is constant: it has only one value. Choose a column that varies.")
    check_magnitude(name, low, high)
    if high - low < _LEAST_RANGE * max(-low, high):
        raise DataError(
            f"{quoted(name)} is constant but for its last digit or two, which are rounding error. "
            "Choose a column that varies, or subtract what the values share before they are stored."
        )


def _require_independent(correlation: Floats, names: tuple[str, ...]) -> None:
    for j in range(1, len(names)):
        slopes = np.linalg.solve(correlation[:j, :j], correlation[:j, j])
        if 1 - slopes @ correlation[:j, j] < DEPENDENT:
            sources = [quoted(names[i]) for i in np.flatnonzero(np.abs(slopes) > 1e-4)]
            raise DataError(
                f"{quoted(names[j])} repeats {listed(sources)}: it can be worked out from "
                f"{'it' if len(sources) == 1 else 'them'} exactly. Leave one of these columns out."
            )
