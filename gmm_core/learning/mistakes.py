"""The mistakes that EM tutorials make. None needs a second EM: each is a small change around the true step."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gmm_core.basics import Bools, Floats, Progress, no_progress
from gmm_core.charts.density import comparison_chart
from gmm_core.charts.lessons import sd_paths_chart
from gmm_core.charts.views import Backdrop
from gmm_core.data.observations import Observations
from gmm_core.data.preparation import observe
from gmm_core.engine.batch import Batch
from gmm_core.engine.constraints import Constraints
from gmm_core.engine.runner import e_step, m_step
from gmm_core.fitting.run import run_em
from gmm_core.model.generation import generate
from gmm_core.model.mixture import Mixture

if TYPE_CHECKING:
    import altair as alt


TOLERANCE, LOOSE_TOLERANCE, MAX_ITER = 1e-6, 1e-3, 1_000
_LEAST_FOLLOWED = 300  # iterations of a faulty run, which may never settle


class Example(NamedTuple):
    description: str
    truth: Mixture
    n: int
    start: Mixture

    def data(self) -> Observations:
        return observe(generate(self.truth, self.n, seed=1).values)


class Mistake(NamedTuple):
    label: str
    what: str
    wrong: str
    right: str
    hides_on: Example
    shows_on: Example


def _two(weight: float, means: list[float], sds: list[float]) -> Mixture:
    return Mixture([weight, 1 - weight], means, sds)


_APART = Example("two like groups, well apart", _two(0.5, [0, 8], [1, 1]), 100, _two(0.5, [0.3, 7.7], [1, 1]))
_UNEQUAL = Example(
    "a small group beside a large one", _two(0.2, [172, 160], [5, 3]), 10_000, _two(0.5, [175, 155], [5, 5])
)
_FAR = Example(
    "a wide and a narrow group, from a far start", _two(0.5, [20, 70], [15, 8]), 1_000, _two(0.5, [1, 100], [10, 10])
)
_OVERLAP = Example("two overlapping groups", _two(0.8, [0, 2.5], [1, 1]), 2_000, _two(0.5, [-1, 1], [1, 1]))

MISTAKES = {
    "weights": Mistake(
        "No weights",
        "the E step leaves out the weights",
        "p = normal_pdf(x, mean, sd)",
        "p = weight * normal_pdf(x, mean, sd)",
        _APART,
        _UNEQUAL,
    ),
    "sigma": Mistake(
        "No 1/σ",
        "the E step leaves out 1/σ",
        "density = exp(-0.5 * ((x - mean) / sd) ** 2)",
        "density = exp(-0.5 * ((x - mean) / sd) ** 2) / (sd * sqrt(2 * pi))",
        _APART,
        _FAR,
    ),
    "stale": Mistake(
        "Stale mean",
        "the variance uses the previous mean",
        "variance = sum(r * (x - old_mean) ** 2) / sum(r)",
        "variance = sum(r * (x - new_mean) ** 2) / sum(r)",
        _APART,
        _FAR,
    ),
    "product": Mistake(
        "Product likelihood",
        "the likelihood is a product, which underflows to 0",
        "likelihood = prod(mixture_pdf(x))",
        "log_likelihood = sum(log(mixture_pdf(x)))",
        _APART,
        _OVERLAP,
    ),
    "loose": Mistake(
        "Loose tolerance",
        "the tolerance is loose",
        "if gain / n < 1e-3: break",
        "if gain < 1e-6: break",
        _APART,
        _OVERLAP,
    ),
}
STEP_MISTAKES = ("weights", "sigma", "stale")


class Paths(NamedTuple):
    """Iterations × runs, from the start on. A run that broke down holds NaN from there."""

    parameters: Floats  # … × 3 × K: weights, means and sds
    log_likelihoods: Floats  # the true ones


@np.errstate(all="ignore")
def faulty_paths(
    data: Observations,
    start: Mixture,
    runs: Sequence[Collection[str]],
    iterations: int,
    progress: Progress = no_progress,
) -> Paths:
    """One run of one-variable EM for each set of step mistakes, all in one batch."""
    no_weights, no_sigma, stale = (np.array([[name in run] for run in runs]) for name in STEP_MISTAKES)
    batch, constraints = Batch.of([start] * len(runs), data.scaling), Constraints("full", data.scaling)
    rows, log_likelihoods = [], []
    for iteration in range(iterations + 1):
        progress(iteration / (iterations + 1))
        weights, means, variances = batch.in_units(data.scaling)
        rows.append(np.stack([weights, means[..., 0], np.sqrt(variances[..., 0, 0])], axis=1))
        log_likelihoods.append(e_step(data, batch)[1])
        # Leaving out w is the true E step given equal weights; leaving out 1/σ, given weights times σ.
        as_if = np.where(no_weights, 1, weights) * np.where(no_sigma, batch.factors[..., 0, 0], 1)
        sums, _ = e_step(data, Batch.of_parts(as_if, batch.means, batch.factors))
        after = m_step(sums, batch, constraints)
        # About the previous mean, the variance is larger by (Δmean)².
        after.factors[:] = np.hypot(after.factors, np.where(stale[..., None], after.means - batch.means, 0)[..., None])
        batch = after
    return Paths(np.array(rows), np.array(log_likelihoods))


@dataclass(frozen=True, eq=False)
class Comparison:
    """Correct and faulty EM from one start. Each path is iterations × 3 × K, up to where that run stops."""

    data: Observations
    correct: Floats
    faulty: Floats
    broke_down: bool

    @property
    def sentence(self) -> str:
        def apart(ours: Floats, theirs: Floats) -> float:
            """The largest difference: in sds for means and sds, and absolute for weights."""
            return float(
                (np.abs(ours - theirs) / np.stack([np.ones_like(ours[..., 2, :]), *[ours[..., 2, :]] * 2], -2)).max()
            )

        steps, needed = len(self.faulty) - 1, len(self.correct) - 1
        shared = min(steps, needed) + 1
        if self.broke_down:
            return f"It breaks down after iteration {steps}: one component swallows the other."
        if apart(self.correct[-1], self.faulty[-1]) > 0.1:
            same_path = apart(self.correct[:shared], self.faulty[:shared]) < 1e-9
            return (
                f"It stops at iteration {steps}, while EM needs {needed}."
                if same_path
                else "It ends on a wrong answer."
            )
        if apart(self.correct[:shared], self.faulty[:shared]) > 0.1:
            return "It reaches the right end by a wrong path."
        return "It looks right here."

    def plot(self) -> alt.LayerChart:
        """Where each run ends: correct EM solid, the faulty one dashed."""
        return comparison_chart(Backdrop(self.data, 40), Mixture(*self.correct[-1]), Mixture(*self.faulty[-1]))

    def plot_sds(self) -> alt.LayerChart:
        """Each component's sd by iteration, in which every mistake shows."""
        return sd_paths_chart(self.correct[:, 2], self.faulty[:, 2])


