"""The rules that say what each value is, in order. They are applied once to a data set, before any K."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from gmm_core.basics import Floats, Ints, require_one_of
from gmm_core.words import counted, quoted

from . import piles
from .grid import Grid, copies_of_each, even_step, grid_of, halfway_cells, is_uneven
from .heaps import Heaps, heaps_in
from .limits import is_cut_tail
from .outliers import outliers_in
from .recording import Decision, Recording
from .scaling import check_magnitude
from .tally import Tally
from .values import Values

RULES = {
    "code": "A far pile such as −999 is missing.",
    "slip": "A value or two far beyond all others are missing.",
    "floor": "A pile on the lowest value, which a group's tail explains, is censored.",
    "ceiling": "A pile on the highest value, which a group's tail explains, is censored.",
    "gap": "A pile that fills the gap around it is that interval.",
    "mass": "Any other pile is a point mass.",
    "rounding": "On a coarse grid each value is its interval.",
    "heaping": "No component may be a heap on a round number.",
    "copies": "Values that all repeat, with no grid to explain it, count once in choosing the components.",
    "zeros": "On the log scale, zeros are censored below the least value.",
}
_OF_ONE_VALUE = ("code", "slip", "gap", "mass")
_COARSE = 1 / 8  # of the rows on the commonest value. On a finer grid, points give the fit that intervals would.


class _Ledger:
    """Names the decisions, and marks those that the user has undone.

    A name holds its value's place among the column's distinct values. That stays the same whatever else is undone,
    and keeps the value itself out of links.
    """

    def __init__(self, undo: Collection[str], columns: list[Tally]) -> None:
        for name in undo:
            require_one_of("What is undone", str(name).partition(" ")[0], RULES)
        self.decisions: list[Decision] = []
        self._undo, self._columns = undo, columns

    def named(self, decision: Decision) -> Decision:
        name = decision.rule
        if name in _OF_ONE_VALUE:
            name += f" #{self._columns[decision.variable].values.searchsorted(decision.value) + 1}"
            name += f" of column {decision.variable + 1}" if len(self._columns) > 1 else ""
        return decision._replace(name=name, is_undone=name in self._undo or decision.rule in self._undo)

    def accepts(self, decision: Decision) -> bool:
        self.decisions.append(self.named(decision))
        return not self.decisions[-1].is_undone


def decide(
    values: Values, tallies: Iterable[tuple[Floats, Floats | None]], within: tuple[float, float], undo: Collection[str]
) -> Recording:
    """From the tally of each column. With several variables, only codes and slips are looked for."""
    ledger = _Ledger(undo, columns := [Tally.of(*one) for one in tallies])
    columns = [_without_outliers(column, values, variable, ledger) for variable, column in enumerate(columns)]
    if len(columns) > 1 or not len(columns[0].values):
        return Recording(tuple(ledger.decisions))
    column = rest = columns[0]
    check_magnitude(values.names[0], column.values[0], column.values[-1])
    grid = grid_of(column)
    heaps = heaps_in(column, grid)
    if len(found := piles.piles_in(column, heaps)):
        rest = _without_piles(column, found, even_step(grid), within, ledger)
        grid = grid_of(rest)
        heaps = heaps and heaps_in(rest, grid)
    grid, rounded, cells = _rounding(rest, grid, ledger)
    heaps = _heaping(heaps, ledger) if grid or not len(rounded) else None
    copies = 1.0 if len(rounded) or heaps else _copies(rest, grid, ledger)
    recording = Recording(tuple(ledger.decisions), grid, rounded, cells, heaps, copies, column.noise)
    if not (zeros := _zeros(column, recording)):
        return recording
    if (zeros := ledger.named(zeros)).is_undone:
        return replace(recording, decisions=(*recording.decisions, zeros))
    return replace(recording, zeros=zeros)


def _without_outliers(column: Tally, values: Values, variable: int, ledger: _Ledger) -> Tally:
    where = f" in {quoted(values.names[variable])}" if len(values.names) > 1 else ""
    reasons = {
        "code": "it looks like a code for a missing value",
        "slip": "it is far beyond all the others, so probably a slip",
    }
    # With cells such as ">22", values up to 22 are expected however few they are.
    lowest, highest = values.stated_limits
    gone = []
    for (rule, reason), found in zip(reasons.items(), outliers_in(column), strict=True):
        for at in column.values.searchsorted(found):
            is_expected = column.values[at] >= lowest if at < len(column.values) / 2 else column.values[at] <= highest
            note = f"Set aside {_named(column, at)}{where}: {reason}."
            if not is_expected and ledger.accepts(Decision(rule, note, float(column.values[at]), variable)):
                gone.append(at)
    return column.without(np.array(gone, int))


def _without_piles(column: Tally, found: Ints, step: float, within: tuple[float, float], ledger: _Ledger) -> Tally:
    counts = column.counts.copy()
    for at in found:
        if decision := next(filter(ledger.accepts, _readings_of_pile(column, at, step, within)), None):
            counts[at] = np.rint(counts[at] * (1 - decision.part)) if decision.part else 0
    return column._replace(counts=counts).take(counts > 0)


def _readings_of_pile(column: Tally, at: int, step: float, within: tuple[float, float]) -> Iterable[Decision]:
    """What this pile can be, the likeliest first. No tail is piled on a limit beyond which nothing was seen."""
    value, count, named = float(column.values[at]), column.counts[at], _named(column, at)
    if at == 0:
        if value > within[0] and is_cut_tail(column, step):
            note = f"{named} looks like a floor, so it is fitted as “{value:.10g} or less”."
            yield Decision("floor", note, value, bounds=(-np.inf, value + step / 2))
    elif at == len(column.values) - 1:
        if value < within[1] and is_cut_tail(column.mirrored(), step):
            note = f"{named} looks like a ceiling, so it is fitted as “{value:.10g} or more”."
            yield Decision("ceiling", note, value, bounds=(value - step / 2, np.inf))
    elif gap := piles.gap_around(column, at, step):
        lower, upper = gap
        note = f"{named} fills the gap around it, so it is fitted as the interval from {lower:.4g} to {upper:.4g}."
        yield Decision("gap", note, value, bounds=gap)
    note = f"{named} repeats too often for any curve, so it is a point mass"
    if natural := min(piles.natural_count(column, at, step), count - 1):
        note += f", less the {counted(natural, 'row')} that its neighbours lead one to expect"
    if at in (0, len(column.values) - 1):
        note += f". If it stands for values beyond a limit, write them as “{'>' if at else '<'}{value:.10g}”"
    yield Decision("mass", f"{note}.", value, part=1 - natural / count)


def _rounding(column: Tally, grid: Grid | None, ledger: _Ledger) -> tuple[Grid | None, Floats, Floats]:
    """The grid that is left, the values that stand for intervals, and those intervals."""
    values = column.values
    if column.has_repeats and column.counts.max() > max(_COARSE * column.n, 1):
        if is_uneven(column, grid):
            note = (
                f"There are only {len(values)} different values, so each is fitted as the interval halfway to the next."
            )
            if ledger.accepts(Decision("rounding", note)):
                return None, values, halfway_cells(values)
        elif grid:
            note = f"The values are coarsely rounded, to {grid}, so each is fitted as the interval centred on it."
            if ledger.accepts(Decision("rounding", note)):
                values = values[values > 0] if grid.geometric else values
                return grid, values, grid.cells(values)
    return grid, np.empty(0), np.empty((2, 0))


def _heaping(heaps: Heaps | None, ledger: _Ledger) -> Heaps | None:
    if heaps is None:
        return None
    note = f"The values heap on multiples of {heaps.width:g}, so no component on a heap has an sd below half that."
    return heaps if ledger.accepts(Decision("heaping", note)) else None


def _copies(column: Tally, grid: Grid | None, ledger: _Ledger) -> float:
    copies = copies_of_each(column, grid)
    note = (
        f"A typical value occurs {copies:,.0f} times, which no grid explains. They look like copies of one "
        "measurement, so they count once in choosing the components, though not in the errors."
    )
    return copies if copies > 1 and ledger.accepts(Decision("copies", note)) else 1.0


def _zeros(column: Tally, recording: Recording) -> Decision | None:
    """What the log scale would make of them, unless they are a point mass or an interval that reaches above 0."""
    if column.values[0] != 0 or len(column.values) < 2:
        return None
    lowest = Values(column.values[None, :2], ("",))
    ranges = recording.as_fitted(lowest).ranges
    (_, next_lower), (upper, _) = np.full((2, 2), np.nan) if ranges is None else ranges
    if upper > 0 or recording.in_masses(lowest)[0].any():
        return None
    least = float(next_lower if next_lower > 0 else column.values[1])
    note = f"{_named(column, 0)} has no logarithm, so the log scale takes it as “below {least:.4g}”, the least value."
    return Decision("zeros", note, 0.0, bounds=(-np.inf, least))


def _named(column: Tally, at: int) -> str:
    return f"{column.values[at]:z.10g} ({counted(column.counts[at], 'time')})"
