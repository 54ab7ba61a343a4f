"""Groups in plain words: their shapes, and what sets them apart."""

from collections import Counter
from itertools import combinations

import numpy as np

from gmm_core.data.observations import Observations
from gmm_core.model import normal
from gmm_core.model.mixture import Mixture
from gmm_core.words import listed, quoted

_SHARES = np.array([0.005, 0.05, 0.25, 0.5, 0.75, 0.95, 0.995])
_SKEWED = 0.15  # The two sides' lengths, from the median to the outer 5%, differ by this share of their sum.
_HEAVY, _FLAT = 1.1, 0.85  # the reach of the tails for a given middle half, as a multiple of a normal's
_VALLEY = 0.35  # of the lower peak beside it. Components alone make shallower ripples.
_APART = 1.0  # in sds: a smaller difference of means does not set two groups apart
_MOST_NAMED = 3  # variables


def shape_of(group: Mixture, data: Observations) -> str:
    """Of one variable, in its original units. Empty if it is near enough to normal."""
    ends = group.quantiles([0.05, 0.95])
    density = group.pdf(np.linspace(ends[0], ends[1], 200))
    lower_peak = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    if not data.intervals.size and (density < _VALLEY * lower_peak).any():  # Inside a class, a peak is not seen.
        return "with several peaks"
    far_low, low, lower_quartile, median, upper_quartile, high, far_high = data.from_fitted_scale(
        group.quantiles(_SHARES)
    )
    if abs(skew := (high + low - 2 * median) / (high - low)) > _SKEWED:
        return f"skewed to the {'right' if skew > 0 else 'left'}"
    scores = normal.quantile(_SHARES)
    tails = (far_high - far_low) / (upper_quartile - lower_quartile) / (scores[-1] / scores[-3])
    return "with heavy tails" if tails > _HEAVY else "flat-topped" if tails < _FLAT else ""


def what_sets_apart(groups: list[Mixture], names: tuple[str, ...]) -> str:
    """The variables on which pairs of groups differ most."""
    votes: Counter[str] = Counter()
    for (mean, covariance), (other_mean, other_covariance) in combinations((group.moments() for group in groups), 2):
        distances = np.abs(mean - other_mean) / np.sqrt((covariance + other_covariance).diagonal() / 2)
        if distances.max() > _APART:
            votes[names[distances.argmax()]] += 1
    if not votes:
        return "set apart by their spreads and correlations, more than by any one variable"
    return f"set apart most by {listed(quoted(name) for name, _ in votes.most_common(_MOST_NAMED))}"
