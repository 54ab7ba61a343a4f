"""What a run and a fit can both say about rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gmm_core.basics import DataError, Floats, Ints, require_instance
from gmm_core.charts.density import responsibility_chart
from gmm_core.charts.views import Backdrop
from gmm_core.data.observations import Observations
from gmm_core.data.values import Values, labels_of, require_same_index, values_of
from gmm_core.model.histogram import Histogram
from gmm_core.model.mixture import Mixture, normalised
from gmm_core.model.rows import log_joints, membership
from gmm_core.words import counted, listed, quoted

from .truth import Agreement, beside_truth

if TYPE_CHECKING:
    import altair as alt


_SLICE = 50_000  # rows at a time, to bound the memory


class Estimate:
    """A mixture, with the data from which it was estimated."""

    mixture: Mixture
    data: Observations

    @property
    def colour_order(self) -> tuple[int, ...]:
        """Each component's place in the palette."""
        return tuple(range(self.mixture.k))

    def responsibilities(self, x: Any) -> Floats:
        """The probability of each component, given each row.

        A row is taken as the fit took it: a coarsely rounded value is its interval, "<0.5" an open one, and an
        incomplete row its known cells. Any point masses come after the components.

        Parameters
        ----------
        x : a value, a row, or a list, array, Series, DataFrame or Histogram
            In the original units. A DataFrame's columns are matched by name.

        Returns
        -------
        array of n × K, and a column more for each point mass
            NaN for a row that is missing, is a value that was set aside, or has no logarithm on the log scale.
        """
        return np.concatenate([self._responsibilities_of(values) for values in self._slices(x)])

    def probabilities(self, x: Any) -> Floats:
        """Another name for `responsibilities`, which for groups are the groups' probabilities."""
        return self.responsibilities(x)

    def predict(self, x: Any) -> Ints:
        """Each row's likeliest component, counted from 0; −1 for a row that has no `responsibilities`."""
        return np.concatenate([_likeliest(self._responsibilities_of(values)) for values in self._slices(x)])

    def log_density(self, x: Any) -> Floats:
        """The log of the fitted density at each row, in the original units. `x` is as for `responsibilities`.

        A rounded value has log(P / width), one beyond a limit log P, and one on a point mass the log of its share.
        With no point masses, the fitted rows' values sum to the log-likelihood.
        """
        return np.concatenate([self._log_density_of(values) for values in self._slices(x)])

    def memberships(self, x: Any, beside: pd.DataFrame | None = None) -> pd.DataFrame:
        """Each row's likeliest `component`, counted from 1, then `probability_1`, `probability_2`, …

        Parameters
        ----------
        x
            As for `responsibilities`.
        beside : DataFrame, optional
            The same rows with any columns, which come first. If a name is taken, the new ones begin with `fitted_`.

        Returns
        -------
        DataFrame
            With the index of `beside`, or else of `x`. The new cells are empty for a row that has no probabilities.
        """
        shares = self.responsibilities(x)
        likeliest = _likeliest(shares)
        table = pd.DataFrame(shares, columns=[f"probability_{j + 1}" for j in range(shares.shape[1])])
        table.insert(0, self._unit, pd.Series(likeliest + 1, dtype="Int64").mask(likeliest < 0))
        if beside is None:
            has_index = isinstance(x, pd.Series | pd.DataFrame) and len(x) == len(table)
            return table.set_axis(x.index) if has_index else table
        require_instance("table beside them", beside, pd.DataFrame)
        require_same_index(x, beside)
        if len(beside) != len(table):
            raise DataError(
                f"`beside` has {len(beside):,} rows and the values have {len(table):,}. Give the same rows."
            )
        while table.columns.isin(beside.columns).any():
            table = table.add_prefix("fitted_")
        return pd.concat([beside, table.set_axis(beside.index)], axis=1)

    def agreement(self, x: Any, labels: Any, counts: Any = None) -> Agreement:
        """Compare the likeliest components with the true classes.

        Parameters
        ----------
        x
            As for `responsibilities`.
        labels : array of n
            Each row's true class. A row with no label, or no component, is not counted.
        counts : array of n, optional
            How often each row occurred.

        Returns
        -------
        Agreement
        """
        require_same_index(x, labels)
        if (values := values_of(self._rows(x), counts)).is_histogram:
            raise DataError("A histogram's classes have no labels. Give a value and a label for each observation.")
        columns = pd.RangeIndex(1, self.responsibilities(values.take(slice(0))).shape[1] + 1, name=self._unit)
        return Agreement.of(labels_of(labels, len(values)), self.predict(values), columns, values.counts)

    def beside_truth(self, truth: Mixture) -> pd.DataFrame:
        """Each parameter's `estimate`, `truth` and `error`, with the components matched by mean and sd."""
        self.data.require_mixture("truth", truth)
        return beside_truth(self.mixture, truth, self.data.names)

    def plot_responsibilities(self, bins: int = 50) -> alt.LayerChart:
        """Each component's or group's probability along the axis of a histogram with `bins` bars, for one variable."""
        self._require_one_variable("Curves of responsibility")
        backdrop = Backdrop(self.data, bins, self.data.from_fitted_scale(self.mixture.means).tolist())
        return responsibility_chart(backdrop, self.mixture, order=self.colour_order, members=self._sets)

    @property
    def _sets(self) -> Sequence[Sequence[int]] | None:
        """The components of each group, if the answers are about groups."""
        return None

    @property
    def _unit(self) -> str:
        """What a row is assigned to."""
        return "group" if self._sets else "component"

    def _require_one_variable(self, wanted: str) -> None:
        if self.data.d > 1:
            raise DataError(f"{wanted} are given for one variable only.")

    def _rows(self, x: Any) -> Values:
        names = self.data.names
        if isinstance(x, pd.Series) and len(names) > 1:
            x = x.to_frame().T
        if isinstance(x, pd.DataFrame) and set(names) <= set(map(str, x.columns)):
            x = x.rename(columns=str)[list(names)]
        elif isinstance(x, pd.DataFrame) and len(names) > 1 and _has_names(x.columns) and _has_names(names):
            lacking = listed(quoted(name) for name in names if name not in map(str, x.columns))
            raise DataError(
                f"These rows have no column {lacking}. Name their columns as the fit's, or give an array in its order."
            )
        dimensions_of_a_row = 0 if len(names) == 1 else 1
        is_one_row = not isinstance(x, Histogram | Values) and np.ndim(x) == dimensions_of_a_row
        values = values_of([x] if is_one_row else x)
        if len(values.names) != len(names):
            given = counted(len(values.names), "variable")
            raise DataError(f"The fit is of {listed(map(quoted, names))}, and these values have {given}.")
        return values

    def _slices(self, x: Any) -> Iterator[Values]:
        values = self._rows(x)
        for start in range(0, max(len(values), 1), _SLICE):
            yield values.take(slice(start, start + _SLICE))

    def _log_joints(self, rows: Values) -> Floats:
        on_scale = self.data.to_fitted_scale
        if rows.ranges is None:
            return log_joints(self.mixture, on_scale(rows.exact))
        seen = (whole := on_scale(rows.ranges)).clip(*self.data.within)
        # A new interval that could not have been seen at all still has a component.
        return log_joints(self.mixture, on_scale(rows.exact), np.where(seen[0] < seen[1], seen, whole))

    @np.errstate(all="ignore")
    def _responsibilities_of(self, values: Values) -> Floats:
        shares = normalised(self._log_joints(self.data.recording.as_fitted(values)))
        shares = shares @ membership(self._sets, self.mixture.k).T if self._sets else shares
        if not self.data.masses:
            return shares
        in_masses = self.data.recording.in_masses(values)
        rest = 1 - in_masses.sum(axis=1, keepdims=True)
        return np.c_[np.where(rest > 0, rest * shares, 0), in_masses]

    @np.errstate(all="ignore")
    def _log_density_of(self, values: Values) -> Floats:
        data, rows = self.data, self.data.recording.as_fitted(values)
        shares = np.array([mass.share for mass in data.masses])
        terms = np.logaddexp.reduce(self._log_joints(rows), axis=1) + np.log(
            (1 - shares.sum()) / data.seen_share(self.mixture)
        )
        if data.log:
            terms -= np.where(rows.is_exact, np.log(rows.exact[0]), 0)
        if rows.ranges is not None:
            widths = rows.ranges[1] - rows.ranges[0]
            terms -= np.where(values.is_exact & np.isfinite(widths), np.log(widths), 0)
        places = data.to_fitted_scale(values.exact[0])
        terms[(places < data.within[0]) | (places > data.within[1])] = -np.inf
        parts = data.recording.in_masses(values)
        of_curve = np.where(parts.sum(axis=1) < 1, np.exp(terms) * data.recording.step, 0)
        return np.where(parts.any(axis=1), np.log((parts > 0) @ shares + of_curve), terms)


def _has_names(columns: Sequence[Any]) -> bool:
    """Not the 0, 1, 2 or x1, x2, x3 that an array's columns get."""
    return any(str(name) not in (str(at), f"x{at + 1}") for at, name in enumerate(columns))


def _likeliest(shares: Floats) -> Ints:
    return np.where(np.isnan(shares[:, 0]), -1, shares.argmax(axis=1))
