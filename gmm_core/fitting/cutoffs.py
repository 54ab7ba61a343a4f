"""Where the likeliest component or group changes, and how many values lie on the wrong side.

Cut-offs here are on the scale that was fitted. `members` are the sets of components that are told apart.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gmm_core.basics import Floats, Ints
from gmm_core.data.observations import Observations
from gmm_core.model import normal
from gmm_core.model.mixture import Mixture, normalised
from gmm_core.model.rows import membership

from .errors import Errors

Sets = Sequence[Sequence[int]]

_SCORES = np.linspace(-6, 6, 97)[:, None]  # around each component, fine enough to see every change
_HALVINGS = 50


def between_groups(mixture: Mixture, members: Sets, data: Observations) -> Floats:
    """Those within the data."""
    low, high = data.locations.min(), data.locations.max()
    grid = np.unique(np.append((mixture.means + mixture.sds * _SCORES).clip(low, high), [low, high]))
    winners = _likeliest(mixture, members, grid)
    changes = np.flatnonzero(np.diff(winners))
    lower, upper = grid[changes], grid[changes + 1]
    for _ in range(_HALVINGS if len(changes) else 0):
        middle = (lower + upper) / 2
        is_same = _likeliest(mixture, members, middle) == winners[changes]
        lower, upper = np.where(is_same, middle, lower), np.where(is_same, upper, middle)
    return upper


def cutoff_table(mixture: Mixture, data: Observations, members: Sets, cutoffs: Floats) -> pd.DataFrame:
    winners, shares = _stretches(mixture, members, cutoffs)
    stretch = np.arange(len(cutoffs))
    return pd.DataFrame(
        {
            "cutoff": data.from_fitted_scale(cutoffs),
            "below": winners[:-1] + 1,
            "above": winners[1:] + 1,
            "share_of_below_across": shares[stretch + 1, winners[:-1]],
            "share_of_above_across": shares[stretch, winners[1:]],
        }
    )


def misassigned(mixture: Mixture, members: Sets, cutoffs: Floats) -> Floats:
    winners, shares = _stretches(mixture, members, cutoffs)
    return shares.sum(axis=0, where=winners[:, None] != np.arange(len(members)))


@np.errstate(all="ignore")
def errors_of(table: pd.DataFrame, cutoffs: Floats, members: Sets, errors: Errors, data: Observations) -> Floats:
    """From the error of the log odds there, and their slope."""
    (centre,), (scale,) = data.scaling
    belongs = membership(members, errors.centre.shape[1]) > 0
    sides, places = belongs[table[["below", "above"]].to_numpy().T - 1], (cutoffs - centre) / scale

    def log_odds(parameters: Floats, at: Floats = places) -> Floats:
        weights, means, sds = parameters.transpose(1, 0, 2)[:, :, None]
        joints = normal.log_density(((at[:, None] - means) / sds) ** 2, np.log(sds / weights))
        below, above = (np.logaddexp.reduce(np.where(side, joints, -np.inf), axis=-1) for side in sides)
        return above - below

    nudge = 1e-4 * errors.centre[2].min()
    slopes = (log_odds(errors.centre[None], places + nudge) - log_odds(errors.centre[None], places - nudge))[0] / (
        2 * nudge
    )
    return scale * errors.of(log_odds) / slopes


def _likeliest(mixture: Mixture, members: Sets, x: Floats) -> Ints:
    return (normalised(mixture.log_joint(x)) @ membership(members, mixture.k).T).argmax(axis=1)


def _stretches(mixture: Mixture, members: Sets, cutoffs: Floats) -> tuple[Ints, Floats]:
    """For each stretch between cut-offs: its likeliest set, and the share of every set that lies in it."""
    nudge = 1e-3 * mixture.sds.min()
    inside = np.r_[cutoffs[:1] - nudge, (cutoffs[1:] + cutoffs[:-1]) / 2, cutoffs[-1:] + nudge]
    winners = _likeliest(mixture, members, inside if len(cutoffs) else mixture.means[[mixture.weights.argmax()]])
    below = normal.cdf((np.r_[-np.inf, cutoffs, np.inf][:, None] - mixture.means) / mixture.sds)
    weights = membership(members, mixture.k) * mixture.weights
    return winners, np.diff(below, axis=0) @ weights.T / weights.sum(axis=1)
