"""Join components into groups: the largest sets of them whose rows one hump draws as well as they do.

All the components are tested first. A set that fails is cut where it overlaps least, and each half is tested.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gmm_core.basics import Floats, random_stream
from gmm_core.data.observations import Observations
from gmm_core.model import normal
from gmm_core.model.mixture import Mixture, normalised
from gmm_core.model.rows import log_joints, membership

from .classes import Classes, Line, RecordedLine
from .humps import Evidence, against_one_hump

Members = tuple[int, ...]  # components, counted from 0

_MOST_ROWS = 20_000  # of several variables
_POINTS_TO_A_COMPONENT = 64  # which stand for one variable's rows in measuring overlaps
_LEANS = (0.5, 0.1, 0.9)  # Each weighs the two halves' covariances, and gives a line that separates them.
_FOR_SEVERAL_LINES = 0.7  # in log-likelihood: what chance gives the best of those lines
_RIPPLE, _RIPPLES_FROM = 0.002, 500  # for each row of the smaller half past so many. No real group is perfectly smooth.
_TAILS_REACH, _TAILS_WIDER = 3.0, 1.2  # in sds; and times the sd of a group
_CENTRED, _WIDEST_TAIL = 0.5, 5.0  # likewise, for the tails of one group. Inside wider ones it is a spike.
_ABOUT_AS_GOOD = 2.0  # in log-likelihood
_LEAST_OVERLAP = 0.01  # of the smaller group's rows, for two to be neighbours


class Cores(NamedTuple):
    groups: list[Members]
    tails: list[int]


class Joining:
    def __init__(self, mixture: Mixture, data: Observations, design_effect: float = 1.0) -> None:
        self._mixture, self._data, self._worth = mixture, data, 1 / (design_effect * data.recording.copies)
        self._tested: dict[Members, Evidence] = {}
        self._cut: dict[Members, tuple[Members, Members]] = {}
        if data.d == 1:
            self._line = RecordedLine(data)
            scores = normal.quantile((np.arange(_POINTS_TO_A_COMPONENT) + 0.5) / _POINTS_TO_A_COMPONENT)
            self._points = (mixture.means + mixture.sds * scores[:, None]).reshape(1, -1)
            self._amounts = np.tile(mixture.weights, _POINTS_TO_A_COMPONENT)
        else:
            # An incomplete row has no place on a line, unless too few are complete to do without it.
            size = data.size - data.incomplete if data.incomplete < data.size / 2 else data.size
            rows = np.flatnonzero(random_stream(0).random_sample(size) * size < _MOST_ROWS)
            self._points, self._amounts = data.locations[:, rows], data.amounts[rows]
        self._shares = normalised(log_joints(mixture, self._points))
        self._overlaps = self._shares.T * self._amounts @ self._shares

    def groups(self, count: int | None = None) -> list[Members]:
        """In order of their first mean. For a given `count`, the closest calls go the other way."""
        groups, tails = list(self.cores.groups), list(self.cores.tails)
        while count and len(groups) > count:
            pair = min(combinations(groups, 2), key=lambda pair: self.evidence(_union(*pair)).gain)
            groups = [*(group for group in groups if group not in pair), _union(*pair)]
        while count and len(groups) < count:
            if tails:  # They failed the test, and so are the closest call.
                groups.append((tails.pop(),))
            else:
                closest = max((one for one in groups if len(one) > 1), key=lambda one: self.evidence(one).gain)
                groups = [*(group for group in groups if group != closest), *self._halves(closest)]
        for tail in tails:
            home = max(groups, key=lambda group: self._overlaps[tail, list(group)].sum())
            groups[groups.index(home)] = _union(home, (tail,))
        return sorted(groups, key=lambda group: self._mixture.part(group).moments()[0][0])

    def other_count(self) -> int | None:
        """One more or one fewer groups, if that reading is about as good."""
        groups, tails = self.cores
        if len(groups) == 1:  # Tails that no hump draws may as well be a wide group.
            return 2 if tails or (len(groups[0]) > 1 and self.evidence(groups[0]).lead > -_ABOUT_AS_GOOD) else None
        joined = [self.evidence(group) for group in groups if len(group) > 1]
        calls = [(-one.gain, 1) for one in joined if np.isfinite(one.lead)]
        calls += [(self.evidence(union).gain, -1) for union in self._unions_of_neighbours(groups)]
        margin, change = min(calls, default=(np.inf, 0))
        return len(groups) + change if margin < _ABOUT_AS_GOOD else None

    @cached_property
    def cores(self) -> Cores:
        """The groups that the tests give, less any that only draw others' tails."""
        tails: list[int] = []
        while True:
            groups = list(self._humps(tuple(j for j in range(self._mixture.k) if j not in tails)))
            # A spike on a long tail fails every set that holds it, and the cuts that free it can part the tail too.
            while union := next(
                (one for one in self._unions_of_neighbours(groups) if self.evidence(one).gain <= 0), None
            ):
                groups = [*(group for group in groups if group[0] not in union), union]
            if not (shared := [group for group in groups if self._is_shared_tail(group, groups)]):
                return Cores(groups, tails)
            tails += min(shared, key=self._weight)

    def straddlers(self) -> list[int]:
        """The components that only draw tails, whether or not their group could take them in."""
        groups, tails = self.cores
        for group in (group for group in groups if len(group) > 1):
            for j in group:
                rest = [*(other for other in groups if other != group), tuple(one for one in group if one != j)]
                if self._is_shared_tail((j,), rest):
                    tails = [*tails, j]
        return tails

    def _humps(self, members: Members) -> Iterator[Members]:
        if len(members) == 1 or self.evidence(members).gain <= 0:
            yield members
        else:
            for half in self._halves(members):
                yield from self._humps(half)

    def _unions_of_neighbours(self, groups: list[Members]) -> list[Members]:
        """Of each two groups that overlap, the most overlapping first."""
        closeness = self._closeness(groups)
        pairs = sorted(combinations(range(len(groups)), 2), key=lambda pair: -closeness[pair])
        return [_union(groups[i], groups[j]) for i, j in pairs if closeness[i, j] > _LEAST_OVERLAP]

    def _closeness(self, sets: list[Members]) -> Floats:
        """For each two sets, how much of the smaller the other could claim."""
        belongs = membership(sets, self._mixture.k)
        sizes = belongs @ self._overlaps.sum(axis=1) + np.finfo(float).tiny
        return belongs @ self._overlaps @ belongs.T / np.minimum.outer(sizes, sizes)

    def _cuts(self, members: Members) -> Iterator[Members]:
        """This set and all those inside it that have halves."""
        if len(members) > 1:
            yield members
            for half in self._halves(members):
                yield from self._cuts(half)

    def _halves(self, members: Members) -> tuple[Members, Members]:
        """The two that overlap least."""
        if members in self._cut:
            return self._cut[members]
        sets: list[Members] = [(j,) for j in members]
        while len(sets) > 2:
            closeness = self._closeness(sets)
            first, second = max(combinations(range(len(sets)), 2), key=lambda pair: closeness[pair])
            sets[first] = _union(sets[first], sets.pop(second))
        return self._cut.setdefault(members, (sets[0], sets[1]))

    def _is_shared_tail(self, group: Members, groups: list[Members]) -> bool:
        """Whether it lies under two groups that are heavier and narrower, or is centred on one."""
        (mean, covariance), beneath = self._mixture.part(group).moments(), 0
        for other in (other for other in groups if self._weight(other) > self._weight(group)):
            centre, spread = self._mixture.part(other).moments()
            times_wider = np.exp((np.linalg.slogdet(covariance)[1] - np.linalg.slogdet(spread)[1]) / (2 * len(mean)))
            distance = np.sqrt((centre - mean) @ np.linalg.solve(covariance, centre - mean))
            if distance < _CENTRED and _TAILS_WIDER < times_wider < _WIDEST_TAIL:
                return True
            beneath += bool(distance < _TAILS_REACH and times_wider > _TAILS_WIDER)
        return beneath >= 2

    def _weight(self, members: Members) -> float:
        return float(self._mixture.weights[list(members)].sum())

    def evidence(self, members: Members) -> Evidence:
        """That these components are more than one group."""
        if members not in self._tested:
            self._tested[members] = self._test(members)
        return self._tested[members]

    def _test(self, members: Members) -> Evidence:
        smaller = self._worth * self._data.n * min(map(self._weight, self._halves(members)))
        allowance = _RIPPLE * max(smaller - _RIPPLES_FROM, 0)
        if self._data.d == 1:
            found = against_one_hump(self._own_classes(members), self._mixture.part(members), True)
            return found._replace(gain=found.gain - allowance)
        # The standard humps would join groups that meet at an angle. A log-concave one is so along every line.
        gain, allowance = -np.inf, allowance * min(_MOST_ROWS / self._data.size, 1) + _FOR_SEVERAL_LINES
        for classes, part in self._projections(members):
            if (gain := max(gain, against_one_hump(classes, part, False).gain - allowance)) > _ABOUT_AS_GOOD:
                break
        return Evidence(gain)

    def _own_classes(self, members: Members) -> Classes:
        """These components' share of the rows, out to where others take over. Beyond that the sharing is guesswork."""
        part = self._mixture.part(members)
        classes = self._line.classes(part)
        joints = normalised(self._mixture.log_joint_between(classes.edges[:-1], classes.edges[1:]))
        own = joints[:, list(members)].sum(axis=1)
        first, last = classes.edges.searchsorted([part.means.min(), part.means.max()]) - 1
        others = np.flatnonzero(own < 0.5)
        first, last = others[others < first].max(initial=-1) + 1, others[others > last].min(initial=len(own))
        classes = classes._replace(counts=self._worth * own * classes.counts)
        return classes.take(first, last) if last - first > 4 else classes

    def _projections(self, members: Members) -> Iterator[tuple[Classes, Mixture]]:
        part, amounts = self._mixture.part(members), self._amounts * self._shares[:, list(members)].sum(axis=1)
        is_own = amounts > 1e-4 * self._amounts
        if np.count_nonzero(is_own) < 3:
            return
        points, amounts = self._points[:, is_own], self._worth * amounts[is_own]
        for cut in self._cuts(members):
            (mean, spread), (other_mean, other_spread) = (
                self._mixture.part(half).moments() for half in self._halves(cut)
            )
            for lean in _LEANS:
                direction = np.linalg.solve(lean * spread + (1 - lean) * other_spread, other_mean - mean)
                direction /= np.sqrt(direction @ spread @ direction)
                along = Mixture(part.weights, part.means @ direction, np.sqrt(part.covariances @ direction @ direction))
                order = (places := direction @ points).argsort()
                yield Line(places[order], amounts[order]).classes(along), along


def _union(*sets: Members) -> Members:
    return tuple(sorted(j for one in sets for j in one))
