"""How much better some components draw their rows than a single hump could."""

from itertools import product
from typing import NamedTuple

import numpy as np

from gmm_core.basics import Floats
from gmm_core.model import normal
from gmm_core.model.mixture import Mixture

from .classes import Classes

_CHARGE_FOR_MORE = 3.0  # in log-likelihood, for each component past the second. BIC's would join real groups.
# For each e-fold by which one component is narrower than half another. Some few rows are always close by chance.
_CHARGE_FOR_A_SPIKE = 1.4
_SAME_CENTRE = 1.0  # in sds of the wider
_PLAIN_PEAK = (
    0.6  # times rows ÷ the peak's height: how far from the peak a scale that draws the tails in stays nearly plain
)

# The bends that make a standard hump normal. Lengths are in half the distance between the 16th and 84th percentiles.
_CENTRES, _WIDTHS = np.array(list(product(np.linspace(-2, 2, 17), np.geomspace(0.15, 5, 8)))).T[..., None]
_MARGINS = np.geomspace(0.01, 30, 12)[:, None]  # from the last row to a bound
_POWERS = (0.25, 0.5, 0.75)
_FLATTEST = 1.7  # the sd of a bounded curve's logit. With more it has two peaks.
_POLISHED, _SCORING_STEPS = 12, 3
_NEWTON_STEPS = 12


class Evidence(NamedTuple):
    """In log-likelihood. Above 0, the components are more than one group."""

    gain: float
    # Of two normals with centres of their own, before any charge. Other components are not a rival reading.
    lead: float = -np.inf


def against_one_hump(classes: Classes, part: Mixture, with_standard_humps: bool) -> Evidence:
    """Two normals with centres of their own are set against the standard humps alone, by BIC.

    Two that overlap much are log-concave too, so that freer hump is kept for components that only draw a shape.
    """
    if len(classes.counts) < 3:
        return Evidence(0.0)
    below = part.cdf(classes.edges)
    theirs, gain = float(classes.log_likelihoods(below)), np.inf
    theirs -= _CHARGE_FOR_A_SPIKE * max(np.log(part.sds.max() / part.sds.min() / 2), 0)
    if with_standard_humps:
        charge = np.log(max(classes.counts.sum(), 2)) / 2
        hump, parameters = _standard_hump(classes, charge)
        gain = theirs - hump - (5 - parameters) * charge - _CHARGE_FOR_MORE * (part.k - 2)
        if part.k == 2 and np.ptp(part.means) > _SAME_CENTRE * part.sds.max():
            return Evidence(gain, theirs - hump)
    edges, shares = classes.closed_edges, np.maximum(np.diff(below) / (below[-1] - below[0]), 1e-14)
    heights = shares / np.diff(edges)
    peak = (edges[1:] + edges[:-1])[heights.argmax()] / 2
    drawn_in = np.arcsinh((edges - peak) * heights.max() / _PLAIN_PEAK)
    for scale in (edges, drawn_in, np.arcsinh(drawn_in)):
        if gain > 0:
            gain = min(gain, theirs - _log_concave_hump(scale, classes.counts, shares, theirs))
    return Evidence(gain)


@np.errstate(all="ignore")
def _standard_hump(classes: Classes, charge: float) -> tuple[float, float]:
    """The log-likelihood and number of parameters of the best curve that a simple bend makes normal, at this charge."""
    bent, parameters, least_slopes = _bends(classes)
    # A first mean and sd for each, from the middles of the classes. The best few are then fitted as intervals.
    middles, shares = (bent[:, 1:] + bent[:, :-1]) / 2, classes.counts / classes.counts.sum()
    middles[:, 0], middles[:, -1] = 2 * bent[:, 1] - middles[:, 1], 2 * bent[:, -2] - middles[:, -2]
    means = (middles @ shares)[:, None]
    slopes = 1 / np.sqrt((middles - means) ** 2 @ shares)
    places = (bent - means) * slopes[:, None]
    best = np.argsort(charge * parameters - classes.log_likelihoods(normal.cdf(places)))[:_POLISHED]
    places, slopes, found = places[best], slopes[best], np.full(len(best), -np.inf)
    for _ in range(_SCORING_STEPS + 1):
        found = np.fmax(
            found, np.where(slopes >= least_slopes[best], classes.log_likelihoods(normal.cdf(places)), np.nan)
        )
        shift, stretch = _scoring_step(places, classes.counts)
        places, slopes = shift[:, None] + (1 + stretch[:, None]) * places, slopes * (1 + stretch)
    winner = np.argmax(found - charge * parameters[best])
    return float(found[winner]), float(parameters[best][winner])


