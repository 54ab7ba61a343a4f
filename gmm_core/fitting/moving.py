"""Whether a level's groups lie where the other levels' do. If not, common shapes would misread its shares."""

from dataclasses import replace

import numpy as np

from gmm_core.basics import Bools, Floats, Progress
from gmm_core.data.observations import Observations
from gmm_core.engine.batch import Batch
from gmm_core.engine.constraints import Constraints
from gmm_core.engine.runner import e_step, m_step
from gmm_core.model.mixture import Mixture
from gmm_core.model.rows import membership
from gmm_core.search.summary import summary_of

from .group_table import Reading

_FALSE_ALARMS = 0.02  # the chance of any, among all the levels
# With very many rows any move is significant. It must also be of so many sds, or change a share by so much.
_FAR, _OTHER_SHARE, _PRESENT = 0.25, 0.03, 0.05
_STEPS, _SETTLED = 150, 1e-2
_ROWS = 2_000
_MOST = 2 / 3  # of the rows: a level with so many sets the shapes by itself


def moved_levels(reading: Reading, levels: list[Observations], progress: Progress) -> tuple[Bools, Mixture]:
    """Also gives the shapes to use: those of all rows or, if some levels have moved, of the others.

    A level that has moved pulls the common shapes away from the rest, so the worst is left out and the test repeated.
    """
    fit, members = reading
    belongs, has_moved = membership(members, fit.mixture.k), np.zeros(len(levels), bool)
    judged = {at: summary_of(rows, _ROWS) for at, rows in enumerate(levels) if rows.size}
    threshold = _FALSE_ALARMS / max(len(judged), 1)
    while len(judged) > 1 or has_moved.any():
        common = _common(list(judged.values()), fit._best, belongs, fit._constraints, progress)
        chances = {at: _chance(rows, one, belongs) for (at, rows), one in zip(judged.items(), common, strict=True)}
        worst = min(chances, key=chances.__getitem__)
        if len(judged) == 1 or chances[worst] >= threshold:
            break
        has_moved[worst] = True
        del judged[worst]
    if not has_moved.any():
        return has_moved, fit.mixture
    if len(judged) == 1 and levels[worst].n < _MOST * sum(rows.n for rows in levels):
        has_moved[worst] = True  # No two levels agree, so no shapes are common.
    return has_moved, common[0].mixture(0, fit.data.scaling)


def _chance(rows: Observations, common: Batch, belongs: Floats) -> float:
    """The p-value of a likelihood-ratio test of a shift for each group, or 1 if the shift is too small to matter."""
    from scipy.special import chdtrc

    gain, shifted = _shifted(rows, common, belongs)
    statistic = 2 * gain * rows.effective_n / rows.n / rows.thinning
    distances = np.linalg.norm(np.matvec(common.whiteners(), shifted.means - common.means), axis=-1)[0]
    before, after = (belongs @ batch.weights[0] for batch in (common, shifted))
    is_far = (belongs @ (distances * shifted.weights[0]) > _FAR * after) & (after > _PRESENT)
    matters = is_far.any() or np.abs(after - before).max() > _OTHER_SHARE
    return chdtrc(len(belongs) * rows.d, max(statistic, 0)) if matters else 1.0


def _common(
    levels: list[Observations], best: Batch, belongs: Floats, constraints: Constraints, progress: Progress
) -> list[Batch]:
    """For each level, the shapes that suit all the levels together, with its own shares."""
    shapes, level_of = best, -np.inf
    mixtures = [best] * len(levels)
    for step in range(_STEPS):
        progress(step / _STEPS)
        sums, log_likelihoods = zip(
            *(e_step(rows, one) for rows, one in zip(levels, mixtures, strict=True)), strict=True
        )
        shapes = m_step(np.sum(sums, axis=0), shapes, replace(constraints, held=None))
        if np.sum(log_likelihoods) - level_of < _SETTLED or np.isnan(shapes.packed).any():
            break
        mixtures, level_of = [_reweighted(shapes, Batch(one), belongs) for one in sums], np.sum(log_likelihoods)
    return mixtures


def _shifted(rows: Observations, start: Batch, belongs: Floats) -> tuple[float, Batch]:
    """The gain in log-likelihood when each group may move whole, and the mixture that gives it."""
    mixture = start
    path: list[float] = []
    precisions = (start.whiteners().mT @ start.whiteners())[0]
    while len(path) < _STEPS and (len(path) < 2 or path[-1] - path[-2] > _SETTLED / 10):
        statistics, (log_likelihood,) = e_step(rows, mixture)
        sums = Batch(statistics)
        path.append(log_likelihood)
        information = np.tensordot(belongs, (sums.weights[0, :, None, None] + 1e-9) * precisions, 1)
        shifts = np.linalg.solve(information, (belongs @ np.matvec(precisions, sums.means[0]))[..., None])[..., 0]
        mixture = _reweighted(mixture, sums, belongs)
        mixture.means[0] += belongs.T @ shifts
    return float(path[-1] - path[0]), mixture


def _reweighted(shapes: Batch, sums: Batch, belongs: Floats) -> Batch:
    """Each group takes its share of these statistics, and keeps its components' proportions."""
    shares = belongs @ sums.weights[0] + 1e-9
    weights = shapes.weights[0] * ((shares / shares.sum() / (belongs @ shapes.weights[0])) @ belongs)
    return Batch.of_parts(weights, shapes.means, shapes.factors)
