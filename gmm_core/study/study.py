"""The study of starts: where plain EM ends, from where, and how often."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gmm_core.basics import DataError, Progress, no_progress, require_one_of, require_whole, stage
from gmm_core.charts.starts import paths_chart, strategies_chart
from gmm_core.data.observations import Observations
from gmm_core.data.preparation import observe
from gmm_core.engine.batch import Batch
from gmm_core.engine.constraints import Constraints, Fixed
from gmm_core.engine.plain import Rule
from gmm_core.fitting.run import run_em
from gmm_core.fitting.truth import distance_from
from gmm_core.model.mixture import Mixture, parameter_columns
from gmm_core.model.normal import Z_95
from gmm_core.notebook import as_html
from gmm_core.search.schedule import Search
from gmm_core.search.starts import STRATEGIES, Pool, draw_start, draw_starts
from gmm_core.search.summary import summary_of
from gmm_core.words import counted, percent, spelled

from .basins import BasinMap, axis_names, basin_map
from .design import Design, Ends
from .destinations import USUAL_RULE, Destinations, Follower
from .survey import Survey

if TYPE_CHECKING:
    import altair as alt


# Up to this many distinct values (cells, for several variables) every run is exact EM on the real data.
EXACT_SIZE = 20_000
_SUMMARY_SIZE, _SUBSAMPLE_SIZE = 384, 2_000  # for one variable, and for several
_MOST_PATHS = 350
_HARDLY_MATTERS = 0.9  # of the starts reach the best
_SEEDS_APART = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Many runs of plain EM, grouped by the optimum that each is heading for.

    Attributes
    ----------
    strategies, seeds : tuple
        Of each run. `draw_start(data, k, strategy, seed)` gives that run's start.
    approximate : bool
        Whether the runs were on a summary of the data.
    data : Observations
    fixed : dict or None
        The values that were held.
    """

    design: Design
    runs: Survey
    leads: Destinations
    strategies: tuple[str, ...]
    seeds: tuple[int, ...]
    approximate: bool
    data: Observations
    fixed: Fixed | None

    @cached_property
    def starts(self) -> tuple[Mixture, ...]:
        """One for each row of `table`."""
        batch = self.design.starts(slice(None))
        return tuple(batch.mixture(row, self.data.scaling) for row in range(len(batch)))

    @cached_property
    def optima(self) -> tuple[Mixture, ...]:
        """Ranked by likelihood, less a charge for narrow components. The first is the best fit, reached or not."""
        batch = self.leads.optima.batch.sorted()
        return tuple(batch.mixture(row, self.data.scaling) for row in range(len(batch)))

    def table(self) -> pd.DataFrame:
        """A row for each start.

        `iterations`, `log_likelihood` and `status` are of its run under the study's limit and tolerance. The others
        are not: the `optimum` that it leads to (1 is the best, and 0 none), that `outcome` in words, and about how
        many iterations are `needed` to come within 0.01 of its log-likelihood (inf for more than were followed).
        """
        return pd.DataFrame(
            {
                "strategy": self.strategies,
                "seed": self.seeds,
                "iterations": self.runs.iterations,
                "log_likelihood": self.runs.log_likelihoods,
                "status": self.runs.statuses,
                "optimum": self.leads.reached,
                "outcome": self.leads.outcomes,
                "needed": self.leads.needed,
            }
        )

    def full_table(self) -> pd.DataFrame:
        """`table`, with every parameter at the start and at the end. The runs are made again for it."""
        scaling, names = self.data.scaling, self.data.names
        starts, ends = zip(*((part, self.design.ends_of(part).batch) for part, _ in self.design.parts()), strict=True)
        columns = {
            f"{when}_{name}_{j}": values
            for when, batch in (("start", Batch.join(starts)), ("end", Batch.join(ends)))
            for name, by_component in parameter_columns(*batch.in_units(scaling), names).items()
            for j, values in enumerate(by_component.T, 1)
        }
        return pd.concat([self.table(), pd.DataFrame(columns)], axis=1)

    def optima_table(self) -> pd.DataFrame:
        """A row for each optimum. A `spike` has a higher likelihood than the best, through a narrow component.

        `why` explains any that ranks below one of lower likelihood.
        """
        log_likelihoods = self.leads.optima.log_likelihoods
        runs = np.bincount(self.leads.reached, minlength=len(log_likelihoods) + 1)[1:]
        return pd.DataFrame(
            {
                "optimum": np.arange(1, len(log_likelihoods) + 1),
                "log_likelihood": log_likelihoods,
                "gap": log_likelihoods - log_likelihoods[:1],
                "runs": runs,
                "share": runs / len(self.seeds),
                "spike": log_likelihoods > log_likelihoods[:1] + 1e-3,
                "why": [self._why_outranked(at) for at in range(len(log_likelihoods))],
            }
        )

    def _why_outranked(self, at: int) -> str:
        log_likelihoods, mixture = self.leads.optima.log_likelihoods, self.optima[at]
        if not len(outranking := np.flatnonzero(log_likelihoods[:at] < log_likelihoods[at] - 1e-3)):
            return ""
        sizes = np.linalg.slogdet(mixture.covariances)[1] / (2 * mixture.d)
        points = counted(mixture.weights[sizes.argmin()] * self.data.n, "point")
        return (
            f"That is above optimum {outranking[0] + 1}'s, but the ranking charges for narrow components, which chance "
            f"favours. This has one {np.exp(np.ptp(sizes)):,.1f} times narrower than its widest, on about {points}."
        )

    def strategies_table(self, truth: Mixture | None = None) -> pd.DataFrame:
        """How often each strategy leads to the best optimum (with a Wilson interval), and at what cost.

        `iterations` is the median needed by its runs that lead there.
        With a `truth` of as many components, `error` is the mean distance of the final means from it.
        """
        runs = self.table().assign(best=self.leads.reached == 1)
        groups = runs.groupby("strategy", sort=False)
        n, share = groups.size(), groups["best"].mean()
        is_random = np.array([STRATEGIES[name].is_random for name in n.index])
        centre, reach = (share + Z_95**2 / (2 * n), Z_95 * np.sqrt(share * (1 - share) / n + (Z_95 / (2 * n)) ** 2))
        with np.errstate(divide="ignore"):
            restarts = np.where(share > 0, np.maximum(np.ceil(np.log(0.01) / np.log1p(-share)), 1), np.inf)
        table = pd.DataFrame({"runs": n, "share": share})
        for name, side in (("low", -1), ("high", 1)):
            table[name] = np.where(is_random, ((centre + side * reach) / (1 + Z_95**2 / n)).clip(0, 1), share)
        table = table.assign(iterations=runs[runs["best"]].groupby("strategy")["needed"].median(), restarts=restarts)
        if truth is not None and truth.k == self.design.k:
            errors = distance_from(truth, self.leads.means)
            table["error"] = pd.Series(errors).groupby(runs["strategy"]).mean()
        return table.reset_index()

    @property
    def verdict(self) -> str:
        """Does the start decide where EM leads, how long does it take, and which way of starting does best?"""
        reached, total = self.leads.reached, counted(len(self.seeds), "start")
        if self.design.k == 1 and (reached == 1).all():
            return "The start does not matter here: with one component, every start leads to the same fit."
        if not (share := (reached == 1).mean()):
            commonest = pd.Series(self.leads.outcomes).mode()[0]
            return f"None of {total} leads to the best optimum; the commonest ending is “{commonest}”."
        others = len(set(reached) - {0, 1})
        elsewhere = f", and others to {spelled(others, 'other optimum', 'other optima')}" if others else ""
        matters = "hardly matters" if share >= _HARDLY_MATTERS else "matters"
        typical, slow = np.quantile(self.leads.needed[reached == 1], [0.5, 0.9], method="lower")
        slowest = f"over {slow:,.0f}" if slow < np.inf else "too many to count"
        speed = f"Reaching the best takes {_in_iterations(typical)}" + (
            f", and the slowest tenth {slowest}." if slow > 2 * typical else "."
        )
        best = self._ranked_strategies().iloc[0]
        record = percent(best["share"]) if best["runs"] > 1 else "its one start gets there"
        return (
            f"The start {matters} here: {percent(share)} of {total} lead to the best optimum{elsewhere}. {speed} "
            f"“{STRATEGIES[best['strategy']].label}” does best: {record}, in "
            f"{_in_iterations(best['iterations'])}."
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """What was done to the data."""
        on_summary = (
            f"Above {EXACT_SIZE:,} distinct values the study runs on a summary of the data, "
            "so its figures are approximate."
        )
        return (*self.data.notes, on_summary) if self.approximate else self.data.notes

    @property
    def basin_axes(self) -> list[str]:
        """The starting values that `basin_map` can vary. With several variables they are the first variable's."""
        return axis_names(self.design.k, self.design.constraints)

    def basin_map(
        self, axes: Sequence[str] | None = None, base: Mixture | None = None, progress: Progress = no_progress
    ) -> BasinMap:
        """Run EM from a grid of starts that differ in two values.

        Parameters
        ----------
        axes : pair of str, optional
            Two of `basin_axes`, such as ("mean 1", "sd 2"). By default, the first two.
        base : Mixture, optional
            Gives the other starting values, less its correlations. By default, the "quantiles" start.
        progress : callable, optional

        Returns
        -------
        BasinMap
        """
        base = base or draw_start(self.data, self.design.k, "quantiles")
        self._require_start(base)
        return basin_map(self.design, self.leads.optima, base, tuple(axes or self.basin_axes[:2]), progress)

    def tolerance_table(self, start: Mixture | None = None, progress: Progress = no_progress) -> pd.DataFrame:
        """What a tolerance costs: where each of 0.1, 0.01, … 1e-10 would have stopped one run.

        Parameters
        ----------
        start : Mixture, optional
            By default, the first of `starts`.
        progress : callable, optional

        Returns
        -------
        DataFrame
            A row for each `tolerance` that the run meets within 5,000 iterations: the `iteration`, the `shortfall`
            in log-likelihood, and the largest `weight_error`, `mean_error` and `sd_error` of any component.
        """
        start = start or self.starts[0]
        self._require_start(start)
        design = self.design
        run = run_em(design.data, start, 0, covariance=design.constraints.covariance, fixed=self.fixed)
        return run.tolerance_table(progress)

    def plot(self) -> alt.LayerChart:
        """Each run's log-likelihood by iteration, coloured by its outcome. Of many runs, about 350 are drawn."""
        runs, total = self.runs, len(self.seeds)
        one_of_each_outcome = np.unique(self.leads.outcomes, return_index=True)[1]
        shown = np.union1d(np.linspace(0, total - 1, _MOST_PATHS).astype(int), one_of_each_outcome)
        # From a little below the lowest end; a collapse leaves through the top.
        ends, first_steps = runs.log_likelihoods, runs.paths[shown, 1]
        high = self.leads.optima.log_likelihoods.max() if len(self.optima) else ends.max()
        low = min(np.nanquantile(np.r_[first_steps, ends], 0.1), high - 1)
        which = "each run" if len(shown) == total else f"each of {len(shown)} runs among {total:,}"
        paths = runs.path_table(shown)
        paths["outcome"] = np.array(self.leads.outcomes)[paths["run"]]
        return paths_chart(paths, (low, high), f"A line for {which}, coloured by where it leads.")

    def plot_strategies(self) -> alt.LayerChart:
        """Each strategy's share of starts that lead to the best optimum, with the iterations that those need."""
        table = self._ranked_strategies()
        labels = [STRATEGIES[name].label for name in table["strategy"]]
        return strategies_chart(
            table.assign(strategy=labels, cost=[_in_iterations(one) for one in table["iterations"]])
        )

    def _ranked_strategies(self) -> pd.DataFrame:
        return self.strategies_table().sort_values(["share", "iterations"], ascending=[False, True], kind="stable")

    def _require_start(self, start: Mixture) -> None:
        self.data.require_mixture("start", start)
        if start.k != self.design.k:
            raise DataError(f"The start has {counted(start.k, 'component')} and the study has {self.design.k}.")

    def _repr_html_(self) -> str:
        return as_html(self.verdict, self.optima_table(), self.notes)

    def __repr__(self) -> str:
        return f"{self.verdict}\n{self.optima_table().to_string(index=False)}"


def study_starts(
    data: Any,
    k: int,
    n_starts: int = 50,
    strategies: Sequence[str] | None = None,
    seed: int = 0,
    max_iter: int = 1000,
    tol: float = 1e-6,
    *,
    covariance: str = "full",
    fixed: Fixed | None = None,
    progress: Progress = no_progress,
) -> Study:
    """Run plain EM from many starts, and see where each ends.

    Parameters
    ----------
    data : list, array, Series, DataFrame or Histogram
        Above 20,000 distinct values the runs are on a summary.
    k : int
        The number of components.
    n_starts : int
        Of each strategy. One with no randomness runs once.
    strategies : list of str, optional
        Keys of `STRATEGIES`. By default, all.
    seed : int
    max_iter, tol, covariance, fixed, progress
        As for `run_em`, with the likelihood rule. The first two stop each run, and do not change where it leads.

    Returns
    -------
    Study
    """
    observations, rule = observe(data).complete(), Rule("likelihood", tol, max_iter)
    observations.require_room_for(k)
    runs = [(name, one) for name, seeds in _seeds_by_strategy(strategies, n_starts, seed).items() for one in seeds]
    pool = Pool.of(observations, k)
    whole = visited = observations.ordered()
    if whole.size * whole.d > EXACT_SIZE:
        visited = summary_of(whole, _SUMMARY_SIZE if whole.d == 1 else _SUBSAMPLE_SIZE)
    constraints = Constraints.of(covariance, fixed, k, visited.scaling)
    best = Search(visited, constraints, 0).maxima(k, constraints, stage(progress, 0, 0.05))
    design = Design(visited, constraints, rule, k, len(runs), partial(_starts_of, pool, k, runs))
    usual = replace(design, rule=USUAL_RULE)
    follower = Follower(usual, best.take(slice(1)), goes_further=True)

    def own_ends() -> Iterator[Ends]:
        for starts, watch in design.parts(stage(progress, 0.05, 1)):
            ends = usual.ends_of(starts, stage(watch, 0, 0.6))
            follower.follow(ends, stage(watch, 0.6, 0.8))
            yield ends if rule == USUAL_RULE else design.ends_of(starts, stage(watch, 0.8, 1))

    return Study(
        design,
        Survey.of(own_ends()),
        follower.destinations(),
        strategies=tuple(name for name, _ in runs),
        seeds=tuple(one for _, one in runs),
        approximate=visited.size < whole.size,
        data=observations,
        fixed=fixed,
    )


def _in_iterations(needed: float) -> str:
    if np.isnan(needed):
        return ""
    return f"about {counted(needed, 'iteration')}" if needed < np.inf else "too many iterations to count"


def _starts_of(pool: Pool, k: int, runs: list[tuple[str, int]], part: slice) -> Batch:
    by_strategy = groupby(runs[part], key=itemgetter(0))
    return Batch.join(draw_starts(pool, k, name, [seed for _, seed in same]) for name, same in by_strategy)


def _seeds_by_strategy(strategies: Sequence[str] | None, n_starts: int, seed: int) -> dict[str, range]:
    require_whole("n_starts", n_starts, 1)
    require_whole("The seed", seed, 0)
    if isinstance(strategies, str):
        strategies = [strategies]
    seeds, first = {}, seed * _SEEDS_APART
    for name in STRATEGIES if strategies is None else strategies:
        require_one_of("The strategy", name, STRATEGIES)
        seeds[name] = range(first, first + (n_starts if STRATEGIES[name].is_random else 1))
    if not seeds:
        raise DataError("Choose at least one strategy.")
    return seeds
