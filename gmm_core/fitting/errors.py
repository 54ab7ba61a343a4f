"""Standard errors of a one-variable fit's parameters, and of anything that follows from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gmm_core.basics import Floats
from gmm_core.data.observations import Observations
from gmm_core.engine.batch import Batch
from gmm_core.engine.constraints import Constraints
from gmm_core.engine.runner import e_step
from gmm_core.model import normal
from gmm_core.model.rows import membership
from gmm_core.search.summary import summary_of

_POINTS_FOR_CURVATURE = 2_048  # Larger data are summarised.
_AROUND_A_COMPONENT = np.linspace(-5, 5, 41)  # in sds
_NUDGE = 1e-5
_FLAT = 1e-7  # A smaller curvature is the error of the central difference.
_NOTABLE_LOADING = 1e-4  # A statistic with more of itself on flat directions is not settled.
_SIDES = normal.Z_95 * np.array([[-1], [1]])


@dataclass(frozen=True, eq=False)
class Errors:
    """The log-likelihood's curvature around its maximum, in the engine's units."""

    centre: Floats  # 3 × K weights, means and sds
    axes: Floats  # of the curvature, each 3 × K
    curvatures: Floats
    noise: Floats  # the gradient's covariance along the axes

    @np.errstate(all="ignore")
    def of(self, statistic: Callable[[Floats], Floats]) -> Floats:
        """By the delta method: 0 for what is held, inf where the likelihood is flat.

        `statistic` takes S × 3 × K parameters, and gives S rows.
        """
        reach = np.abs(self.axes / _natural_sizes(self.centre)).max(axis=(1, 2), initial=0)
        nudges = _NUDGE * self.axes / reach[:, None, None]
        loadings = (statistic(self.centre + nudges) - statistic(self.centre - nudges)) * (reach / (2 * _NUDGE))[:, None]
        is_flat = self.curvatures < _FLAT
        responses = np.where(is_flat[:, None], 0, loadings / self.curvatures[:, None])
        is_unsettled = (loadings[is_flat] ** 2).sum(axis=0) > _NOTABLE_LOADING * (loadings**2).sum(axis=0)
        return np.where(is_unsettled, np.inf, np.sqrt((responses * (self.noise @ responses)).sum(axis=0)))


@np.errstate(all="ignore")
def errors_at(data: Observations, maximum: Batch, constraints: Constraints) -> Errors:
    """From the observed information, and with sampling weights from the sandwich estimator.

    The E step's statistics give the exact gradient (Fisher's identity); the curvature is its central difference.
    """
    centre = flat_parameters(maximum)[0]
    directions = _directions(constraints, centre.shape[1]) * _natural_sizes(centre).ravel()
    if not len(directions):
        return Errors(centre, np.empty((0, *centre.shape)), np.empty(0), np.empty((0, 0)))
    nudged = centre + _NUDGE * np.r_[directions, -directions].reshape(-1, *centre.shape)
    points = around_fit(data, maximum, _POINTS_FOR_CURVATURE)
    sums, _ = e_step(points, _batch(nudged))
    mass, first, second = sums[..., 1, 1], sums[..., 1, 0], sums[..., 0, 0]
    weights, _, sds = nudged.transpose(1, 0, 2)
    slopes = np.c_[mass / weights, first / sds**2, (second / sds**2 - mass) / sds]
    gradients = slopes @ directions.T
    information = (gradients[len(directions) :] - gradients[: len(directions)]) / (2 * _NUDGE)
    sizes = np.sqrt(np.abs(information.diagonal())) + 1e-3
    curvatures, axes = np.linalg.eigh((information + information.T) / (2 * np.outer(sizes, sizes)))
    axes = axes.T / sizes
    noise = np.diag(curvatures) if data.row_weights is None else axes @ _gradient_covariance(points, nudged) @ axes.T
    return Errors(centre, (axes @ directions).reshape(-1, *centre.shape), curvatures, noise)


def shares_with_errors(errors: Errors, data: Observations, members: Sequence[Sequence[int]]) -> tuple[Floats, Floats]:
    """The share of all rows, and its standard error, of each set of components and then of each point mass."""
    belongs = membership(members, errors.centre.shape[1])
    _, masses, mass_errors = np.array(data.masses).reshape(-1, 3).T

    def shares(parameters: Floats, in_masses: Floats = masses) -> Floats:
        rest = parameters[:, 0] @ belongs.T * (1 - in_masses.sum()) / seen_shares(parameters, data)[:, None]
        parts = np.c_[rest, np.tile(in_masses, (len(rest), 1))]
        return parts / parts.sum(axis=1, keepdims=True)

    fitted, variances = shares(errors.centre[None])[0], errors.of(shares) ** 2
    if len(masses):  # Their counts vary as a multinomial's do, whatever the components do.
        nudged = masses + _NUDGE * np.diag(mass_errors)
        moves = np.array([shares(errors.centre[None], one)[0] - fitted for one in nudged]) / _NUDGE
        root_odds = np.sqrt(masses / (1 - masses))
        correlations = np.where(np.eye(len(masses)), 1, -np.outer(root_odds, root_odds))
        variances += (moves * (correlations @ moves)).sum(axis=0)
    return fitted, np.sqrt(variances)


def seen_shares(parameters: Floats, data: Observations) -> Floats:
    """How much of each of S × 3 × K mixtures, in the engine's units, lies where values could be seen."""
    if not data.is_truncated:
        return np.ones(len(parameters))
    weights, means, sds = parameters.transpose(1, 0, 2)
    lower, upper = (((limit - data.scaling.centre) / data.scaling.scale - means) / sds for limit in data.within)
    return (weights * np.exp(normal.log_probability(lower, upper))).sum(axis=1)


