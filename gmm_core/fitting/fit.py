"""The best fit for a given K."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gmm_core.basics import DataError, Floats, Progress, no_progress, require_instance, require_whole
from gmm_core.charts.checks import quantile_chart
from gmm_core.charts.density import fit_chart
from gmm_core.charts.plane import plane_fit_chart
from gmm_core.charts.views import Axes, Plane, has_log_axis, view_of
from gmm_core.data.observations import Observations, PointMass
from gmm_core.data.preparation import prepare, with_zeros_censored
from gmm_core.data.truncation import Within
from gmm_core.engine.batch import Batch, Solutions
from gmm_core.engine.constraints import Constraints, Fixed
from gmm_core.grouping.joining import Joining, Members
from gmm_core.model.mixture import Mixture
from gmm_core.notebook import as_html
from gmm_core.search.ranking import support_of
from gmm_core.search.schedule import Search

from . import cutoffs, goodness, methods, notes
from .bootstrap import Bootstrap, bootstrap
from .errors import Errors, errors_at
from .estimate import Estimate
from .labels import require_no_label
from .parameter_file import Parameters
from .table import parameter_table

if TYPE_CHECKING:
    import altair as alt

_SUSPICIOUSLY_STEADY = 10  # times less spread in the bootstrap than the standard error


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Estimate):
    """A maximum of the likelihood, with its components in order of their (first) mean.

    Attributes
    ----------
    mixture : Mixture
        Of the logarithms when `log` is true. The methods still take and give original units.
        It describes the rows outside any point masses, so its weights sum to 1.
    log_likelihood : float
        The total of those rows, in the original units.
    data : Observations
        What was fitted.
    """

    log_likelihood: float
    data: Observations
    _constraints: Constraints
    _best: Batch  # of one
    _rivals: Solutions

    @cached_property
    def mixture(self) -> Mixture:  # type: ignore[override]
        return self._best.mixture(0, self.data.scaling)

    @property
    def covariance(self) -> str:
        """The type of covariance that was fitted."""
        return self._constraints.covariance

    @property
    def log(self) -> bool:
        """Whether the components are log-normal."""
        return self.data.log

    @cached_property
    def free_parameters(self) -> int:
        """How many parameters BIC and AIC charge for."""
        return self._constraints.free_parameters(self._best.k)

    @cached_property
    def design_effect(self) -> float:
        """How many times sampling weights inflate a chance gain in log-likelihood, and so BIC's and AIC's charge."""
        return 1.0 if self.data.row_weights is None else float(np.mean(support_of(self.data, self._best).row_weight))

    @property
    def _charged_parameters(self) -> float:
        return self.free_parameters * self.design_effect

    @property
    def masses(self) -> tuple[PointMass, ...]:
        """Each value that repeats too often for any curve, with its `share` of all rows."""
        shares = self.data.mass_shares(self.mixture).tolist()
        return tuple(mass._replace(share=share) for mass, share in zip(self.data.masses, shares, strict=True))

    @property
    def bic(self) -> float:
        """Lower is better."""
        return float(self._charged_parameters * np.log(self.data.effective_n) - 2 * self.log_likelihood)

    @property
    def aic(self) -> float:
        """Lower is better."""
        return 2 * self._charged_parameters - 2 * self.log_likelihood

    @cached_property
    def standard_errors(self) -> Floats:
        """For one variable: 3 × K, of the weights, means and sds."""
        errors = self._errors.of(lambda parameters: parameters.reshape(-1, 3 * self._best.k)).reshape(3, -1)
        return errors * np.r_[1, self.data.scaling.scale, self.data.scaling.scale][:, None]

    @cached_property
    def _errors(self) -> Errors:
        return errors_at(self.data, self._maximum("Standard errors"), self._constraints)

    @cached_property
    def members(self) -> tuple[Members, ...]:
        """The components of each group that they form, counted from 0."""
        return tuple(self._joining.groups()) if self._best.k > 1 else ((0,),)

    @cached_property
    def cautions(self) -> tuple[str, ...]:
        """What a statistician would say of this fit."""
        errors = self.standard_errors if self.mixture.d == 1 else None
        own = notes.on_components(self.mixture, self.data, self.members, self._rows_behind, errors)
        return (*own, *self._cautions_on_the_data, *notes.rival_note(self._rivals, self.log_likelihood, self.data))

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What was done to the data, the cautions, and whether the log scale is clearly better."""
        return (*self.data.notes, *self.cautions, *self._log_scale_note())

    @property
    def sentence(self) -> str:
        """Such as "Two groups: 36% near 54.6 and 64% near 80.1", or "Three components that form one group: …"."""
        return notes.summary_sentence(self.mixture, self.data, self.members)

    def table(self) -> pd.DataFrame:
        """A row for each component, then each point mass. One variable also gets standard errors and 95% intervals."""
        if self.mixture.d > 1:
            return self.mixture.table(self.data.names)
        return parameter_table(self.mixture, self._errors, self.standard_errors, self.data)

    def bootstrap(self, resamples: int = 1000, seed: int = 0, progress: Progress = no_progress) -> Bootstrap:
        """Refit resamples of the data. With several variables, this is how to get error bars.

        Parameters
        ----------
        resamples : int
        seed : int
        progress : callable, optional
            Called often with the share done. Raising from it abandons the work.

        Returns
        -------
        Bootstrap
            Its `table()` has standard errors and 95% percentile intervals.
        """
        resampled = bootstrap(self.data, self._best, self._constraints, resamples, seed, progress)
        # Where the likelihood is flat a refit stays where it began, which would pass for certainty.
        if (
            self.data.d == 1
            and (
                self.standard_errors > _SUSPICIOUSLY_STEADY * resampled.estimates.std(axis=0) + 1e-9 * self.mixture.sds
            ).any()
        ):
            raise DataError(
                "The data cannot settle some parameters, so resampling them would mislead. Fit fewer components."
            )
        return resampled

    def cutoffs(self) -> Floats:
        """Every value at which the likeliest component changes."""
        return self.data.from_fitted_scale(self.mixture.cutoffs())

    def cutoff_table(self) -> pd.DataFrame:
        """A row for each cut-off, with the share of each neighbour that lies across it.

        Returns
        -------
        DataFrame
            `cutoff`; the likeliest component `below` and `above` it; `share_of_below_across` and
            `share_of_above_across`, which run only as far as the next cut-off; and whether it is `within_data`.
        """
        cuts, places = self.mixture.cutoffs(), self.data.locations
        table = cutoffs.cutoff_table(self.mixture, self.data, self._each_alone, cuts)
        return table.assign(within_data=(cuts >= places.min()) & (cuts <= places.max()))

    def misassigned(self) -> Floats:
        """The expected share of each component that the cut-offs give to another."""
        return cutoffs.misassigned(self.mixture, self._each_alone, self.mixture.cutoffs())

    def goodness_of_fit(self, bins: int = 30) -> goodness.GoodnessOfFit:
        """Check the counts against the fit by χ², for one variable.

        Parameters
        ----------
        bins : int
            About how many equal classes, before neighbours are merged until each expects at least 5.
            A histogram starts from its own classes.

        Returns
        -------
        GoodnessOfFit
        """
        self._require_one_variable("Expected counts")
        require_whole("bins", bins, 1)
        counts, row_weights = goodness.expected_counts(self.mixture, self.data, bins)
        return goodness.GoodnessOfFit(
            counts, len(counts) - 1 - self.free_parameters, self.data.names[0], row_weights, has_log_axis(self.data)
        )

    def quantile_pairs(self, most: int = 300) -> pd.DataFrame:
        """Up to `most` pairs of `fitted` and `observed` quantiles. A class stands at its upper bound."""
        self._require_one_variable("Quantiles")
        require_whole("most", most, 1)
        return goodness.quantile_pairs(self.mixture, self.data, most)

    def plot(self, bins: int = 50, axes: Axes = (0, 1), bootstrap: Bootstrap | None = None) -> alt.LayerChart:
        """The fit over its data: curves and cut-offs on a histogram, or ellipses on a scatter plot.

        Parameters
        ----------
        bins : int
            About how many bars, for one variable.
        axes : pair of str or int
            The variables across and up, for several.
        bootstrap : Bootstrap, optional
            Adds the band that holds 95% of its curves.

        Returns
        -------
        altair.LayerChart
        """
        return self._chart(bins, axes, bootstrap, None, self.cutoffs)

    def plot_quantiles(self) -> alt.LayerChart:
        """The Q-Q plot of `quantile_pairs`."""
        return quantile_chart(self.quantile_pairs(), self.data.names[0], has_log_axis(self.data))

    def methods(self) -> str:
        """A paragraph for a paper: the data, what was done to them, the model, the estimates and the version."""
        return methods.of_fit(self)

    def to_json(self) -> str:
        """The text of a parameter file, which `read_parameters` opens."""
        return self._parameters.to_json()

    def save(self, path: str | Path) -> None:
        """Write `to_json` to a file."""
        Path(path).write_text(self.to_json(), "utf-8")

    @property
    def _parameters(self) -> Parameters:
        data = self.data
        return Parameters(
            self.mixture,
            data.names,
            self.log,
            self.covariance,
            data.n,
            self.log_likelihood,
            self.masses,
            recording=data.recording,
            within=data.within,
        )

    @property
    def _each_alone(self) -> list[Members]:
        return [(j,) for j in range(self._best.k)]

    @cached_property
    def _joining(self) -> Joining:
        return Joining(self.mixture, self.data, self.design_effect)

    @cached_property
    def _rows_behind(self) -> Floats:
        return support_of(self.data, self._best).rows[0]

    @cached_property
    def _cautions_on_the_data(self) -> tuple[str, ...]:
        return tuple(notes.on_the_data(self.mixture, self.data, self.goodness_of_fit())) if self.data.d == 1 else ()

    def _log_scale_note(self) -> list[str]:
        if self.log or not self.data.is_positive or self._constraints.held is not None:
            return []
        rows, k = with_zeros_censored(self.data), self._best.k
        try:
            plain = self if rows is self.data else fit(rows, k, covariance=self.covariance)
            gain = plain.bic - fit(rows, k, covariance=self.covariance, log=True).bic
        except DataError:  # Every fit collapses there.
            return []
        return [f"BIC prefers the log scale, by {gain:,.1f}."] if gain > notes.LOG_SCALE_MUST_WIN_BY else []

    def _chart(
        self,
        bins: int,
        axes: Axes,
        resampled: Bootstrap | None,
        members: Sequence[Members] | None,
        cuts: Callable[[], Floats],
    ) -> alt.LayerChart:
        """Of these groups, or with None of the components."""
        if resampled is not None:
            require_instance("bootstrap", resampled, Bootstrap)
        data = replace(self.data, masses=self.masses)
        view = view_of(data, bins, axes, self.mixture if data.is_truncated else None)
        if isinstance(view, Plane):
            return plane_fit_chart(view, self.mixture, members)
        band = resampled.band(data.to_fitted_scale(view.x)) if resampled else None
        return fit_chart(view, self.mixture, cuts(), band, members)

    def _maximum(self, wanted: str) -> Batch:
        self._require_one_variable(wanted)
        return self._best

    def _criteria(self) -> str:
        return f"log-likelihood {self.log_likelihood:.4f}, BIC {self.bic:.2f}"

    def __repr__(self) -> str:
        table = self.table().filter(regex="^(?!.*_(low|high)$)").to_string(index=False)
        return "\n".join([self.sentence, table, self._criteria(), *self.notes])

    def _repr_html_(self) -> str:
        return as_html(self.sentence, self.table(), [self._criteria(), *self.notes])


