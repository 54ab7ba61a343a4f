"""Whether a printed column is the log-likelihood, and if it is a wrong one, how it went wrong."""

from typing import NamedTuple

import numpy as np

from gmm_core.basics import Floats
from gmm_core.data.observations import Observations
from gmm_core.model.mixture import Mixture
from gmm_core.model.normal import LOG_ROOT_TWO_PI

from .columns import Reading, agrees, is_likelihood
from .mistakes import MISTAKES, Paths

_LOG_OF_UNDERFLOW = -700
_JUDGED = 5  # rows, for which the faulty formulas are worked out
_BEHIND = "Your log-likelihood is one step behind: it belongs to the previous row's parameters."
FAULTS = {
    "product": MISTAKES["product"].what,
    "no log": "your log-likelihood has no log: it is the sum of the densities, Σ p(x), and should be Σ log p(x)",
    "log of the sum": "your log-likelihood is the log of the sum, log Σ p(x), and should be Σ log p(x)",
}


class Finding(NamedTuple):
    is_wrong: bool = False
    words: str = ""
    fault: str = ""  # a key of FAULTS
    row: int | None = None


def judge_likelihood(reading: Reading, paths: Paths, data: Observations) -> Finding:
    """A column that is labelled as the log-likelihood, or looks like one, must be right as the parameters are."""
    findings = [_judge_column(column, reading, paths, data) for column in reading.others]
    judged = [finding for finding in findings if finding is not None]
    return min(judged, key=lambda finding: (not finding.fault, finding.is_wrong), default=Finding())


def _judge_column(column: int, reading: Reading, paths: Paths, data: Observations) -> Finding | None:
    values, slack, label = reading.rows.values[:, column], reading.rows.slack[:, column], reading.rows.labels[column]
    true, n = paths.log_likelihoods[:, 0], data.n
    now, behind = reading.iterations, np.maximum(reading.iterations - 1, 0)
    ahead = np.minimum(now + 1, len(true) - 1)  # when the rows are cut so that it belongs to the next
    is_begun = (now > 0) | np.isfinite(values)  # A program may start from −inf.

    def matches(expected: Floats, rows: slice = slice(None)) -> bool:
        return any(
            agrees(values[rows], slack[rows], expected * by)[is_begun[rows]].all() for by in (1, -1, 1 / n, -1 / n)
        )

    if not is_likelihood(label) and (slack >= 0.5).all() and (np.abs(values) < 20).all() and values.any():
        return None  # Small whole numbers would match a mean log-likelihood by chance.
    if matches(true[now]) or matches(true[ahead]):
        return Finding()
    if matches(np.where(now > 0, true[behind], values)):
        return Finding(words=_BEHIND)
    if any(matches(true[at] + n * LOG_ROOT_TWO_PI) for at in (now, behind, ahead)):
        return Finding(words="Your log-likelihood leaves out the constant −n·log √(2π).")
    if any(matches(np.exp(true[at])) for at in (now, behind)) and (values > 0).all():
        return Finding(words="You print the likelihood itself, which underflows to 0 with more points: take logs.")
    is_named, first = is_likelihood(label), slice(_JUDGED)
    is_lost = np.isneginf(values).all() or ((is_named or not label) and (values == 0).all())
    if is_lost and true[now].max() < _LOG_OF_UNDERFLOW:
        return Finding(True, FAULTS["product"], "product", 1)
    for at in (now, behind, ahead) if values[first].any() else ():
        sums = np.array(
            [Mixture(*paths.parameters[step, 0]).pdf(data.locations[0]) @ data.amounts for step in at[first]]
        )
        for fault, expected in (("no log", sums), ("log of the sum", np.log(sums))):
            if matches(expected, first):
                return Finding(True, FAULTS[fault], fault, 1)
    if not (is_named or (not label and 0.2 < np.median(values / true[now]) < 5)):
        return None
    row = int((agrees(values, slack, true[now]) | ~is_begun).argmin())
    return Finding(
        True,
        f"the log-likelihood in row {row + 1} is {values[row]:.10g}, and EM gives {true[now][row]:.10g}",
        row=row + 1,
    )
