"""From data to groups: choose the scale and the components by BIC, then join the components."""

from dataclasses import replace
from typing import Any

import pandas as pd

from gmm_core.basics import DataError, Progress, no_progress, require_one_of, require_whole, stage
from gmm_core.data.observations import Observations
from gmm_core.data.preparation import on_log_scale, prepare, with_zeros_censored
from gmm_core.data.truncation import Within
from gmm_core.data.values import values_of
from gmm_core.words import spelled

from .choice import Choice, Chooser, criterion
from .fit import Fit
from .groups import Groups
from .notes import LOG_SCALE_MUST_WIN_BY
from .straddling import unstraddled

_FIRST_TRIED, _MOST_TRIED = 6, 20  # components
_TOSS_UP, _STILL_A_RIVAL = 2, 40  # in BIC


def find_groups(
    data: Any,
    count: int | None = None,
    seed: int = 0,
    covariance: str = "full",
    *,
    max_k: int | None = None,
    log: bool | None = None,
    counts: Any = None,
    weights: Any = None,
    within: Within | None = None,
    progress: Progress = no_progress,
) -> Groups:
    """The groups in the data, of whatever shape.

    Parameters
    ----------
    data : list, array, Series, DataFrame or Histogram
        A row for each observation. They go through `prepare`; pass `observe(data)` to take them as given.
    count : int, optional
        The number of groups, if it is known.
    max_k : int, optional
        The most components to try. By default, more are tried for as long as they help, up to 20.
    log : bool, optional
        Whether the components are log-normal. By default they are when BIC prefers that by more than 10.
    seed, covariance, counts, weights, within, progress
        As for `fit`.

    Returns
    -------
    Groups
    """
    for name, value in (("count", count), ("max_k", max_k)):
        require_whole(name, 1 if value is None else value, 1)
    require_one_of("log", log, (None, True, False))
    if count and count > (max_k or _MOST_TRIED):
        raise DataError(f"{spelled(count, 'group').capitalize()} need at least as many components. Make max_k larger.")
    rows = None if isinstance(data, Observations) else values_of(data, counts, weights)
    observations = (
        prepare(data, bool(log), counts=counts, weights=weights, within=within)
        if rows is None
        else prepare(rows, bool(log), within=within)
    ).ordered()
    observations.require_room_for(fewest := count or 1)

    def tried(some: Observations, start: float, end: float) -> Chooser:
        chooser = Chooser(some, seed, covariance, fewest)
        chooser.try_up_to(max_k or max(_FIRST_TRIED, fewest + 2), stage(progress, start, end))
        return chooser

    chooser, loser, remarks = tried(observations, 0, 0.4), None, []
    # A floor at 0 is a normal tail on the plain scale. On the log scale it would pass for a group of its own.
    has_floor_at_zero = any(one.rule == "floor" and one.value == 0 for one in observations.recording.in_force)
    if log is None and not observations.log and observations.is_positive and not has_floor_at_zero:
        same_rows = with_zeros_censored(observations)
        plain = chooser if same_rows is observations else tried(same_rows, 0.4, 0.4)
        logged = tried(on_log_scale(observations), 0.4, 0.8)
        if (gain := plain.lowest - logged.lowest) > LOG_SCALE_MUST_WIN_BY:
            chooser, loser = logged, plain if gain < _STILL_A_RIVAL else None
            remarks.append(f"The components are log-normal: BIC prefers that scale by {gain:,.0f}.")
    while not max_k and chooser.may_need_more(_MOST_TRIED):
        chooser.try_up_to(chooser.tried + 1, stage(progress, 0.8, 1))
    groups = _groups_in(chooser.choice(), count, remarks, loser.choice() if loser else None)
    index = data.index if isinstance(data, pd.Series | pd.DataFrame) else None
    return replace(groups, _is_count_given=bool(count), _given=rows, _index=index)


def _groups_in(choice: Choice, count: int | None, remarks: list[str], other_scale: Choice | None) -> Groups:
    best = choice.best
    members = tuple(best._joining.groups(count))
    other_count = None if count else best._joining.other_count() or _count_of_a_close_rival(choice, len(members))
    if count and (found := len(best.members)) != count:
        remarks.append(f"The number of groups was given. By themselves the data show {spelled(found, 'group')}.")
    if other := unstraddled(choice, len(members)):
        best, members = other, other.members
        remarks.append(
            f"The groups use {best.mixture.k} components, not BIC's {choice.k}, so that none lies under two of them."
        )
    rivals = [choice.fits.get(choice.k + 1), choice.fits.get(choice.k + 2), other_scale.best if other_scale else None]
    return Groups(
        best, members, choice, other_count, (*remarks, *choice._cautions_on_the_choice), tuple(filter(None, rivals))
    )


def _count_of_a_close_rival(choice: Choice, count: int) -> int | None:
    rivals: list[Fit] = [one for one in choice.fits.values() if criterion(one) < criterion(choice.best) + _TOSS_UP]
    return next((len(one.members) for one in rivals if len(one.members) != count), None)
