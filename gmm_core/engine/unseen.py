"""The E step's share for the rows that truncation hid, compiled."""

import math

from gmm_core.basics import Floats

from .compiling import inner, short_loops
from .intervals import normal_within
from .layout import Hidden


@inner
def add_unseen(hidden: Hidden, counts: Floats, first: int, last: int, mixture: Floats, statistics: Floats) -> float:
    """Add them in their expected number (McLachlan and Jones 1988). Returns −n·log P(seen)."""
    short_loops()
    n, seen = 0.0, 0.0
    for i in range(first, last):
        n += counts[i] if len(counts) else 1.0
    for k in range(len(mixture)):
        seen += mixture[k, 1, 1] * math.exp(_seen_part(hidden, mixture[k])[0])
    for k in range(len(mixture)):
        # The moments of the whole component, less those of its seen part.
        log_probability, z, z_squared = _seen_part(hidden, mixture[k])
        sd, members, probability = mixture[k, 0, 0], n * mixture[k, 1, 1] / seen, math.exp(log_probability)
        statistics[k, 1, 1] += members * (1 - probability)
        statistics[k, 1, 0] -= members * sd * probability * z
        statistics[k, 0, 0] += members * sd * sd * (1 - probability * z_squared)
    return -n * math.log(seen)


@inner
def _seen_part(hidden: Hidden, component: Floats) -> tuple[float, float, float]:
    sd, mean = component[0, 0], component[1, 0]
    return normal_within((hidden.lowest_seen - mean) / sd, (hidden.highest_seen - mean) / sd)
