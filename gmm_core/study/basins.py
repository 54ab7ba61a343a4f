"""The basin map: a grid of starts that differ in two values, and where each one leads."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gmm_core.basics import DataError, Floats, Progress, no_progress, require_one_of, stage
from gmm_core.charts.starts import basin_chart
from gmm_core.engine.batch import Batch, Solutions
from gmm_core.engine.constraints import Constraints
from gmm_core.engine.runner import optimise, step_cost
from gmm_core.model.mixture import Mixture
from gmm_core.notebook import as_html
from gmm_core.search.summary import summary_of

from .design import Design
from .destinations import USUAL_RULE, Follower
from .survey import Survey

if TYPE_CHECKING:
    import altair as alt


CELLS = 60
_PLAIN_SECONDS, _LEAST_STEPS = 1.6, 20  # of plain EM, which settles the basin. A faster method then finds its top.
_WORTH_SUMMARISING = 1_000  # rows
_SUMMARY_SIZE = 384


def axis_names(k: int, constraints: Constraints) -> list[str]:
    """The starting values that can vary: none that is held, nor a weight that the others settle."""
    is_free = np.ones((3, k), bool) if constraints.held is None else np.isnan(constraints.held)
    is_free[0] &= is_free[0].sum() > 1
    return [
        f"{kind} {j + 1}" for kind, row in (("mean", 1), ("sd", 2), ("weight", 0)) for j in np.flatnonzero(is_free[row])
    ]


@dataclass(frozen=True, eq=False, repr=False)
class BasinMap:
    """Where EM leads from each start on a grid.

    Attributes
    ----------
    axes : pair of str
        The starting values that vary across and up.
    outcomes : list of str
        Of each cell, with the optima numbered as in the study.
    """

    axes: tuple[str, str]
    edges: tuple[Floats, Floats]
    outcomes: list[str]
    design: Design
    _grid: tuple[Floats, Floats, Floats]  # each cell's weights, means and sds

    def start(self, cell: int) -> Mixture:
        """That of one row of `table`."""
        return Mixture(*(part[cell] for part in self._grid))

    @cached_property
    def starts(self) -> tuple[Mixture, ...]:
        """One for each row of `table`."""
        return tuple(map(self.start, range(CELLS**2)))

    def table(self, progress: Progress = no_progress) -> pd.DataFrame:
        """A row for each cell: its bounds, its `outcome`, and its plain run's `iterations` and `log_likelihood`."""
        if "_runs" not in vars(self):  # They take longer than the map, so they are made when first asked for.
            vars(self)["_runs"] = Survey.of(self.design.ends_of(*part) for part in self.design.parts(progress))
        runs: Survey = vars(self)["_runs"]
        return self._cells().assign(iterations=runs.iterations, log_likelihood=runs.log_likelihoods)

    def plot(self, colour: str = "optimum") -> alt.LayerChart:
        """The grid, coloured by the "optimum" that each start leads to or by its "iterations"."""
        require_one_of("colour", colour, ("optimum", "iterations"))
        key = "The axes are the first variable's." if self.design.data.d > 1 else ""
        return basin_chart(self.table() if colour == "iterations" else self._cells(), self.axes, key)

    def _cells(self) -> pd.DataFrame:
        (x, y), (column, row) = self.edges, np.indices((CELLS, CELLS)).reshape(2, -1)
        return pd.DataFrame(
            {"x": x[column], "x2": x[column + 1], "y": y[row], "y2": y[row + 1], "outcome": self.outcomes}
        )

    def _headline(self) -> str:
        return f"Where EM leads from {CELLS**2:,} starts that differ in {self.axes[0]} and {self.axes[1]}"

    def _tally(self) -> pd.DataFrame:
        return self._cells()["outcome"].value_counts().reset_index(name="starts")

    def __repr__(self) -> str:
        return f"{self._headline()}\n{self._tally().to_string(index=False)}"

    def _repr_html_(self) -> str:
        return as_html(self._headline(), self._tally())


def basin_map(study: Design, optima: Solutions, base: Mixture, axes: tuple[str, ...], progress: Progress) -> BasinMap:
    """Vary two of `base`'s values, named as in `axis_names`. Its correlations are dropped."""
    data, names = study.data, axis_names(base.k, study.constraints)
    if len(names) < 2:
        raise DataError("The map needs two starting values that are free. Hold fewer values fixed.")
    if len(axes) != 2 or len(set(axes) & set(names)) != 2:
        raise DataError(f"Choose two different axes among {', '.join(names)}.")
    if sum(name.startswith("weight") for name in names) == 2 and all(axis.startswith("weight") for axis in axes):
        raise DataError("With two free weights, one settles the other. Choose another axis.")
    edges, (weights, means, sds) = _grid(study, base, axes)
    factors = (sds / data.scaling.scale)[..., None] * np.eye(data.d)
    starts = Batch.of_parts(weights, (means - data.scaling.centre) / data.scaling.scale, factors)
    design = replace(study, size=len(starts), starts=starts.__getitem__)
    if data.size > _WORTH_SUMMARISING:
        design = replace(design, data=summary_of(data, _SUMMARY_SIZE if data.d == 1 else _WORTH_SUMMARISING))
        optima = optimise(design.data, optima.batch, design.constraints, 1e-9, 2_000) if len(optima.batch) else optima
    steps = np.clip(_PLAIN_SECONDS / design.size / step_cost(design.data, base.k), _LEAST_STEPS, USUAL_RULE.max_iter)
    brief = replace(design, rule=replace(USUAL_RULE, max_iter=int(steps)))
    follower = Follower(brief, optima, goes_further=False)
    for part, watch in brief.parts(progress):
        follower.follow(brief.ends_of(part, stage(watch, 0, 0.5)), stage(watch, 0.5, 1))
    found = follower.destinations(settled=len(optima.batch))
    outcomes = [
        "another optimum" if number > len(optima.batch) else outcome
        for number, outcome in zip(found.reached, found.outcomes, strict=True)
    ]
    return BasinMap((axes[0], axes[1]), (edges[0], edges[1]), outcomes, design, (weights, means, sds))


def _grid(study: Design, base: Mixture, axes: tuple[str, ...]) -> tuple[list[Floats], tuple[Floats, Floats, Floats]]:
    data = study.data
    low, high, sd = data.locations[0].min(), data.locations[0].max(), data.scaling.scale[0]
    ranges = {"mean": (1.1 * low - 0.1 * high, 1.1 * high - 0.1 * low), "sd": (0, 2 * sd), "weight": (0, 1)}
    weights, means, sds = (
        np.repeat(part.reshape(1, base.k, -1), CELLS**2, axis=0) for part in (base.weights, base.means, base.sds)
    )
    edges = []
    for axis, cells in zip(axes, np.indices((CELLS, CELLS)).reshape(2, -1), strict=True):
        name, j = axis.split()[0], int(axis.split()[1]) - 1
        edges.append(np.linspace(*ranges[name], CELLS + 1))
        # A little off centre, and differently on each axis, so that no cell starts two means equal.
        values = (edges[-1][:-1] + (0.2 + 0.2 * len(edges)) * np.diff(edges[-1]))[cells]
        if name == "weight":
            weights *= ((1 - values) / (1 - weights[:, j, 0]))[:, None, None]
        {"weight": weights, "mean": means, "sd": sds}[name][:, j, 0] = values
    return edges, (weights[..., 0], means, sds)
