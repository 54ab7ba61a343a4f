"""How many components: the best fit for each K, compared by BIC."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from gmm_core.basics import DataError, Progress, no_progress, require_whole, stage
from gmm_core.charts.checks import criteria_chart
from gmm_core.data.observations import Observations
from gmm_core.data.preparation import prepare, with_zeros_censored
from gmm_core.data.truncation import Within
from gmm_core.engine.constraints import Constraints
from gmm_core.notebook import as_html
from gmm_core.search.schedule import Search
from gmm_core.words import counted, spelled

from . import methods
from .fit import Fit, best_of
from .labels import require_no_label
from .notes import LOG_SCALE_MUST_WIN_BY

if TYPE_CHECKING:
    import altair as alt


# In BIC, and twice this with several variables. The full search seldom gains so much on a quick look.
_OUT_OF_REACH = 10
_LEAST_GAIN = 0.004  # in BIC for each row. With a million rows, ever more components would smooth a skewed group.
_ENOUGH_SPARE = 0.9  # of the rows
# Gaps in BIC, and the verdict below, between and above them.
_FAIR, _CLEAR, _VERY_CLEAR = 2, 6, 10
_VERDICTS = ("A toss-up", "A fair choice", "A clear choice", "A very clear choice")


class SkewAdvice(NamedTuple):
    """What the log scale would do. `note` is empty unless BIC prefers it."""

    note: str = ""
    matters: bool = False  # whether it changes the number of components, or wins clearly


@dataclass(frozen=True, eq=False, repr=False)
class Choice:
    """The best fit for each K, compared by BIC.

    Attributes
    ----------
    fits : dict of int to Fit
        A K with only collapsed fits has none.
    max_k : int
        The most components that were tried.
    rough : frozenset of int
        The Ks so far behind that their search was cut short.
    """

    fits: dict[int, Fit]
    max_k: int
    rough: frozenset[int]
    _fewest: int = 1

    @cached_property
    def k(self) -> int:
        """The number of components with the lowest BIC, unless there are too few rows to trust that."""
        return min(self.fits, key=lambda k: criterion(self.fits[k]))

    @property
    def best(self) -> Fit:
        """The fit with `k` components."""
        return self.fits[self.k]

    @property
    def cautions(self) -> tuple[str, ...]:
        """Those of the best fit, and whether there were too few rows for more components."""
        return (*self.best.cautions, *filter(None, [self._too_few_rows]))

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What was done to the data, the cautions, and whether the log scale is clearly better."""
        advice = self.skew_advice()
        return (*self.best.data.notes, *self.cautions, *([advice.note] if advice.matters else []))

    @property
    def _cautions_on_the_choice(self) -> list[str]:
        at_the_limit = f"No more than {spelled(self.k, 'component')} were tried, and more might draw the data better."
        return list(filter(None, [self._too_few_rows, at_the_limit if self.k == self.max_k > 1 else ""]))

    @property
    def _too_few_rows(self) -> str:
        if self.best.bic == min(found.bic for found in self.fits.values()):
            return ""
        return (
            f"There are too few rows that differ to tell more than {spelled(self.k, 'component')} from chance. More "
            f"have a lower BIC, as they would on {counted(self.best.data.n, 'such row')} of noise."
        )

    def table(self) -> pd.DataFrame:
        """A row for each K tried. One with only collapsed fits has an infinite BIC."""
        rows = map(self._row, range(self._fewest, self.max_k + 1))
        return pd.DataFrame(rows, columns=["k", "log_likelihood", "bic", "aic", "remark"])

    @property
    def clarity(self) -> str:
        """How clear the choice is, on the usual scale for differences in BIC."""
        chosen = spelled(self.k, "component")
        if not (others := [k for k in self.fits if k != self.k]):
            return f"Only {chosen} could be compared."
        if self._too_few_rows:
            return self._too_few_rows
        runner_up = min(others, key=lambda k: self.fits[k].bic)
        gap = self.fits[runner_up].bic - self.best.bic
        verdict = _VERDICTS[np.digitize(gap / self.best.design_effect, [_FAIR, _CLEAR, _VERY_CLEAR])]
        text = f"{verdict}: BIC prefers {chosen} to {spelled(runner_up, 'component')} by {gap:,.1f}."
        if len(self.best.members) < self.k:
            text += f" They form {spelled(len(self.best.members), 'group')}."
        if (by_aic := min(self.fits, key=lambda k: self.fits[k].aic)) != self.k:
            text += f" AIC, which charges less for each component, prefers {by_aic}."
        if self.k == self.max_k:
            text += " That is the most that was tried, so there may be more."
        return text

    def methods(self) -> str:
        """A paragraph for a paper, as `Fit.methods` gives it, with how the number of components was chosen."""
        return methods.of_fit(self.best, self)

    def skew_advice(self, progress: Progress = no_progress) -> SkewAdvice:
        """Fit the same values on the log scale, and say whether BIC prefers that."""
        plain = self.best
        if plain.log or not plain.data.is_positive:
            return SkewAdvice()
        if (rows := with_zeros_censored(plain.data)) is not plain.data:
            plain = choose_k(rows, self.k, covariance=plain.covariance).best
        logged = choose_k(rows, self.k, covariance=plain.covariance, log=True, progress=progress)
        if (gain := plain.bic - logged.best.bic) < 0.05:  # It would print as 0.0.
            return SkewAdvice()
        prefers = "prefers" if gain > LOG_SCALE_MUST_WIN_BY else "slightly prefers"
        note = f"BIC {prefers} the log scale, by {gain:,.1f}, with {spelled(logged.k, 'log-normal component')}."
        if logged.k < self.k:
            return SkewAdvice(f"{note} Skew is the commonest cause of too many components.", matters=True)
        return SkewAdvice(note, matters=gain > LOG_SCALE_MUST_WIN_BY)

    def plot(self) -> alt.LayerChart:
        """BIC and AIC against K."""
        return criteria_chart(self.table())

    def _row(self, k: int) -> tuple[int, float, float, float, str]:
        if k not in self.fits:
            return k, -np.inf, np.inf, np.inf, "only collapsed fits"
        found, remark = self.fits[k], ""
        if k == self.k:
            remark = "chosen"
        elif found.bic < self.best.bic:
            remark = "too few rows"
        elif k in self.rough:
            remark = "far behind"
        return k, found.log_likelihood, found.bic, found.aic, remark

    def __repr__(self) -> str:
        return f"{self.clarity}\n{self.table().to_string(index=False)}"

    def _repr_html_(self) -> str:
        return as_html(self.clarity, self.table(), self.notes)


