"""What a run's end means: whether it is the best fit, and if it misses the truth, why."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gmm_core.engine.batch import Batch
from gmm_core.engine.plain import Ending
from gmm_core.engine.runner import e_step
from gmm_core.model.matching import match
from gmm_core.model.mixture import Mixture
from gmm_core.words import counted, listed

if TYPE_CHECKING:
    from .fit import Fit
    from .run import Run

SAME_LIKELIHOOD = 0.05
# A fit misses the truth if a weight is off by so much, or a mean or an sd by so many of the true sd.
_WEIGHT_OFF, _SDS_OFF = 0.05, 0.25


class Diagnosis(NamedTuple):
    """`cause` is why the run misses the truth: "start", "stopping", "sample" or "model". Otherwise it is empty."""

    headline: str
    is_best: bool
    cause: str = ""
    reason: str = ""  # the cause, in a sentence


def diagnose(run: Run, best: Fit | None, truth: Mixture | None) -> Diagnosis:
    after, ending = counted(run.iterations, "iteration"), run.stop.ending
    reached, heading_for = run.log_likelihoods[-1], run.destination[1]
    highest = heading_for if best is None else best.log_likelihood
    if ending in (Ending.COLLAPSED, Ending.EMPTIED, Ending.IDENTICAL):
        who = listed(run.stop.components)
        what = f"Components {who} coincide" if ending is Ending.IDENTICAL else f"Component {who} {ending}"
        headline, fault = f"{what} after {after}.", "start"
    elif heading_for == np.inf:
        headline, fault = f"Stopped after {after}, on its way to a collapse.", "start"
    elif heading_for < highest - SAME_LIKELIHOOD:
        verb = "Stuck at" if ending is Ending.CONVERGED else "Heading for"
        gap = highest - heading_for
        headline, fault = f"{verb} a local optimum, {gap:,.2f} below the best log-likelihood, after {after}.", "start"
    elif best and "spike" in run.shortfall(best):
        headline, fault = f"Ends on a chance spike after {after}: a narrow component on a few close points.", "start"
    elif reached < heading_for - SAME_LIKELIHOOD:
        headline, fault = f"Stopped after {after}, still {heading_for - reached:,.2f} below the top.", "stopping"
    else:
        verb = "Converged to" if ending is Ending.CONVERGED else "All but at"
        headline, fault = f"{verb} {'the best fit' if best else 'an optimum'} after {after}.", ""
    if truth is None or _miss(run.mixture, truth) <= 1:
        return Diagnosis(headline, not fault)
    return Diagnosis(headline, not fault, *_why(run, best, truth, fault))


def _why(run: Run, best: Fit | None, truth: Mixture, fault: str) -> tuple[str, str]:
    if truth.k != run.start.k:
        return "model", f"It misses the truth because of the model: the truth has {counted(truth.k, 'component')}."
    # On a flat ridge, a run can be level with the top and still far from it.
    if fault != "start" and _miss(run.destination[0], truth) < 0.8 * _miss(run.mixture, truth):
        return (
            "stopping",
            "It misses the truth because it stopped too soon: lower the tolerance, or allow more iterations.",
        )
    if fault == "start":
        better = (
            "another start does better" if best is None or _miss(best.mixture, truth) > 1 else "the best fit finds it"
        )
        return "start", f"It misses the truth because of the start: {better}."
    (of_truth,) = e_step(run.data, Batch.of([truth], run.data.scaling))[1]
    if (lead := run.destination[1] - of_truth) < 0:
        return "model", "It misses the truth because of the model: what is tied or held fixed rules it out."
    return "sample", (
        f"What still differs from the truth is due to the sample: these {counted(run.data.n, 'point')} favour the best "
        f"fit over the truth, by {lead:,.2f} in log-likelihood."
    )


def _miss(estimate: Mixture, truth: Mixture) -> float:
    """The largest error, in units of what counts as a miss."""
    if estimate.k != truth.k:
        return np.inf
    ours, theirs = match(estimate, truth)
    off = [np.abs(getattr(estimate, name)[ours] - getattr(truth, name)[theirs]) for name in ("weights", "means", "sds")]
    return float(max(off[0].max() / _WEIGHT_OFF, (np.maximum(off[1], off[2]) / truth.sds[theirs]).max() / _SDS_OFF))
