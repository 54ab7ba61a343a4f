"""One run of plain EM, with every iteration kept."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gmm_core.basics import DataError, Floats, Progress, no_progress, require_one_of, require_whole
from gmm_core.charts import player
from gmm_core.charts.progress import convergence_chart, path_chart, step_chart
from gmm_core.charts.style import Spec
from gmm_core.charts.views import Axes, view_of
from gmm_core.data.observations import Observations
from gmm_core.data.preparation import observe
from gmm_core.data.recording import Recording
from gmm_core.engine.batch import Batch
from gmm_core.engine.constraints import Constraints, Fixed
from gmm_core.engine.plain import Ending, Rule, Stop, follow, parameter_change
from gmm_core.engine.runner import optimise
from gmm_core.model.mixture import Mixture, parameter_columns
from gmm_core.notebook import as_html
from gmm_core.search.ranking import scores
from gmm_core.search.starts import draw_start
from gmm_core.words import counted, listed

from .diagnosis import SAME_LIKELIHOOD, Diagnosis, diagnose
from .estimate import Estimate
from .fit import Fit
from .tolerance import MOST_ITERATIONS, TOLERANCES, tolerance_table

if TYPE_CHECKING:
    import altair as alt


@dataclass(frozen=True, eq=False, repr=False)
class Run(Estimate):
    """One run of plain EM. Row 0 is the start, and components keep its order.

    Attributes
    ----------
    log_likelihoods : array
        One for each row, of that row's own parameters.
    start : Mixture
    data : Observations
        What was fitted.
    """

    log_likelihoods: Floats
    stop: Stop
    rule: Rule
    data: Observations
    start: Mixture
    path: Batch = field(repr=False)
    constraints: Constraints
    _colour_order: tuple[int, ...] = ()

    @property
    def colour_order(self) -> tuple[int, ...]:
        """Each component's place in the palette: that of its last mean, so that it has the same colour in a `Fit`."""
        return self._colour_order

    @property
    def iterations(self) -> int:
        """How many steps were taken."""
        return len(self.log_likelihoods) - 1

    @property
    def status(self) -> str:
        """Such as "converged", "iteration limit" or "component 2 collapsed"."""
        return str(self.stop)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was done to the data."""
        return self.data.notes

    def coloured_as(self, other: Run) -> Run:
        """This run in the colours of another from the same start."""
        return replace(self, _colour_order=other.colour_order)

    def until(self, iteration: int) -> Run:
        """The run as it stood after so many iterations."""
        require_whole("The iteration", iteration, 0)
        if iteration >= self.iterations:
            return self
        rows = slice(iteration + 1)
        return replace(self, log_likelihoods=self.log_likelihoods[rows], path=self.path[rows], stop=Stop(Ending.LIMIT))

    def at(self, iteration: int) -> Mixture:
        """The mixture after so many iterations."""
        return self.path.mixture(iteration, self.data.scaling) if iteration else self.start

    @cached_property
    def mixtures(self) -> tuple[Mixture, ...]:
        """One for each row."""
        return tuple(map(self.at, range(self.iterations + 1)))

    @cached_property
    def mixture(self) -> Mixture:  # type: ignore[override]
        """Where the run ended."""
        return self.at(self.iterations)

    @cached_property
    def changes(self) -> Floats:
        """What the "parameters" rule compares with the tolerance, with 0 for the start."""
        return np.r_[0, parameter_change(self.path[:-1], self.path[1:], self.data.scaling)]

    @cached_property
    def history(self) -> player.History:
        """Every iteration's weights, means, covariances and log-likelihood, as arrays."""
        return player.History(*self.path.in_units(self.data.scaling), self.log_likelihoods)

    @cached_property
    def destination(self) -> tuple[Mixture, float]:
        """Where the run was heading, and the log-likelihood there. If it would collapse: where it is, and inf."""
        top = optimise(self.data.ordered(), self.path[-1:], self.constraints, 1e-9, 2_000)
        if not np.isfinite(top.log_likelihoods[0]):
            return self.mixture, np.inf
        return top.batch.mixture(0, self.data.scaling), float(top.log_likelihoods[0])

    def diagnosis(self, best: Fit | None = None, truth: Mixture | None = None) -> Diagnosis:
        """Whether the run reached `best`, the fit with as many components; and if it misses the `truth`, why."""
        if best:
            self._require_comparable(best)
        if truth:
            self.data.require_mixture("truth", truth)
        return diagnose(self, best, truth)

    def tolerance_table(self, progress: Progress = no_progress) -> pd.DataFrame:
        """What a tolerance costs: where each of 0.1, 0.01, … 1e-10 would have stopped this run, under its own rule.

        Returns
        -------
        DataFrame
            A row for each `tolerance` that is met within 5,000 iterations: the `iteration`, the `shortfall`
            in log-likelihood, and the largest `weight_error`, `mean_error` and `sd_error` of any component.
        """
        rule = Rule(self.rule.stop, TOLERANCES[-1], MOST_ITERATIONS)
        (path, log_likelihoods), stop = follow(self.data.ordered(), self.path[:1], self.constraints, rule, progress)
        longer = replace(self, log_likelihoods=log_likelihoods, stop=stop, rule=rule, path=path)
        top, highest = longer.destination
        highest = highest if highest < np.inf else log_likelihoods[-1]
        return tolerance_table(longer._stopping_criteria, log_likelihoods, longer.at, top, highest)

    @property
    def _stopping_criteria(self) -> Floats:
        """What the stopping rule compares with the tolerance, from iteration 1."""
        return self.changes[1:] if self.rule.stop == "parameters" else np.diff(self.log_likelihoods)

    def parameters(self) -> dict[str, Floats]:
        """Each parameter's path: iterations × K."""
        weights, means, covariances = self.path.in_units(self.data.scaling)
        # The start as it was given, not as it comes back from the engine's units.
        means[0], covariances[0] = self.start.means.reshape(means[0].shape), self.start.covariances
        return parameter_columns(weights, means, covariances, self.data.names)

    def table(self) -> pd.DataFrame:
        """A row for each iteration. The start has a gain and a change of 0."""
        paths = self.parameters()
        return pd.DataFrame(
            {
                "iteration": np.arange(self.iterations + 1),
                **{f"{name}_{j + 1}": path[:, j] for j in range(self.start.k) for name, path in paths.items()},
                "log_likelihood": self.log_likelihoods,
                "gain": np.diff(self.log_likelihoods, prepend=self.log_likelihoods[0]),
                "change": self.changes,
            }
        )

    @property
    def explanation(self) -> str:
        """Why it stopped, in words."""
        after, who = counted(self.iterations, "iteration"), listed(self.stop.components or [""])
        if self.rule.stop == "likelihood":
            last = f"the last gain in log-likelihood was {np.ptp(self.log_likelihoods[-2:]):.2g}"
        else:
            last = f"the last change in the parameters was {self.changes[-1]:.2g}"
        return {
            Ending.CONVERGED: f"Converged after {after}: {last}, below the tolerance of {self.rule.tol:g}.",
            Ending.LIMIT: f"Stopped at the limit of {after}, with the tolerance of {self.rule.tol:g} not met: {last}.",
            Ending.EMPTIED: f"Stopped after {after}: component {who} emptied. The others explain every point "
            "far better. Start it nearer the data, or wider.",
            Ending.COLLAPSED: f"Stopped after {after}: component {who} collapsed. Its spread shrank to nothing "
            "around too few distinct points, where the likelihood grows without limit. Try another start, "
            "or fewer components.",
            Ending.IDENTICAL: f"Stopped after {after} on a flat stretch: components {who} are identical, or "
            "nearly, and EM is very slow to pull such a pair apart. Start them further from each other.",
        }[self.stop.ending]

    def shortfall(self, best: Fit) -> str:
        """How the run's end differs from `best`, the fit with as many components. Empty if it is as good."""
        self._require_comparable(best)
        gap = self.log_likelihoods[-1] - best.log_likelihood
        if gap < -SAME_LIKELIHOOD:
            return f"This run ends {-gap:,.2f} short of the best fit's log-likelihood, {best.log_likelihood:,.2f}."
        both = Batch.of([self.mixture, best.mixture], best.data.scaling)
        ours, theirs = scores(best.data, both, best.log_likelihood + np.array([gap, 0]))
        if gap > SAME_LIKELIHOOD and (ours < theirs or self.stop.ending is Ending.COLLAPSED):
            return (
                f"This run ends {gap:,.2f} above the best fit, but on a chance spike: a narrow component on a few "
                "close points."
            )
        return ""

    def _require_comparable(self, best: Fit) -> None:
        if (best.data.names, best.data.n, best.log) != (self.data.names, self.data.n, self.data.log):
            raise DataError("The fit and the run are of different data. Pass `run.data` to `fit`.")
        if best.mixture.k != self.start.k:
            raise DataError(f"The fit has {counted(best.mixture.k, 'component')} and the run has {self.start.k}.")

    def plot_step(self, iteration: int, before_e: bool = False, bins: int = 50, axes: Axes = (0, 1)) -> alt.LayerChart:
        """One iteration's components, over the data in the colours of their responsibilities.

        Parameters
        ----------
        iteration : int
        before_e : bool
            Whether the data still have the colours of the iteration before, as they do straight after an M step.
        bins, axes
            As for `plot`.

        Returns
        -------
        altair.LayerChart
        """
        require_whole("The iteration", iteration, 0)
        now = min(iteration, self.iterations)
        colours = self.at(now) if not before_e else self.at(now - 1) if now else None
        title = f"Iteration {now} · log-likelihood {self.log_likelihoods[now]:,.2f}".replace(" -", " −")
        view = view_of(self._drawn_data, bins, axes, self.start)
        return step_chart(view, self.at(now), colours, self.mixture, self.colour_order, title)

    def plot_convergence(self, iteration: int | None = None) -> alt.LayerChart:
        """What the stopping rule watches, on a log axis, with the tolerance as a line and a dot at `iteration`."""
        title = "Change in the parameters" if self.rule.stop == "parameters" else "Gain in log-likelihood"
        return convergence_chart(self._stopping_criteria, title, self.rule.tol, iteration)

    def plot_path(self, name: str) -> alt.LayerChart:
        """Each component's value of one of the `parameters()`, such as "mean", by iteration."""
        require_one_of("The parameter", name, paths := self.parameters())
        return path_chart(paths[name], name[0].upper() + name[1:].replace("_", ": ", 1), self.colour_order)

    def plot(self, truth: Mixture | None = None, bins: int = 50, axes: Axes = (0, 1)) -> alt.VConcatChart:
        """The fit at a slider's iteration, above the paths of the log-likelihood and the parameters.

        Parameters
        ----------
        truth : Mixture, optional
            Drawn beside the estimate.
        bins : int
            About how many bars, for one variable.
        axes : pair of str or int
            The variables across and up, for several.

        Returns
        -------
        altair.VConcatChart
        """
        return player.as_altair(self._player(truth, bins, axes, paths=True))

    def player(
        self,
        truth: Mixture | None = None,
        bins: int = 50,
        axes: Axes = (0, 1),
        *,
        paths: bool = True,
        autoplay: bool = False,
    ) -> Spec:
        """`plot` with a Play box, which Altair cannot hold.

        Parameters
        ----------
        truth, bins, axes
            As for `plot`.
        paths : bool
            Whether to draw the paths beneath the fit.
        autoplay : bool
            Whether it plays from the start at once.

        Returns
        -------
        dict
            Vega-Lite with DataFrames under "datasets", as `streamlit.vega_lite_chart` takes it.
        """
        return player.with_play(self._player(truth, bins, axes, paths), autoplay)

    def _player(self, truth: Mixture | None, bins: int, axes: Axes, paths: bool) -> Spec:
        if truth:
            self.data.require_mixture("truth", truth)
        return player.player(
            self.history, view_of(self._drawn_data, bins, axes, self.start), truth, self.colour_order, paths
        )

    @property
    def _drawn_data(self) -> Observations:
        """A run is drawn as normal curves, so one on logarithms is drawn on their axis."""
        if not self.data.log:
            return self.data
        return replace(self.data, log=False, names=(f"log of {self.data.names[0]}",), recording=Recording(), masses=())

    def _repr_html_(self) -> str:
        return as_html(self.explanation, self.table(), self.notes)

    def __repr__(self) -> str:
        return (
            f"Run({self.status}, iterations={self.iterations}, log_likelihood={self.log_likelihoods[-1]:.4f}, "
            f"{self.mixture})"
        )