def criterion(found: Fit) -> float:
    """BIC, charging more where rows are copies, or few are left over to estimate the spread.

    With few rows, some split of mere noise leaves almost no spread in some direction. The ranking guards full
    covariances and one variable against that.
    """
    data, k = found.data, found._best.k
    if (copies := data.recording.copies) > 1:
        return found.bic + found.free_parameters * (copies * np.log(data.n / copies) - np.log(data.n))
    if data.d == 1 or found.covariance == "full" or k == 1:
        return found.bic
    spare = data.n - k - 1 - (data.d if found.covariance == "tied" else 2)
    if spare > _ENOUGH_SPARE * data.n:
        return found.bic
    added = found.free_parameters - Constraints(found.covariance, data.scaling).free_parameters(1)
    return found.bic + added * np.log(data.n) * (data.n / spare - 1) if spare > 0 else np.inf


def choose_k(
    data: Any,
    max_k: int = 6,
    seed: int = 0,
    covariance: str = "full",
    *,
    log: bool = False,
    counts: Any = None,
    weights: Any = None,
    within: Within | None = None,
    progress: Progress = no_progress,
) -> Choice:
    """Fit 1 to `max_k` components and choose the lowest BIC.

    Every K that could win is fitted as `fit` would. One that a first look puts far behind keeps that look.

    Parameters
    ----------
    data : list, array, Series, DataFrame or Histogram
    max_k : int
        The most components to try.
    seed, covariance, log, counts, weights, within, progress
        As for `fit`.

    Returns
    -------
    Choice
    """
    require_whole("max_k", max_k, 1)
    chooser = Chooser(prepare(data, log, counts=counts, weights=weights, within=within).ordered(), seed, covariance)
    chooser.try_up_to(max_k, progress)
    return chooser.choice()


class Chooser:
    """Tries one K after another. Fits with fewer than `fewest` components only serve to grow the others from."""

    def __init__(self, data: Observations, seed: int, covariance: str, fewest: int = 1) -> None:
        self._data, self._seed, self._fewest = data, seed, fewest
        self._constraints = Constraints.of(covariance, None, 1, data.scaling, data.centres)
        self._search = Search(data, self._constraints, seed)
        self._found = self._search.maxima(1, self._constraints)
        self._fits: dict[int, Fit] = {}
        self._rough: set[int] = set()
        self.tried, self.lowest = 0, np.inf

    def try_up_to(self, max_k: int, progress: Progress) -> None:
        data, constraints, most = self._data, self._constraints, self._data.distinct(max_k)
        reach = _OUT_OF_REACH * min(data.d, 2)
        for k in range(self.tried + 1, most + 1):
            begin, end = ((k - 1) / most) ** 2, (k / most) ** 2
            if k > 2:
                self._found = self._search.estimate(self._found.batch[:1], stage(progress, begin, begin))
            if k > 2 and (look := best_of(self._found, data, constraints)) and criterion(look) > self.lowest + reach:
                self._rough.add(k)
            elif k > 1:
                self._found = self._search.maxima(k, constraints, stage(progress, begin, end))
            if k >= self._fewest and (best := best_of(self._found, data, constraints)):
                self._fits[k], self.lowest = best, min(self.lowest, criterion(best))
            self.tried = k

    def may_need_more(self, max_k: int) -> bool:
        """Whether the last two Ks improved the fit by a useful amount, and another can be tried."""
        before = min((criterion(found) for k, found in self._fits.items() if k < self.tried - 1), default=np.inf)
        return before - self.lowest > _LEAST_GAIN * self._data.n and self.tried < self._data.distinct(max_k)

    def choice(self) -> Choice:
        covariance = self._constraints.covariance
        choice = Choice(dict(self._fits), self.tried, frozenset(self._rough), self._fewest)
        best = choice.best if self._fits else None
        require_no_label(self._data, best, lambda others: choose_k(others, self.tried, self._seed, covariance).best)
        if not best and self._fewest > 1:
            raise DataError(f"With {self._fewest} components or more every fit collapses. The data hold fewer groups.")
        if not best:
            raise DataError("Even one component collapses: too few rows are complete. Leave out the emptiest column.")
        return choice