@np.errstate(all="ignore")
def share_interval(shares: Floats, errors: Floats) -> Floats:
    """The 95% bounds, formed on the logit so that they stay possible."""
    odds_ratios = np.exp(-_SIDES * np.where(errors > 0, errors / (shares * (1 - shares)), 0))
    return shares / (shares + (1 - shares) * odds_ratios)


@np.errstate(all="ignore")
def intervals(estimates: Floats, errors: Floats) -> Floats:
    """2 × 3 × K bounds of 95% intervals. Those of sds are formed on the log."""
    (weights, means, sds), (weight_se, mean_se, sd_se) = estimates, errors
    sd_bounds = sds * np.exp(_SIDES * np.where(sd_se > 0, sd_se / sds, 0))
    return np.stack([share_interval(weights, weight_se), means + _SIDES * mean_se, sd_bounds], axis=1)


def uncertainty_columns(
    errors: Floats, low: Floats, high: Floats, names: Sequence[str] = ("weight", "mean", "sd", "median")
) -> dict[str, Floats]:
    """Table columns from a row for each parameter. Only the log scale has medians."""
    names = names[: len(errors)]
    bounds = {f"{name}_{end}": rows[i] for i, name in enumerate(names) for end, rows in (("low", low), ("high", high))}
    return {f"{name}_se": errors[i] for i, name in enumerate(names)} | bounds


def flat_parameters(batch: Batch) -> Floats:
    """Weights, means and sds: S × 3 × K."""
    return np.stack([batch.weights, batch.means[..., 0], batch.factors[..., 0, 0]], axis=1)


def _batch(flat: Floats) -> Batch:
    return Batch.of_parts(flat[:, 0], flat[:, 1, :, None], flat[:, 2, :, None, None])


def around_fit(data: Observations, fit: Batch, size: int) -> Observations:
    """A summary that resolves every component of this fit, however narrow or far."""
    return summary_of(data, size, (fit.means[0] + fit.factors[0, :, 0] * _AROUND_A_COMPONENT).ravel())


def _directions(constraints: Constraints, k: int) -> Floats:
    """The ways in which (weights, means, sds) can move: a row for each free parameter."""
    free = np.ones((3, k), bool) if constraints.held is None else np.isnan(constraints.held)
    weights, means, sds = (np.eye(3 * k)[row * k + np.flatnonzero(free[row])] for row in range(3))
    if constraints.covariance == "tied" and len(sds):
        sds = sds.sum(axis=0, keepdims=True)
    return np.concatenate([weights[1:] - weights[:1], means, sds])


def _natural_sizes(centre: Floats) -> Floats:
    return np.array([np.full_like(centre[0], centre[0].min()), centre[2], centre[2]])


def _gradient_covariance(data: Observations, nudged: Floats) -> Floats:
    """Σ w²·s·sᵀ over the rows, with each row's score s from its log-likelihood at the nudged parameters."""
    batch, terms = _batch(nudged), []
    for mixture in (batch.mixture(at, data.scaling) for at in range(len(batch))):
        joints = np.concatenate([mixture.log_joint(data.points[0]), mixture.log_joint_between(*data.intervals)])
        terms.append(np.logaddexp.reduce(joints, axis=1) - np.log(data.seen_share(mixture)))
    forward, back = np.split(np.array(terms), 2)
    row_scores = (forward - back) / (2 * _NUDGE)
    return row_scores * data.squares @ row_scores.T
