"""What was decided about how the values were recorded, and what that makes of any row."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from gmm_core.basics import Bools, Floats

from .grid import Grid, even_step
from .heaps import Heaps
from .values import Values

MISSING_RULES = ("code", "slip")


class Decision(NamedTuple):
    """One thing that `prepare` decided.

    Attributes
    ----------
    rule : str
        A key of `RULES`.
    note : str
        What was seen, and what was done.
    name : str
        Such as "mass #1" or "rounding", for `prepare(undo=...)`.
    is_undone : bool
        Whether `undo` named it, so that it has no effect.
    value : float
        The value that it is about, or NaN.
    variable : int
        That value's column, from 0.
    bounds : pair of float, optional
        The interval for which that value stands.
    part : float
        For a point mass, its part of the rows with that value.
    """

    rule: str
    note: str
    value: float = np.nan
    variable: int = 0
    bounds: tuple[float, float] | None = None
    part: float = 0.0
    name: str = ""
    is_undone: bool = False


@dataclass(frozen=True, eq=False)
class Recording:
    """In the original units. The default takes every value as given."""

    decisions: tuple[Decision, ...] = ()
    grid: Grid | None = None
    rounded: Floats = field(default_factory=lambda: np.empty(0))  # in order: the values that stand for intervals
    cells: Floats = field(default_factory=lambda: np.empty((2, 0)))  # and those intervals
    heaps: Heaps | None = None
    copies: float = 1.0  # rows to a value, where no grid explains why they repeat
    noise: float = 0.0  # Values this close are the same.
    zeros: Decision | None = None  # which joins the others if the log scale is fitted

    @property
    def in_force(self) -> list[Decision]:
        return [decision for decision in self.decisions if not decision.is_undone]

    @property
    def masses(self) -> list[Decision]:
        return sorted((one for one in self.in_force if one.rule == "mass"), key=lambda one: one.value)

    @property
    def step(self) -> float:
        """Of an even grid, or 0."""
        return even_step(self.grid)

    def narrowest(self, centres: Floats, weights: Floats) -> Floats:
        """The sd below which each of these components draws a heap or one value of the grid, and not a group."""
        on_grid = np.full(centres.shape, 0.0 if len(self.rounded) else self.step / 2)
        if not self.heaps:
            return on_grid
        return np.where(self.heaps.account_for(centres, weights), self.heaps.width / 2, on_grid)

    def in_masses(self, values: Values) -> Floats:
        """n × M: each row's part in each point mass."""
        parts = [mass.part * self._rows_of(mass, values) for mass in self.masses]
        return np.reshape(parts, (len(parts), len(values))).T

    def as_fitted(self, values: Values) -> Values:
        """Each row as the E step sees it: a code or slip is missing, and a censored or rounded value is an interval."""
        changes = [one for one in self.in_force if one.rule in MISSING_RULES or one.bounds]
        if not changes and not len(self.rounded):
            return values
        exact, ranges = values.exact.copy(), None if values.ranges is None else values.ranges.copy()
        if ranges is None and (len(self.rounded) or any(one.bounds for one in changes)):
            ranges = np.full((2, len(values)), np.nan)
        for decision in changes:
            rows = self._rows_of(decision, values)
            exact[decision.variable, rows] = np.nan
            if decision.bounds and ranges is not None:
                ranges[:, rows] = np.array(decision.bounds)[:, None]
        if len(self.rounded) and ranges is not None:
            nearest = self.rounded.searchsorted(exact[0] - self.noise).clip(max=len(self.rounded) - 1)
            rows = np.abs(self.rounded[nearest] - exact[0]) <= self.noise
            ranges[:, rows], exact[0, rows] = self.cells[:, nearest[rows]], np.nan
            if self.grid:  # A new value off the grid was measured more finely, so it stays a point.
                rows = self.grid.holds(exact[0])
                ranges[:, rows], exact[0, rows] = self.grid.cells(exact[0, rows]), np.nan
        return replace(values, exact=exact, ranges=ranges)

    def _rows_of(self, decision: Decision, values: Values) -> Bools:
        return np.abs(values.exact[decision.variable] - decision.value) <= self.noise
