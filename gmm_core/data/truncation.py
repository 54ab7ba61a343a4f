"""Data of which only the values between two limits could be seen, as with a sieve or an entry threshold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gmm_core.basics import DataError, Floats, float_array

from .observations import EVERYWHERE, Observations
from .scaling import scaling_of

Within = Sequence[float | None]

# A class that a limit halves holds about half the rows that its neighbours suggest.
_CUT_CLASS, _LEAST_SCORE = 0.75, 3


def limits_in(within: Within | None) -> tuple[float, float]:
    """With ±inf for an open side."""
    if (ends := float_array("limits of `within`", (None, None) if within is None else within)).shape != (2,):
        raise DataError("Give `within` as a lower and an upper limit, with None for an open side, as in (0.5, None).")
    lower, upper = np.where(np.isnan(ends), EVERYWHERE, ends).tolist()
    if not lower < upper:
        raise DataError(f"The lower limit of what could be seen, {lower:g}, must be below the upper, {upper:g}.")
    return lower, upper


def truncated(data: Observations, within: Within | None) -> Observations:
    """One variable, on the plain scale."""
    if (limits := limits_in(within)) == EVERYWHERE:
        return data
    if data.d > 1:
        raise DataError("Limits on what could be seen are for one variable only.")
    _require_inside(data, *limits)
    lower, upper = limits
    if (cells := _cells_of(data)).shape[1] > 3:
        lower, upper = _on_cells(lower, cells), -_on_cells(-upper, cells[[1, 0, 2], ::-1] * np.array([[-1], [-1], [1]]))
    sides = [f"{side} {limit:.10g}" for side, limit in (("below", lower), ("above", upper)) if np.isfinite(limit)]
    rounding = "" if np.allclose((lower, upper), limits, 1e-9, 0) else ", before rounding,"
    remark = f"Values {' or '.join(sides)}{rounding} could not be seen. The weights are of the whole population."
    intervals = data.intervals.clip(lower, upper)
    scaling = scaling_of(data.points, intervals, data.counts, data.names)
    cut = replace(data, intervals=intervals, within=(lower, upper), scaling=scaling, remarks=(*data.remarks, remark))
    return with_room_beyond_limits(cut)


def with_room_beyond_limits(data: Observations) -> Observations:
    """A mean may lie beyond a limit by the range of the data. A mere tail would draw it on for ever."""
    if not data.is_truncated:
        return data
    (lower, upper), (low, high), reach = data.within, data.centres, float(np.ptp(data.locations))
    return replace(data, centres=(lower - reach if lower > -np.inf else low, upper + reach if upper < np.inf else high))


def _require_inside(data: Observations, lower: float, upper: float) -> None:
    is_outside = np.append(
        (data.points[0] < lower) | (data.points[0] > upper), (data.intervals[1] <= lower) | (data.intervals[0] >= upper)
    )
    if places := [
        *data.locations[0, is_outside][:1],
        *(one.value for one in data.masses if not lower <= one.value <= upper),
    ]:
        raise DataError(
            f"The data hold values outside the limits of what could be seen, such as {places[0]:.6g}. "
            "Widen the limits, or remove those rows."
        )


def _cells_of(data: Observations) -> Floats:
    """The lower bound, upper bound and count of each rounded value, in order."""
    if len(data.recording.rounded):
        return np.r_[data.intervals, data.amounts[None, data.points.shape[1] :]]
    if not (step := data.recording.step):
        return np.empty((3, 0))
    return np.r_[data.points - step / 2, data.points + step / 2, data.amounts[None, : data.points.shape[1]]]


def _on_cells(limit: float, cells: Floats) -> float:
    """A lower limit of 10 on whole numbers means the first class's edge, unless its count shows that it was cut."""
    (edge, end), counts = cells[:2, 0], cells[2, :4]
    if not edge - 0.51 * (end - edge) <= limit < end:
        return limit
    # How far the first count lies below a parabola through the logarithms of the next three.
    contrast = np.array([1, -3, 3, -1])
    shortfall, error = -contrast @ np.log(counts), np.sqrt(contrast**2 @ (1 / counts))
    is_cut = limit > edge and shortfall > max(-np.log(_CUT_CLASS), _LEAST_SCORE * error)
    return limit if is_cut else float(edge)
