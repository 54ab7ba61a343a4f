"""A component that lies under several groups would give one of them the others' rows. This finds a fit without one."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from gmm_core.engine.batch import Batch
from gmm_core.engine.constraints import Constraints
from gmm_core.engine.runner import optimise
from gmm_core.model.mixture import Mixture
from gmm_core.search.ranking import leaders

from .choice import Choice, criterion
from .fit import Fit, best_of

_NEARLY_AS_GOOD = 10  # in BIC, or in twice the log-likelihood
_OFF_CENTRE = 1 / 3  # of the distance to the second nearest group


def unstraddled(choice: Choice, count: int) -> Fit | None:
    """A fit of as many groups that is nearly as good as BIC's, if that may have such a component and this has none."""
    others = filter(None, chain([_one_for_each(choice, count)], _with_own_tails(choice.best)) if count > 1 else ())
    return next((other for other in others if len(other.members) == count and not _is_straddled(other)), None)


def _with_own_tails(best: Fit) -> Iterator[Fit | None]:
    """Refitted with a copy for each group of any component that draws the tails of several.

    If those drift together again, one variable allows a second try, with each held on its group's mean.
    """
    if not _is_straddled(best):
        return
    tails, mixture, data = best._joining.straddlers(), best.mixture, best.data
    groups = [[j for j in group if j not in tails] for group in best._joining.cores.groups]
    if not all(groups):
        return
    cores = mixture.part([j for group in groups for j in group])
    shares = np.array([mixture.weights[group].sum() for group in groups])
    means = np.tile([mixture.part(group).moments()[0] for group in groups], (len(tails), 1))
    start = Mixture(
        np.append(cores.weights * shares.sum(), np.outer(mixture.weights[tails], shares / shares.sum())),
        np.concatenate([cores.means.reshape(cores.k, -1), means]),
        covariances=np.concatenate([cores.covariances, mixture.covariances[tails].repeat(len(groups), axis=0)]),
    )
    for fixed in (None, {"means": [*[None] * cores.k, *means[:, 0]]})[: 2 if data.d == 1 else 1]:
        constraints = Constraints.of(best.covariance, fixed, start.k, data.scaling, data.centres)
        found = optimise(data, Batch.of([start], data.scaling), constraints, max(1e-6, 1e-9 * data.n), 1_000)
        if 2 * (best.log_likelihood - found.log_likelihoods[0]) < _NEARLY_AS_GOOD:
            yield best_of(leaders(data, found, constraints, 1), data, constraints)


def _is_straddled(found: Fit) -> bool:
    """Whether a component lies under several groups, and is far from the centre of each."""
    centres = np.array([found.mixture.part(group).moments()[0] for group in found.members])
    for j in found._joining.straddlers() if len(centres) > 1 else ():
        nearest, second = np.sort(
            np.linalg.norm((centres - found.mixture.means[j]) / found.data.scaling.scale, axis=1)
        )[:2]
        if nearest > _OFF_CENTRE * second:
            return True
    return False


def _one_for_each(choice: Choice, count: int) -> Fit | None:
    """With several variables, the fit with a component for each group, if it is nearly as good."""
    simpler = choice.fits.get(count)
    is_of_use = choice.best.data.d > 1 and 1 < count < choice.k
    return simpler if is_of_use and simpler and criterion(simpler) < criterion(choice.best) + _NEARLY_AS_GOOD else None
