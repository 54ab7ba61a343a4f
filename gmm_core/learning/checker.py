"""Compare the rows that somebody's EM printed with true EM, and with the known mistakes. No user code is run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from gmm_core.basics import DataError, Floats, Ints, Progress, no_progress, stage
from gmm_core.data.preparation import observe
from gmm_core.fitting.diagnosis import SAME_LIKELIHOOD
from gmm_core.fitting.run import Run, run_em
from gmm_core.model.mixture import Mixture
from gmm_core.words import counted, listed, sentences

from .columns import NAMES, Reading, agrees, is_numbered, reading_of, timings
from .likelihoods import judge_likelihood
from .mistakes import MISTAKES, STEP_MISTAKES, Paths, faulty_paths
from .printout import Printout, read_printout

MAX_ITERATION = 2_000
# Correct EM first, then ever more mistakes: the simplest explanation is the one named.
_SUSPECTS = [suspects for size in range(4) for suspects in combinations(STEP_MISTAKES, size)]
_FAR = 0.25  # |a − b| / (|a| + |b|). If most of a first row is further off, its layout was not understood.
_LEAST_HORIZON = 40  # iterations, so that a faulty run has reached its own end


@dataclass(frozen=True)
class Verdict:
    """Whether the rows match EM, and if not, where and why."""

    matches: bool
    message: str
    mistakes: tuple[str, ...] = ()  # those that together reproduce the rows
    first_bad_row: int | None = None  # from 1, among the rows pasted
    reading: str = ""  # how the columns were understood
    stopped_early: bool = False  # whether rows that match end well short of where EM ends


@np.errstate(all="ignore")
def check_rows(data: Any, start: Mixture, text: str, progress: Progress = no_progress) -> Verdict:
    """Check what somebody's own EM printed against true EM, and name a known mistake that explains it.

    Parameters
    ----------
    data : list, array or Series
        The values of one variable that their EM ran on.
    start : Mixture
        Where it began.
    text : str
        For each iteration, or only the last: the weights, the means, and the sds or variances, in any layout.
    progress : callable, optional

    Returns
    -------
    Verdict
        A layout that cannot be understood raises DataError instead, with what was read.
    """
    observations = observe(data)
    if observations.d > 1 or start.d > 1:
        raise DataError("The checker is for one variable. Choose a single column.")
    printouts = read_printout(text, start.k)
    timed = [(rows, at) for rows in printouts for at in timings(rows) if 0 < at[-1] <= MAX_ITERATION]
    if not timed:
        raise DataError(f"The checker follows a run for {MAX_ITERATION:,} iterations. Paste the first rows only.")
    run = run_em(observations, start, MAX_ITERATION, 1e-9, progress=stage(progress, 0, 0.2))
    is_short = min(len(rows.values) for rows in printouts) == 1
    horizon = max(*(at[-1] for _, at in timed), max(run.iterations, _LEAST_HORIZON) if is_short else 0)
    paths = faulty_paths(observations, start, _SUSPECTS, horizon + 1, stage(progress, 0.2, 1))
    table = _with_variances(paths.parameters)
    timed += [(rows, np.array([horizon])) for rows in printouts if len(rows.values) == 1]  # Final values alone.
    reading = _best(reading_of(rows, at, table, suspect) for suspect in range(len(_SUSPECTS)) for rows, at in timed)
    if not _is_right(reading, table) and (found := _anywhere_in(run, printouts)):
        reading, paths = found, _paths_of(run)
        table = _with_variances(paths.parameters)
    elif not _is_right(reading, table) and all(
        _is_the_start(rows, table) for rows in printouts if len(rows.labels) >= len(reading.columns)
    ):
        raise DataError("That is only the start. Paste what your EM prints after its iterations too.")
    return _verdict(reading, table, paths, run, bool(re.search(r"(?i)(?<!not )converge", text)))


def _with_variances(parameters: Floats) -> Floats:
    return np.concatenate([parameters, parameters[:, :, 2:] ** 2], axis=2)


def _paths_of(run: Run) -> Paths:
    return Paths(np.stack(list(run.parameters().values()), axis=1)[:, None], run.log_likelihoods[:, None])


def _best(readings: Iterator[Reading]) -> Reading:
    return min(readings, key=lambda reading: (reading.cost, -len(reading.iterations)))


def _is_right(reading: Reading, table: Floats) -> bool:
    return _has_enough(reading, table.shape[-1]) and bool(reading.agreement(table)[:, 0].all())


def _is_the_start(rows: Printout, table: Floats) -> bool:
    return len(rows.values) == 1 and _is_right(reading_of(rows, np.zeros(1, int), table, 0), table)


def _has_enough(reading: Reading, k: int) -> bool:
    """Every mean and every spread. A printout may leave the weights out."""
    return np.count_nonzero(reading.kinds != NAMES.index("weight")) == 2 * k


def _anywhere_in(run: Run, printouts: list[Printout]) -> Reading | None:
    """Rows with no iteration numbers may be the last alone, or every tenth, or have the last printed twice."""
    table = _with_variances(_paths_of(run).parameters)
    timed = [(rows, _matching_iterations(rows, table[:, 0])) for rows in printouts if not is_numbered(rows)]
    readings = [reading_of(rows, iterations, table, 0) for rows, iterations in timed if iterations is not None]
    return best if readings and _is_right(best := _best(iter(readings)), table) else None


def _matching_iterations(rows: Printout, table: Floats) -> Ints | None:
    """For each row, the first later iteration that has most of its numbers. The last iteration may repeat."""
    iterations: list[int] = []
    for at, (values, slack) in enumerate(zip(rows.values, rows.slack, strict=True)):
        may_repeat = at == len(rows.values) - 1 and at > 1
        first = min(iterations[-1] + (not may_repeat), len(table) - 1) if iterations else 0
        found = agrees(values, slack, table[first:, ..., None]).any(axis=-1).sum(axis=(1, 2))
        if found.max() < table.shape[-1]:
            return None
        # A single row is final values, which count as late as their digits allow.
        iterations.append(
            first + int(found.argmax() if len(rows.values) > 1 else len(found) - 1 - found[::-1].argmax())
        )
    return np.array(iterations) if iterations[-1] else None  # The start alone shows nothing.


def _verdict(reading: Reading, table: Floats, paths: Paths, run: Run, claims_convergence: bool) -> Verdict:
    agreement, expected = reading.agreement(table), reading.expected(table)[:, 0]
    printed = reading.rows.values[:, reading.columns]
    understood = (
        f"Read {counted(len(printed), 'row')}, the first as iteration {reading.iterations[0]}: {reading.described()}."
    )
    fitting = [suspects for at, suspects in enumerate(_SUSPECTS[: table.shape[1]]) if agreement[:, at].all()]
    is_far = ~(np.abs(printed[0] - expected[0]) <= _FAR * (np.abs(printed[0]) + np.abs(expected[0])))
    if not _has_enough(reading, run.start.k) or (not fitting and 2 * is_far.sum() > len(is_far)):
        first = ", ".join(f"{value:.7g}" for value in reading.rows.values[0])
        raise DataError(
            f"The checker cannot tell which number is which. It read {counted(len(printed), 'row')}, the first as "
            f"{first}. "
            "Check that you use the data and the start given here, and print the weights, the means and the sds."
        )
    if () in fitting:
        return _verdict_on_right_rows(reading, paths, run, fitting, understood, claims_convergence)
    row, at = np.argwhere(~agreement[:, 0])[0]
    message = (
        f"Row {row + 1} (iteration {reading.iterations[row]}) is the first to differ: {NAMES[reading.kinds[at]]} "
        f"{reading.components[at] + 1} is {printed[row, at]:.10g}, and EM gives {expected[row, at]:.7g}."
    )
    if fitting:
        message += f" Your rows are exactly what comes out when {listed(MISTAKES[name].what for name in fitting[0])}."
    elif reading.iterations[row] == 0:
        message += " That is the start: check that you use the one given here."
    else:
        message += " No known mistake gives these rows."
    return Verdict(False, message, fitting[0] if fitting else (), int(row) + 1, understood)


def _verdict_on_right_rows(
    reading: Reading, paths: Paths, run: Run, fitting: list[tuple[str, ...]], understood: str, claims_convergence: bool
) -> Verdict:
    finding = judge_likelihood(reading, paths, run.data)
    if finding.is_wrong:
        faults = (finding.fault,) if finding.fault else ()
        return Verdict(False, f"The parameters match, but {finding.words}.", faults, finding.row, understood)
    size, last = len(reading.iterations), reading.iterations[-1]
    matched = f"All {size} rows match EM" if size > 1 else "Your values match EM"
    gap = run.log_likelihoods[-1] - paths.log_likelihoods[last, 0]
    is_early = bool(run.status in ("converged", "iteration limit") and gap > SAME_LIKELIHOOD)
    short = f"at iteration {last} the log-likelihood is still {gap:,.3g} below where EM ends"
    early = (
        f"But it stopped early: {short}. Tighten your tolerance."
        if claims_convergence
        else f"If your run ended here, it stopped early: {short}."
    )
    hidden = " or if ".join(MISTAKES[suspects[0]].what for suspects in fitting if len(suspects) == 1)
    message = sentences(
        f"{matched}, to the digits printed.",
        finding.words,
        early if is_early else "",
        "" if NAMES.index("weight") in reading.kinds else "No weights were found to check.",
        f"They would also match if {hidden}: print more rows or digits, or try other data." if hidden else "",
    )
    return Verdict(True, message, ("loose",) if is_early and claims_convergence else (), None, understood, is_early)
