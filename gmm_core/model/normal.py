"""The normal distribution. SciPy is imported on first use: it would slow every launch."""

import math
from statistics import NormalDist

import numpy as np

from gmm_core.basics import Floats

LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
Z_95 = 1.959963984540054


def log_density(squared_distance: Floats | float, log_width: Floats | float = 0.0, d: int = 1) -> Floats:
    """log N(x; μ, Σ) in d variables, from (x − μ)ᵀ·Σ⁻¹·(x − μ) and log √det Σ."""
    return np.subtract(-0.5 * squared_distance, log_width + d * LOG_ROOT_TWO_PI)


def pdf(x: Floats, mean: Floats | float, sd: Floats | float) -> Floats:
    """For one variable. The arguments broadcast."""
    return np.exp(log_density(((x - mean) / sd) ** 2, np.log(sd)))


def cdf(z: Floats) -> Floats:
    from scipy.special import ndtr

    return ndtr(z)


def quantile(shares: Floats) -> Floats:
    return np.vectorize(NormalDist().inv_cdf, otypes=[float])(shares)


def log_probability(lower: Floats, upper: Floats) -> Floats:
    """log P(lower < Z < upper), accurate far out in either tail."""
    from scipy.special import log_ndtr

    # Mirror into the left tail, where the cdf keeps its digits.
    far, near = log_ndtr(np.minimum(lower, -upper)), log_ndtr(np.minimum(upper, -lower))
    return near + np.log(np.maximum(-np.expm1(far - near), 1e-300))


def within(lower: Floats, upper: Floats) -> tuple[Floats, Floats, Floats]:
    """log P, E[Z] and E[Z²] for a standard normal Z that lies between `lower` and `upper`."""
    log_p = log_probability(lower, upper)
    # Open ends are made finite, to keep ∞·0 out of the second moment.
    lower, upper = np.maximum(lower, -1e100), np.minimum(upper, 1e100)
    at_lower, at_upper = (np.exp(log_density(z * z) - log_p) for z in (lower, upper))
    return log_p, at_lower - at_upper, 1 + lower * at_lower - upper * at_upper
