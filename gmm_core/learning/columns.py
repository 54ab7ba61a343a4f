"""Which printed column is which parameter, and which row which iteration. The numbers decide, not the layout."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gmm_core.basics import Bools, Floats, Ints
from gmm_core.model.matching import best_assignment

from .printout import Printout

NAMES = ("weight", "mean", "sd", "variance")
_WEIGHT, _MEAN, _SD, _VARIANCE = range(4)
_SPREAD = r"\b(s|sd|sds|std|stds|stdev|sig|sigmas?|v|vars?|variances?|covs?|σ)\b|dev"
_LABELS = {
    _WEIGHT: r"\b(w|p|pis?|phi|alphas?|lambda|tau|priors?|π|α)\b|weight|mix|prop",
    _MEAN: r"\b(m|mus?|μ)\b|mean|cent",
    _SD: _SPREAD,
    _VARIANCE: _SPREAD,
}
_CHANGE = r"delta|change|diff|gain|improv|Δ|\bd ?ll|tol|time|err|elapsed"
_LIKELIHOOD = r"\b(l|ll|lnl|nll|logl)\b|lik"
# What a parameter costs a reading: at least _WRONG if its column disagrees, and _UNREAD if it has none.
_WRONG, _UNREAD = 0.05, 0.6
_JUDGED = 6  # rows. The first count most: a faulty run drifts away from every known path.


class Reading(NamedTuple):
    """One way to understand the printout."""

    rows: Printout
    iterations: Ints  # of each row
    columns: Ints  # those that hold parameters
    kinds: Ints  # of each of these: a position in NAMES
    components: Ints
    others: list[int]  # the remaining columns, less any that count
    cost: float

    def expected(self, table: Floats) -> Floats:
        """rows × suspects × columns, from iterations × suspects × 4 × K."""
        return table[self.iterations][..., self.kinds, self.components]

    def agreement(self, table: Floats) -> Bools:
        return agrees(
            self.rows.values[:, None, self.columns], self.rows.slack[:, None, self.columns], self.expected(table)
        )

    def described(self) -> str:
        """The first row, as it was understood."""
        cells = zip(self.kinds, self.components, self.rows.values[0, self.columns], strict=True)
        return ", ".join(f"{NAMES[kind]} {j + 1} = {value:.7g}" for kind, j, value in cells)


def agrees(values: Floats, slack: Floats, expected: Floats) -> Bools:
    # A millionth is allowed for arithmetic. Code that breaks down where EM does prints NaN, 0 or anything.
    is_near = np.abs(values - expected) <= slack + 1e-6 * np.abs(expected) + 1e-12
    return is_near | (np.isnan(expected) & ~(np.abs(values) > 0))


def is_likelihood(label: str) -> bool:
    return bool(re.search(_LIKELIHOOD, label) and not re.search(_CHANGE, label))


def _counters(rows: Printout) -> Bools:
    """The columns of whole numbers, printed as such, that never fall: iterations, and components' numbers."""
    values = rows.values
    is_whole = (rows.slack == 0.5).all(axis=0) & (values >= 0).all(axis=0) & (np.diff(values, axis=0) >= 0).all(axis=0)
    is_named = [any(re.search(pattern, label) for pattern in _LABELS.values()) for label in rows.labels]
    is_first = np.arange(values.shape[1]) == 0  # A matrix prints its iterations as 1.0000.
    counts_up = len(values) > 1 and (values[:, 0] % 1 == 0).all() and (np.diff(values[:, 0]) > 0).all()
    return (is_whole | (is_first & counts_up)) & ~np.array(is_named) & (values < 1e9).all(axis=0)


def _numberings(rows: Printout) -> list[Ints]:
    return [column for column in rows.values.T[_counters(rows)].astype(int) if (np.diff(column) > 0).all()]


def is_numbered(rows: Printout) -> bool:
    return len(rows.values) > 1 and bool(_numberings(rows))


def timings(rows: Printout) -> Iterator[Ints]:
    """The iterations that the rows may be, the likeliest first. People count from 0 or 1, before the step or after."""
    for column in _numberings(rows)[:1]:
        yield from (column + shift for shift in (0, 1, -1) if column[0] + shift >= 0)
    if not is_numbered(rows):
        yield from (np.arange(len(rows.values)) + shift for shift in (0, 1))


def reading_of(rows: Printout, iterations: Ints, table: Floats, suspect: int) -> Reading:
    """Each parameter takes the column nearest to what it is for this suspect."""
    k, is_counter = table.shape[-1], _counters(rows)
    is_other = np.array([bool(re.search(f"{_LIKELIHOOD}|{_CHANGE}", label)) for label in rows.labels])
    pool = np.flatnonzero(~is_counter & ~is_other)
    values, slack = (part[:_JUDGED, pool, None, None] for part in (rows.values, rows.slack))
    expected = table[iterations[:_JUDGED], suspect][:, None]
    apart = np.fmin(np.abs(values - expected) / (np.abs(values) + np.abs(expected)), 1)
    costs = np.where(agrees(values, slack, expected), 0, _WRONG + apart)
    costs = np.average(costs, axis=0, weights=0.5 ** np.arange(len(costs)))  # columns × 4 × K
    labelled = {kind for kind, pattern in _LABELS.items() if any(re.search(pattern, label) for label in rows.labels)}
    options = [_assigned(costs, np.array([_WEIGHT, _MEAN, spread]), labelled) for spread in (_SD, _VARIANCE)]
    cost, cells = min(options, key=lambda option: option[0])
    places, kinds, components = np.array(sorted(cells), int).reshape(-1, 3).T
    others = [column for column in np.flatnonzero(~is_counter).tolist() if column not in pool[places]]
    return Reading(
        rows, iterations, pool[places], kinds, components, others, round(cost + _UNREAD * (3 * k - len(cells)), 9)
    )


def _assigned(costs: Floats, kinds: Ints, labelled: set[int]) -> tuple[float, list[tuple[int, int, int]]]:
    """The cost, and (column, kind, component) for each parameter that was printed."""
    columns, _, k = costs.shape
    flat = np.minimum(costs[:, kinds].reshape(columns, -1), _UNREAD)
    found = [(column, kinds[at // k], at % k) for column, at in zip(*best_assignment(flat), strict=True)]
    cells = []
    for kind in kinds:
        own = [cell for cell in found if cell[1] == kind]
        exact = [cell for cell in own if costs[cell] < _WRONG]
        # Other numbers may happen to lie near a parameter that was not printed, and the last weight is often left out.
        is_printed = bool(exact) or (kind in labelled if labelled else len(own) >= k - (kind == _WEIGHT))
        is_complete = (
            kind == _WEIGHT
            and len(exact) == k - 1
            and all(costs[cell] >= _UNREAD / 2 for cell in own if cell not in exact)
        )
        wrong = [cell for cell in own if cell not in exact]
        if all(costs[cell] >= _UNREAD for cell in wrong):  # Nothing but their order tells them apart.
            wrong = [(one[0], kind, j) for one, j in zip(wrong, sorted(cell[2] for cell in wrong), strict=True)]
        cells += exact if is_complete else exact + wrong if is_printed else []
    return sum(min(costs[cell], 0.9 * _UNREAD) for cell in cells), cells
