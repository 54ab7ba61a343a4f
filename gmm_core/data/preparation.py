"""From a user's data to Observations, as given or by the rules."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from gmm_core.basics import DataError
from gmm_core.words import listed, quoted

from .assembly import assemble, remarks_on
from .observations import Observations
from .recording import Recording
from .rules import RULES, decide
from .scaling import scaling_of
from .truncation import Within, limits_in, truncated, with_room_beyond_limits
from .values import Values, values_of


def observe(
    data: Any, log: bool = False, *, counts: Any = None, weights: Any = None, within: Within | None = None
) -> Observations:
    """The values as given, less the missing ones. `fit` and `choose_k` then apply no rule.

    Parameters
    ----------
    data : list, array, Series, DataFrame or Histogram
        A row for each observation. Observations pass through untouched.
    log : bool
        Take logarithms, for one variable above 0.
    counts, weights, within
        As for `fit`.

    Returns
    -------
    Observations
    """
    if not isinstance(data, Observations):
        values, remarks = remarks_on(values_of(data, counts, weights))
        data = truncated(assemble(values, Recording(), remarks), within)
    elif any(option is not None for option in (counts, weights, within)):
        raise DataError("These data are already prepared. Give counts, weights and `within` to `prepare` or `observe`.")
    return on_log_scale(data) if log else data


def prepare(
    data: Any,
    log: bool = False,
    *,
    counts: Any = None,
    weights: Any = None,
    within: Within | None = None,
    undo: Collection[str] | None = None,
) -> Observations:
    """The values as `fit` takes them, after the `RULES` have said what each one is.

    Parameters
    ----------
    data, log, counts, weights, within
        As for `observe`.
    undo : list of str
        Decisions not to take, each by its `name`, such as "mass #1", or by its rule, such as "mass".
        Later rules still see those values.

    Returns
    -------
    Observations
        Its `decisions` and `notes` say what was done.
    """
    if isinstance(data, Observations):
        if undo:
            raise DataError("These data are already prepared. To undo a decision, prepare the values again.")
        return observe(data, log, counts=counts, weights=weights, within=within)
    values, remarks = remarks_on(values_of(data, counts, weights))
    tallies = [values.tally_of(variable) for variable in range(len(values.names))]
    undone = [undo] if isinstance(undo, str) else list(undo or ())
    recording = decide(values, tallies, limits_in(within), undone)
    if unknown := [name for name in undone if name not in (*RULES, *(one.name for one in recording.decisions))]:
        remarks += (f"No decision is named {listed(map(quoted, unknown))}, so there was nothing to undo.",)
    is_tally = len(tallies) == 1 and values.ranges is None and values.weights is None
    if is_tally:  # It holds all that the rows do, and is sorted already.
        values = Values(tallies[0][0][None], values.names, counts=tallies[0][1])
    prepared = truncated(replace(assemble(values, recording, remarks), in_order=is_tally).ordered(), within)
    return on_log_scale(prepared) if log else prepared


def taken_like(data: Observations, values: Values) -> Observations:
    """Other rows, however few, under the decisions, the limits and the scale of `data`."""
    rows = assemble(remarks_on(values)[0], data.recording, (), data.scaling)
    points, intervals = map(data.to_fitted_scale, (rows.points, rows.intervals))
    return replace(rows, points=points, intervals=intervals.clip(*data.within), log=data.log, within=data.within)


def on_log_scale(data: Observations) -> Observations:
    """The logarithms, with the Jacobian that keeps likelihoods on the two scales comparable."""
    if data.log:
        return data
    if data.d > 1:
        raise DataError("The log scale is for one variable only.")
    if not data.is_positive:
        raise DataError(
            f"{quoted(data.names[0])} has values of 0 or less, which have no logarithm. Use the plain scale."
        )
    data = with_zeros_censored(data)
    with np.errstate(divide="ignore"):
        points, intervals = np.log(data.points), np.log(np.maximum(data.intervals, 0))
        within, centres = (tuple(np.log(np.maximum(ends, 0)).tolist()) for ends in (data.within, data.centres))
    logs = replace(
        data,
        points=points,
        intervals=intervals,
        within=within,
        centres=centres,
        scaling=scaling_of(points, intervals, data.counts, data.names),
        log=True,
        offset=data.offset - (points[0] * data.amounts[: points.shape[1]]).sum(),
    )
    return with_room_beyond_limits(logs)


def with_zeros_censored(data: Observations) -> Observations:
    """The rows as the log scale takes them. Two scales can be compared only on the same rows."""
    if not (zeros := data.recording.zeros) or not zeros.bounds:
        return data
    bounds, moved = np.array(zeros.bounds)[:, None], np.count_nonzero(data.points[0] <= data.recording.noise)
    points = data.points[:, moved:]
    intervals = np.c_[np.where(data.intervals[1] > 0, data.intervals, bounds), bounds.repeat(moved, axis=1)]
    counts = np.roll(data.amounts, -moved)
    return replace(
        data,
        points=points,
        intervals=intervals,
        counts=counts,
        row_weights=None if data.row_weights is None else np.roll(data.row_weights, -moved),
        scaling=scaling_of(points, intervals, counts, data.names),
        recording=replace(data.recording, decisions=(*data.decisions, zeros), zeros=None),
    )
