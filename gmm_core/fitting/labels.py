"""A label among the measurements, such as a 0/1 column.

A group that has one value throughout a column cannot be fitted with it: the component collapses, and a worse fit wins.
"""

from collections.abc import Callable

import numpy as np

from gmm_core.basics import DataError, Ints, random_stream
from gmm_core.data.observations import Observations
from gmm_core.data.scaling import Scaling
from gmm_core.data.tally import tally
from gmm_core.model.rows import log_joints
from gmm_core.words import quoted

from .estimate import Estimate

_MOST_ROWS = 2_000  # Enough to see this on.
_MOST_LABELS, _PILE = 10, 0.25  # A column is suspect with so few values, or with such a share of the rows on one.
_THROUGHOUT = 0.97  # of a group's rows. A few strays from its neighbours do not hide it.
_CHANCE = 1e-6
_SAME_GROUP = 0.8  # of the rows that are in either


def require_no_label(data: Observations, found: Estimate | None, refit: Callable[[Observations], Estimate]) -> None:
    """Refuse a column that hides, from the fit that was `found`, a group which the other columns show."""
    if data.d == 1:
        return
    complete = data.size - data.incomplete
    rows = np.flatnonzero(random_stream(0).random_sample(complete) * complete < _MOST_ROWS)
    points, amounts = data.points[:, rows], data.amounts[rows]
    is_suspect = np.array([_is_suspect(column) for column in points])
    if is_suspect.all() or not is_suspect.any():
        return
    others = ~is_suspect
    names, scaling = tuple(np.array(data.names)[others]), Scaling(*(part[others] for part in data.scaling))
    try:
        without = refit(Observations(np.ascontiguousarray(points[others]), data.intervals, amounts, names, scaling))
    except DataError:
        return
    groups = log_joints(without.mixture, points[others]).argmax(axis=1)
    with_it = log_joints(found.mixture, points).argmax(axis=1) if found else np.zeros(len(groups), int)
    for members in (groups == group for group in np.unique(groups)):
        for variable in np.flatnonzero(is_suspect):
            values, index = np.unique(points[variable, members], return_inverse=True)
            counts = np.bincount(index, amounts[members])
            value, count = values[counts.argmax()], counts.max()
            is_constant = (
                count >= _THROUGHOUT * counts.sum()
                and np.average(points[variable] == value, weights=amounts) ** count < _CHANCE
            )
            if is_constant and not _is_among(members, with_it):
                raise DataError(
                    f"{quoted(data.names[variable])} is {value:g} throughout a group that the other columns show, "
                    "and no normal curve fits a single value. Leave that column out; if it is a label, use it as "
                    "the true classes."
                )


def _is_suspect(column: np.ndarray) -> bool:
    values, counts = tally(column)
    return counts is not None and bool(len(values) <= _MOST_LABELS or counts.max() > _PILE * len(column))


def _is_among(members: np.ndarray, groups: Ints) -> bool:
    """Whether these rows are one of the groups, or several of them together."""
    is_inside = np.bincount(groups, members) > np.bincount(groups) / 2
    return bool((is_inside[groups] & members).sum() > _SAME_GROUP * (is_inside[groups] | members).sum())