def run_em(
    data: Any,
    start: Mixture | int,
    max_iter: int = 1000,
    tol: float = 1e-6,
    stop: str = "likelihood",
    *,
    covariance: str = "full",
    fixed: Fixed | None = None,
    progress: Progress = no_progress,
) -> Run:
    """Plain, exact EM from `start`, on the values as given.

    Parameters
    ----------
    data : list, array, Series, DataFrame or Histogram
        A row for each observation. Incomplete rows are left out. Pass `prepare(data)` to apply `fit`'s rules.
    start : Mixture or int
        A number of components stands for `draw_start(data, k)`.
        A start that breaks `covariance` or `fixed` is first made to obey.
    max_iter : int
    tol : float
        0 never stops early.
    stop : {"likelihood", "parameters"}
        Ends the run when the gain in total log-likelihood is below `tol`; or when Σ|Δmean|, Σ|Δvariance|
        and Σ|Δweight| all are.
    covariance, progress
        As for `fit`.
    fixed : dict, optional
        Holds "weights", "means" or "sds" of the start's components, for one variable: {"means": [None, 80]}.

    Returns
    -------
    Run
    """
    observations, rule = observe(data).complete(), Rule(stop, tol, max_iter)
    if isinstance(start, Integral):
        start = draw_start(observations, int(start))
    if not isinstance(start, Mixture):
        raise DataError("The start must be a Mixture, or a whole number of components.")
    observations.require_mixture("start", start)
    observations.require_room_for(start.k)
    constraints = Constraints.of(covariance, fixed, start.k, observations.scaling)
    # A value that repeats need be visited only once, but sorting is wasted where none do.
    probe = observations.points[0, :: observations.size // 500 + 1].tolist()
    visited = observations.ordered() if len(set(probe)) < len(probe) else observations
    (path, log_likelihoods), ending = follow(
        visited, Batch.of([start], observations.scaling), constraints, rule, progress
    )
    if covariance != "full" or constraints.held is not None:
        start = path.mixture(0, observations.scaling)
    return Run(
        log_likelihoods,
        ending,
        rule,
        observations,
        start,
        path,
        constraints,
        tuple(path.means[-1, :, 0].argsort(kind="stable").argsort().tolist()),
    )
