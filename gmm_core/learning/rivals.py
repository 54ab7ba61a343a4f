"""Other ways to fit the same data from the same start. Both are built on the E step's statistics."""

from dataclasses import dataclass, replace

import numpy as np

from gmm_core.basics import DataError, Floats, Progress, no_progress
from gmm_core.charts.player import History
from gmm_core.data.observations import EVERYWHERE, Observations
from gmm_core.engine.batch import Batch
from gmm_core.engine.runner import e_step
from gmm_core.fitting.estimate import Estimate
from gmm_core.fitting.run import Run
from gmm_core.model.mixture import Mixture
from gmm_core.words import counted

MOST_STEPS = 400
_PINPOINT = 1e-5  # an sd, in the data's, so small that every responsibility is 0 or 1
_FARTHEST = 1e6  # sds of the data. A mean or a spread beyond this has flown off.
_LEVEL = 0.05  # in log-likelihood


@dataclass(frozen=True, eq=False)
class Rival(Estimate):
    """The `history` of another algorithm, whose figures are its `score`, and a `sentence` on how it did."""

    data: Observations
    history: History
    score: str
    sentence: str
    has_spreads: bool = True  # k-means has only centres.

    @property
    def mixture(self) -> Mixture:  # type: ignore[override]
        return self.history.at(-1)


def k_means(run: Run, progress: Progress = no_progress) -> Rival:
    """Lloyd's algorithm from the run's starting means. It is EM with equal weights and spheres shrunk to points."""
    data, k, scale = replace(run.data, within=EVERYWHERE), run.start.k, run.data.scaling.scale
    pinpoints = np.tile(np.diag(_PINPOINT * scale.min() / scale), (1, k, 1, 1))
    batches, squares = [Batch.of_parts(1 / k, run.path.means[:1], pinpoints)], []
    for step in range(MOST_STEPS):
        progress(step / MOST_STEPS)
        sums = Batch(e_step(data, batches[-1])[0])
        squares.append(sums.factors.diagonal(0, -2, -1).sum(axis=(0, 1)) @ scale**2)
        has_points = sums.weights[..., None] > 1e-9
        shifts = np.divide(sums.means, sums.weights[..., None], np.zeros_like(sums.means), where=has_points)
        if np.abs(shifts).max() < 1e-9:
            break
        batches.append(Batch.of_parts(1 / k, batches[-1].means + shifts, pinpoints))
    history = History(*Batch.join(batches[: len(squares)]).in_units(data.scaling), np.array(squares))
    sentence = (
        f"k-means stops after {counted(len(squares) - 1, 'iteration')}. It gives each point wholly to the nearest "
        "mean, "
        "as if all clusters were round and of one size."
    )
    return Rival(run.data, history, "sum of squares", sentence, has_spreads=False)


@np.errstate(all="ignore")
def gradient_ascent(run: Run, step_size: float, progress: Progress = no_progress) -> Rival:
    """Plain gradient ascent on the mean log-likelihood of the standardised data, with nothing held or tied.

    It moves the logarithms of the weights, the means, and the Cholesky factors, whose diagonals are in logarithms.
    """
    if not step_size > 0:
        raise DataError(f"The step size must be above 0, not {step_size!r}.")
    data, batch = run.data, run.path[:1]
    batches, log_likelihoods, has_flown = [], [], False
    for step in range(MOST_STEPS + 1):
        progress(step / (MOST_STEPS + 1))
        sums, (log_likelihood,) = e_step(data, batch)
        if has_flown := not (np.isfinite(log_likelihood) and _is_sound(batch)) and step > 0:
            break
        batches.append(batch)
        log_likelihoods.append(log_likelihood)
        if step and abs(log_likelihood - log_likelihoods[-2]) < run.rule.tol:
            break
        batch = _uphill(batch, Batch(sums), step_size / data.n)
    history = History(*Batch.join(batches).in_units(data.scaling), np.array(log_likelihoods))
    return Rival(data, history, "log-likelihood", _how_it_climbed(history.log_likelihoods, run, has_flown))


def _uphill(batch: Batch, sums: Batch, rate: float) -> Batch:
    """By Fisher's identity, the log-likelihood's gradient is that of the E step's expected one."""
    whiteners, masses = batch.whiteners(), sums.weights
    precisions = whiteners.mT @ whiteners
    moments = sums.factors + np.tril(sums.factors, -1).mT
    to_means = (precisions @ sums.means[..., None])[..., 0]
    to_factors = np.tril(precisions @ (moments - masses[..., None, None] * batch.covariances()) @ whiteners.mT)
    is_diagonal = np.eye(batch.means.shape[-1], dtype=bool)
    stretched = batch.factors * np.exp(rate * to_factors * batch.factors)
    weights = batch.weights * np.exp(rate * (masses - masses.sum() * batch.weights))
    factors = np.where(is_diagonal, stretched, batch.factors + rate * to_factors)
    return Batch.of_parts(weights / weights.sum(), batch.means + rate * to_means, factors)


def _is_sound(batch: Batch) -> bool:
    spreads = batch.factors.diagonal(0, -2, -1)
    is_flat = spreads.min() * _FARTHEST < max(np.abs(batch.factors).max(), 1)
    return bool(np.abs(batch.packed).max() < _FARTHEST and batch.weights.min() > 1e-100 and not is_flat)


def _how_it_climbed(log_likelihoods: Floats, run: Run, has_flown: bool) -> str:
    steps, gap = counted(len(log_likelihoods) - 1, "step"), run.log_likelihoods[-1] - log_likelihoods[-1]
    if has_flown:
        return f"Gradient ascent flies off after {steps}: its step is too large. EM has no step size, and never falls."
    if falls := np.count_nonzero(np.diff(log_likelihoods) < -_LEVEL):
        return f"Gradient ascent overshoots: the log-likelihood falls in {falls} of {steps}. EM's never falls."
    if gap > _LEVEL:
        return f"After {steps}, gradient ascent is still {gap:,.2f} below where EM ends."
    ours, theirs = (
        np.argmax(path > run.log_likelihoods[-1] - _LEVEL) for path in (log_likelihoods, run.log_likelihoods)
    )
    return f"Gradient ascent takes {counted(int(ours), 'step')} to come within {_LEVEL} of EM's end; EM takes {theirs}."