def _bends(classes: Classes) -> tuple[Floats, Floats, Floats]:
    """The edges under each of Johnson's and Box and Cox's bends, which between them take any skew and weight of tail.

    Also each one's number of parameters, and the least slope at which its curve has one peak.
    """
    below = np.append(0, classes.counts.cumsum()) / classes.counts.sum()
    lower, median, upper = np.interp([0.16, 0.5, 0.84], below, classes.closed_edges)
    z, (low, high) = ((np.array(x) - median) / ((upper - lower) / 2) for x in (classes.edges, classes.ends))
    from_low, to_high = np.maximum(z - low + _MARGINS, 0), np.maximum(high + _MARGINS - z, 0)
    one_bound = [np.log(from_low), -np.log(to_high), *(from_low**p for p in _POWERS), *(-(to_high**p) for p in _POWERS)]
    families = [
        (np.arcsinh((z - _CENTRES) / _WIDTHS), 4, 0.0),
        (np.concatenate(one_bound), 3, 0.0),
        ((np.log(from_low)[:, None] - np.log(to_high)).reshape(-1, len(z)), 4, 1 / _FLATTEST),
    ]
    bent = np.concatenate([edges for edges, _, _ in families])
    parameters, least_slopes = np.repeat([one[1:] for one in families], [len(one[0]) for one in families], axis=0).T
    return np.where(np.isinf(z), z, bent).clip(-1e6, 1e6), parameters, least_slopes


def _scoring_step(places: Floats, counts: Floats) -> Floats:
    """Fisher's step for the shift and the stretch of each row of normal scores."""
    below, density = normal.cdf(places), np.exp(normal.log_density(places**2))
    shares, slopes = np.maximum(np.diff(below), 1e-12), np.diff([density, density * places])
    scores = slopes / shares - (slopes.sum(axis=-1) / shares.sum(axis=-1))[..., None]
    (a, b), (_, c) = np.einsum("ism,jsm,sm->ijs", scores, scores, shares / shares.sum(axis=-1, keepdims=True))
    first, second = scores @ counts / counts.sum()
    return (np.array([c * first - b * second, a * second - b * first]) / (a * c - b * b)).clip(-0.5, 0.5)


@np.errstate(all="ignore")
def _log_concave_hump(edges: Floats, counts: Floats, guess: Floats, enough: float) -> float:
    """The log-likelihood of the best density whose logarithm is concave, or of any that reaches `enough`.

    By Newton's method from the shares `guess`. A concave line is a straight one less hinges, so each step is
    non-negative least squares.
    """
    from scipy.optimize import nnls

    middles, log_widths = (edges[1:] + edges[:-1]) / 2, np.log(np.diff(edges))
    knots, peak = middles[1:-1], middles[np.argmax(np.log(guess) - log_widths)]
    hinges = -np.maximum((middles[:, None] - knots) * np.where(knots < peak, -1, 1), 0)
    line = np.c_[np.ones(len(middles)), middles - peak]
    logs, best = np.log(np.maximum(guess * counts.sum(), 1e-3)), -np.inf
    for _ in range(_NEWTON_STEPS):
        expected = np.maximum(np.exp(logs), 1e-3)
        root = np.sqrt(np.maximum(expected, counts / 3))[:, None]  # Damped where the curve is far below a count.
        target = logs - log_widths + (counts - expected) / root[:, 0] ** 2
        basis = np.linalg.qr(root * line)[0]
        columns = root * np.c_[hinges, target]
        columns -= basis @ (basis.T @ columns)
        sizes = np.linalg.norm(columns[:, :-1], axis=0) + 1e-300
        bends = nnls(columns[:, :-1] / sizes, columns[:, -1], maxiter=30 * len(counts))[0] / sizes
        logs = target + log_widths - (columns[:, -1] - columns[:, :-1] @ bends) / root[:, 0]
        found = float(counts @ (logs - np.logaddexp.reduce(logs)))
        if found >= enough or abs(found - best) < 0.02:
            return max(found, best)
        best = max(found, best)
    return best
