"""The groups in the data: a fit's components, joined where they only draw one population's shape."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gmm_core.basics import MAX_LEVELS, DataError, Floats, Progress, no_progress, require_one_of
from gmm_core.charts.views import Axes
from gmm_core.data.binning import limits_of
from gmm_core.data.observations import Observations, PointMass
from gmm_core.data.preparation import taken_like
from gmm_core.data.values import Values, labels_of
from gmm_core.grouping.joining import Members
from gmm_core.model.mixture import Mixture
from gmm_core.model.normal import Z_95
from gmm_core.model.rows import membership
from gmm_core.notebook import as_html
from gmm_core.words import counted, listed, percent, spelled, within_error

from . import cutoffs, methods
from .bootstrap import Bootstrap
from .choice import Choice
from .cutoff_rules import Rules, rule_table
from .estimate import Estimate
from .fit import Fit
from .group_table import Reading, group_table, widened
from .levels import share_table
from .notes import after_masses, fewest_rows, spreads_of
from .shapes import shape_of, what_sets_apart

if TYPE_CHECKING:
    import altair as alt


@dataclass(frozen=True, eq=False, repr=False)
class Groups(Estimate):
    """Populations of any shape, each drawn by one component or more, in order of their (first) mean.

    The methods for rows are those of a `Fit`, and answer about groups.

    Attributes
    ----------
    fit : Fit
        The mixture beneath.
    members : tuple of tuple of int
        Each group's components, counted from 0.
    choice : Choice
        The best fit for each number of components, on the scale that was chosen.
    other_count : int or None
        Another number of groups that is about as good. Pass it to `find_groups` as `count` to see that reading.
    """

    fit: Fit
    members: tuple[Members, ...]
    choice: Choice
    other_count: int | None = None
    _remarks: tuple[str, ...] = ()
    _other_fits: tuple[Fit, ...] = ()
    _is_count_given: bool = False
    _given: Values | None = None  # the rows in their order, unless they came prepared
    _index: pd.Index | None = None

    @property
    def mixture(self) -> Mixture:  # type: ignore[override]
        """That of `fit`."""
        return self.fit.mixture

    @property
    def data(self) -> Observations:  # type: ignore[override]
        """What was fitted."""
        return self.fit.data

    @property
    def count(self) -> int:
        """The number of groups, not counting point masses."""
        return len(self.members)

    @property
    def masses(self) -> tuple[PointMass, ...]:
        """They are numbered after the groups."""
        return self.fit.masses

    @property
    def colour_order(self) -> tuple[int, ...]:
        """Each component's place in the palette, which is that of its group."""
        return tuple(membership(self.members, self.mixture.k).argmax(axis=0).tolist())

    @cached_property
    def sentence(self) -> str:
        """Such as "One group, skewed to the right, with median 0.69"."""
        rows, groups = self.table()[: self.count], spelled(self.count, "group")
        parts = [self.mixture.part(members) for members in self.members]
        if self.data.d > 1:
            if self.count == 1:
                return "One group" if self.mixture.k == 1 else "One group, which is not normal in shape"
            shares = listed(map(percent, rows["share"]))
            return f"{groups.capitalize()}: {shares} of the rows, {what_sets_apart(parts, self.data.names)}"
        # A median has the digits that its error allows. Where that is unknown, its group's spread gives them.
        spreads = [spreads_of(part, self.data).max() for part in parts]
        errors = rows["median_se"].where(np.isfinite(rows["median_se"]) & (rows["median_se"] > 0), spreads)
        medians = [
            self._beyond_a_limit(median) or within_error(median, error)
            for median, error in zip(rows["median"], errors, strict=True)
        ]
        if self.count == 1 and not self.masses:
            shape, median = rows["shape"][0], f"median {medians[0]}"
            if shape.startswith("with "):
                return f"One group, {shape} and {median}"
            return ", ".join(filter(None, ["One group", shape, f"with {median}"]))
        each = (
            f"{percent(share)} {median if median[0].isalpha() else f'near {median}'}{f' ({shape})' if shape else ''}"
            for share, median, shape in zip(rows["share"], medians, rows["shape"], strict=True)
        )
        return after_masses(self.mixture, self.data, f"{groups}: {listed(each)}")

    @property
    def other_reading(self) -> str:
        """The note on `other_count`. Empty if there is none."""
        if not self.other_count:
            return ""
        fewer, more = sorted((self.count, self.other_count))
        if fewer == 1:
            return f"The data can hardly tell one group that is not normal from {spelled(more, 'overlapping group')}."
        return f"The data can hardly tell {spelled(fewer, 'group')} from {spelled(more, 'group')} that overlap more."

    @cached_property
    def cautions(self) -> tuple[str, ...]:
        """What a statistician would say of these groups."""
        small = [
            f"Group {number} rests on about {counted(rows, 'point')}: its estimates are rough."
            for number, members in enumerate(self.members, 1)
            if (rows := self.fit._rows_behind[list(members)].sum()) < fewest_rows(self.data)
        ]
        return (
            *filter(None, [self.other_reading]),
            *self._remarks,
            *small,
            *self._unsettled(),
            *self.fit._cautions_on_the_data,
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """What was done to the data, then the cautions."""
        return self.data.notes + self.cautions

    def table(self) -> pd.DataFrame:
        """A row for each group, then each point mass.

        Returns
        -------
        DataFrame
            `group`, and its `share` of all rows with `_se`, `_low` and `_high` (95%). For one variable, the `median`
            with the same, the `lowest` and `highest` of its middle 95%, and its `shape`, all in the original units.
            For several, each variable's `mean_` and `sd_`.
        """
        return self._table.copy()

    def cutoffs(self) -> Floats:
        """Every value within the data at which the likeliest group changes, for one variable."""
        return self.data.from_fitted_scale(self._cutoffs)

    def cutoff_table(self) -> pd.DataFrame:
        """A row for each cut-off.

        Returns
        -------
        DataFrame
            `cutoff`, with the `low` and `high` of its 95% interval; the likeliest group `below` and `above` it; and
            `share_of_below_across` and `share_of_above_across`, which run only as far as the next cut-off.
        """
        table = cutoffs.cutoff_table(self.mixture, self.data, self.members, self._cutoffs)
        errors = cutoffs.errors_of(table, self._cutoffs, self.members, self.fit._errors, self.data)
        theirs = [
            fit.data.from_fitted_scale(cutoffs.between_groups(fit.mixture, members, fit.data))
            for fit, members in self._rivals
        ]
        gaps = [self.data.to_fitted_scale(some) - self._cutoffs[:, None] for some in theirs if len(some)]
        reach = Z_95 * widened(errors, [np.abs(gap).min(axis=1) for gap in gaps])
        low, high = self.data.from_fitted_scale(self._cutoffs + np.array([[-1], [1]]) * reach)
        return pd.concat([table[["cutoff"]].assign(low=low, high=high), table.drop(columns="cutoff")], axis=1)

    def cutoff_rules(self, negative: int = 1, sds: float = 3.0, quantile: float = 0.99) -> pd.DataFrame:
        """Three ways to part negative from positive: equal probability, a mean + so many sds, and a quantile.

        Parameters
        ----------
        negative : int
            The groups up to this one, counted from 1, are negative. Point masses play no part.
        sds, quantile : float
            Of the negative groups, in the original units.

        Returns
        -------
        DataFrame
            A row for each `rule`: its `cutoff` with `low` and `high` (95%), and the `sensitivity` and `specificity`
            that it gives, each with `_low` and `_high`.
        """
        self._require_one_variable("Cut-offs")
        if self.count < 2:
            raise DataError("There is only one group, so nothing to cut off. If you know of two, pass count=2.")
        require_one_of("The last negative group", negative, range(1, self.count))
        if not (0 < quantile < 1 and 0 <= sds < np.inf):
            raise DataError("The quantile must lie between 0 and 1, and the number of sds be 0 or more.")
        return rule_table(Reading(self.fit, self.members), self._rivals, Rules(negative, sds, quantile))

    def shares(self, by: Any, x: Any = None, progress: Progress = no_progress) -> pd.DataFrame:
        """Each level's shares of the groups, whose shapes come from all rows.

        Parameters
        ----------
        by : array or Series of n
            Each row's level, such as its site, age class or year. A row with none is left out.
        x : optional
            The rows, as for `responsibilities`. By default, those that `find_groups` was given.
        progress : callable, optional

        Returns
        -------
        DataFrame
            A row for each `level` and `group` (then each point mass): its `share` with `low` and `high` (95%), and the
            level's `rows`. Where a level's groups have moved from the common ones these are NaN, and `note` says so.
        """
        if x is None and self._given is None:
            raise DataError("These groups are of prepared data, whose rows are not kept. Pass the rows as x.")
        values = self._rows(self._given if x is None else x)
        if values.is_histogram:
            raise DataError("A histogram's classes have no levels. Give a row for each class and level, with counts=.")
        index = self._index if x is None else getattr(x, "index", None)
        if isinstance(by, pd.Series) and isinstance(index, pd.Index) and not index.equals(by.index):
            if not (by.index.is_unique and index.isin(by.index).all()):
                raise DataError("The levels and the rows have different indexes. Give the same rows.")
            by = by.loc[index]
        labels = labels_of(by, len(values))
        is_used = ~np.isnan(self.responsibilities(values)[:, 0])
        for amounts in (values.counts, values.weights):
            is_used &= True if amounts is None else amounts > 0
        if not 0 < len(codes := np.unique(labels.codes[is_used & (labels.codes >= 0)])) <= MAX_LEVELS:
            too_many = f"There are {len(codes):,} levels. Give at most {MAX_LEVELS}, by putting the values in classes."
            raise DataError(too_many if len(codes) else "No fitted row has a level.")
        levels = {
            labels.categories[code]: taken_like(self.data, values.take(is_used & (labels.codes == code)))
            for code in codes
        }
        return share_table(Reading(self.fit, self.members), self._rivals, levels, progress)

    def methods(self) -> str:
        """A paragraph for a paper: the data, what was done to them, the model, the estimates and the version."""
        return methods.of_groups(self, self._is_count_given)

    def misassigned(self) -> Floats:
        """The expected share of each group that the cut-offs give to another."""
        return cutoffs.misassigned(self.mixture, self.members, self._cutoffs)

    def plot(self, bins: int = 50, axes: Axes = (0, 1), bootstrap: Bootstrap | None = None) -> alt.LayerChart:
        """A filled curve or an ellipse for each group, with its components faint within it. See `Fit.plot`."""
        return self.fit._chart(bins, axes, bootstrap, self.members, self.cutoffs)

    def to_json(self) -> str:
        """The text of a parameter file, which `read_parameters` opens."""
        return replace(self.fit._parameters, members=self.members).to_json()

    def save(self, path: str | Path) -> None:
        """Write `to_json` to a file."""
        Path(path).write_text(self.to_json(), "utf-8")

    @cached_property
    def _rivals(self) -> list[Reading]:
        """Other fits that give as many groups. Groups that are each one normal have no shape to be unsure of."""
        if self.data.d > 1 or self.count == 1 or (self.count == self.mixture.k and not self.fit.log):
            return []
        return [Reading(other, other.members) for other in self._other_fits if len(other.members) == self.count]

    @cached_property
    def _table(self) -> pd.DataFrame:
        table = group_table(Reading(self.fit, self.members), self._rivals)
        if self.data.d > 1:
            return table
        shapes = [shape_of(self.mixture.part(members), self.data) for members in self.members]
        return table.assign(shape=[*shapes, *["a point mass"] * len(self.masses)])

    @cached_property
    def _cutoffs(self) -> Floats:
        self._require_one_variable("Cut-offs")
        return cutoffs.between_groups(self.mixture, self.members, self.data)

    def _beyond_a_limit(self, median: float) -> str:
        lower, upper = self.data.from_fitted_scale(self.data.intervals)
        floor, ceiling = limits_of(self.data)
        if median < floor and median < (least := upper[np.isinf(self.data.intervals[0])].min()):
            return f"below {least:.6g}"
        if median > ceiling and median > (most := lower[np.isinf(upper)].max()):
            return f"above {most:.6g}"
        return ""

    def _unsettled(self) -> Iterator[str]:
        for row in self._table[: self.count if self.data.d == 1 else 0].itertuples():
            if where := self._beyond_a_limit(row.median):
                yield f"Most of group {row.group} lies {where}, unmeasured: its median and shape are extrapolated."
            elif np.isinf([row.share_se, row.median_se]).any():
                yield f"The values are too coarse or too few to settle group {row.group}'s share or median."

    @property
    def _sets(self) -> Sequence[Members] | None:
        return self.members

    def __repr__(self) -> str:
        return "\n".join([self.sentence, self.table().filter(regex="^(?!.*_se$)").to_string(index=False), *self.notes])

    def _repr_html_(self) -> str:
        return as_html(self.sentence, self.table(), self.notes)