def fit(
    data: Any,
    k: int,
    seed: int = 0,
    covariance: str = "full",
    *,
    fixed: Fixed | None = None,
    log: bool = False,
    counts: Any = None,
    weights: Any = None,
    within: Within | None = None,
    progress: Progress = no_progress,
) -> Fit:
    """The best mixture of k Gaussians.

    Parameters
    ----------
    data : list, array, Series, DataFrame or Histogram
        A row for each observation. They go through `prepare`; pass `observe(data)` to fit them as given.
    k : int
        The number of components.
    seed : int
        Of the search's random starts.
    covariance : {"full", "tied", "diag", "spherical"}
        For one variable, "tied" means equal variances.
    fixed : dict, optional
        Holds "weights", "means" or "sds", for one variable: {"means": [None, 80]}.
        A held weight or sd belongs to the component in that place by mean.
    log : bool
        Fit log-normal components, for one variable above 0.
    counts : array of n, optional
        How often each row occurred.
    weights : array of n, optional
        Sampling weights, of which only the ratios matter.
    within : pair of float, optional
        For one variable, the limits outside which values could not be seen. None is an open side.
    progress : callable, optional
        Called often with the share done. Raising from it abandons the work.

    Returns
    -------
    Fit

    Raises
    ------
    DataError
        If the input cannot be used, or every fit with k components collapses.
    """
    observations = prepare(data, log, counts=counts, weights=weights, within=within).ordered()
    observations.require_room_for(k)
    constraints = Constraints.of(covariance, fixed, k, observations.scaling, observations.centres)
    if constraints.held is not None:
        least = np.fmin.reduce(constraints.held[2], initial=np.inf) * observations.scaling.scale[0]
        observations = replace(observations, least_held_sd=0.999 * least)
    maxima = Search(observations, constraints, seed).maxima(k, constraints, progress)
    found = best_of(maxima, observations, constraints)
    if k > 1:
        require_no_label(observations, found, lambda others: fit(others, k, seed, covariance))
    if found is None:
        raise DataError(
            f"With K = {k} every fit collapses: a component shrinks onto too few points, or onto one "
            f"rounded value. The data do not hold that many; make K smaller."
        )
    return found


def best_of(maxima: Solutions, data: Observations, constraints: Constraints) -> Fit | None:
    """A search's winner, or None if every start collapsed."""
    if not np.isfinite(maxima.log_likelihoods[:1]).any():
        return None
    order = np.argsort(maxima.batch.means[0, :, 0], kind="stable")
    if constraints.held is not None:
        constraints = replace(constraints, held=constraints.held[:, order])
    return Fit(
        float(maxima.log_likelihoods[0]), data, constraints, maxima.batch[:1, order], maxima.take(slice(1, None))
    )
