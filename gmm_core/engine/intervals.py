"""What the E step needs to know of a normal variable that lies in an interval, compiled."""

import math

from gmm_core.model.normal import LOG_ROOT_TWO_PI

from .compiling import inner

_FAR_TAIL = 30.0  # sds. Not far beyond, the tail's probability underflows.
_OPEN_END = 1e100  # in place of infinity, which would make ∞·0
_LEAST_SHARE = 1e-300


@inner
def normal_within(lower: float, upper: float) -> tuple[float, float, float]:
    """log P, E[Z] and E[Z²] for a standard normal Z that lies between `lower` and `upper`."""
    # Mirrored into the right tail, where erfc keeps its digits.
    side, near, far = (-1.0, -upper, -lower) if upper < -lower else (1.0, lower, upper)
    near, far = (near if near > -_OPEN_END else -_OPEN_END), (far if far < _OPEN_END else _OPEN_END)
    if near < _FAR_TAIL:
        log_unit = 0.0
        at_near, at_far = math.exp(-0.5 * near * near - LOG_ROOT_TWO_PI), math.exp(-0.5 * far * far - LOG_ROOT_TWO_PI)
        share = 0.5 * (math.erfc(near * math.sqrt(0.5)) - math.erfc(far * math.sqrt(0.5)))
    else:  # In units of the density at the near end, by Laplace's continued fraction for density ÷ tail.
        log_unit = -0.5 * near * near - LOG_ROOT_TWO_PI
        at_near, at_far = 1.0, math.exp(0.5 * (near - far) * (near + far))
        near_hazard, far_hazard = near, far
        for depth in range(8, 0, -1):
            near_hazard, far_hazard = near + depth / near_hazard, far + depth / far_hazard
        share = at_near / near_hazard - at_far / far_hazard
    share = share if share > _LEAST_SHARE else _LEAST_SHARE
    return log_unit + math.log(share), side * (at_near - at_far) / share, 1 + (near * at_near - far * at_far) / share