def compare(example: Example, mistakes: Collection[str]) -> Comparison:
    """Run correct EM, and EM with these keys of `MISTAKES`, on one example."""
    data = example.data()
    needed = run_em(data, example.start, MAX_ITER, TOLERANCE).iterations
    parameters, log_likelihoods = faulty_paths(data, example.start, [(), mistakes], max(needed, _LEAST_FOLLOWED))
    changes = np.abs(np.diff(log_likelihoods, axis=0))
    stops = changes[:, 1] < (LOOSE_TOLERANCE * data.n if "loose" in mistakes else TOLERANCE)
    if "product" in mistakes:
        stops |= np.exp(log_likelihoods[1:, 1]) == 0  # 0 − 0 is "no change".
    lost = ~(parameters[1:, 1, 0].min(axis=1) * data.n > 1)
    correct_rows, faulty_rows = _rows_until(changes[:, 0] < TOLERANCE), _rows_until(stops)
    sound_rows = _rows_until(np.r_[lost[1:], False])
    faulty = parameters[: min(faulty_rows, sound_rows), 1]
    return Comparison(data, parameters[:correct_rows, 0], faulty, broke_down=sound_rows < faulty_rows)


def _rows_until(stops: Bools) -> int:
    """How many rows a run has, with its start, if it ends after the first iteration that `stops`."""
    return int(np.r_[stops, True].argmax()) + 2
