"""A fit in plain words."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from gmm_core.basics import Floats
from gmm_core.data.observations import Observations
from gmm_core.engine.batch import Solutions
from gmm_core.model.mixture import Mixture
from gmm_core.words import counted, exactly, listed, percent, spelled, to_scale

from .goodness import GoodnessOfFit

# A Bhattacharyya distance: that of two equal sds whose means are two sds apart, where a second peak begins.
_TOO_CLOSE = 0.5
_SDS_IN_A_WIDE_CLASS = 4
_ALMOST_AS_GOOD, _EQUAL = 2, 0.005  # in log-likelihood
_NARROW, _AT_THE_EDGE = 0.5, 2.5  # a component's sd as a share of the widest; its distance from an edge in sds
_UNLIKE = 100  # times the least spread
_MISFIT = 0.001  # the χ² check's p
LOG_SCALE_MUST_WIN_BY = 10  # in BIC. It wins by a little on a third of normal samples.
_LACKING = 2  # rows


def summary_sentence(mixture: Mixture, data: Observations, members: Sequence[Sequence[int]]) -> str:
    """Components are called groups only where each is one."""
    subject = spelled(len(members), "group")
    if len(members) < mixture.k:
        subject = f"{spelled(mixture.k, 'component')} that form {subject}"
    if mixture.d == 1:
        return after_masses(mixture, data, f"{subject}: {_shares_and_places(mixture, data)}")
    return subject.capitalize() + (f": {listed(map(percent, mixture.weights))} of the rows" if mixture.k > 1 else "")


def after_masses(mixture: Mixture, data: Observations, rest: str) -> str:
    """A sentence that begins with any point masses."""
    masses = [exactly(mass.value, share) for mass, share in zip(data.masses, data.mass_shares(mixture), strict=True)]
    sentence = f"{', '.join(masses)}, and {rest}" if masses else rest
    return sentence[0].upper() + sentence[1:]


def _shares_and_places(mixture: Mixture, data: Observations) -> str:
    centres = data.from_fitted_scale(mixture.means)
    places = [
        f"near {to_scale(centre, spread)}" for centre, spread in zip(centres, spreads_of(mixture, data), strict=True)
    ]
    if mixture.k == 1 and not data.masses:
        return places[0]
    shares = mixture.weights * (1 - data.mass_shares(mixture).sum())
    return listed(f"{percent(share)} {place}" for share, place in zip(shares, places, strict=True))


def spreads_of(mixture: Mixture, data: Observations) -> Floats:
    """How far each centre's digits mean anything: its sd, or the width of the class that hides it."""
    spreads = mixture.sds
    if (closed := data.intervals[:, np.isfinite(data.intervals).all(axis=0)]).size:
        lower, upper = closed[..., None]
        widths = np.where((lower <= mixture.means) & (mixture.means <= upper), upper - lower, 0).max(axis=0)
        spreads = np.where(widths > _SDS_IN_A_WIDE_CLASS * spreads, widths, spreads)
    spreads = spreads * (data.from_fitted_scale(mixture.means) if data.log else 1)
    # Centres of a like spread get the same decimals.
    return np.where(spreads < _UNLIKE * spreads.min(), spreads.min(), spreads)


def fewest_rows(data: Observations) -> int:
    """With fewer, estimates are rough."""
    return 10 + 5 * data.d


def on_components(
    mixture: Mixture, data: Observations, members: Sequence[Sequence[int]], sizes: Floats, errors: Floats | None
) -> Iterator[str]:
    """`sizes` are the rows on which each component rests."""
    rough = "" if errors is None else ", and the intervals may be too narrow"
    for number, size in enumerate(sizes, 1):
        if size < fewest_rows(data):
            yield f"Component {number} rests on about {counted(size, 'point')}: its estimates are rough{rough}."
    for group in members:
        if 1 < len(group) < mixture.k:
            yield f"Components {listed(j + 1 for j in group)} only draw the shape of one group."
    if pairs := [
        f"{i + 1} and {j + 1}" for i, j in combinations(range(mixture.k), 2) if _distance(mixture, i, j) < _TOO_CLOSE
    ]:
        yield f"Components {'; '.join(pairs)} overlap too much to tell apart{rough}."
    if data.intervals.size:
        yield from _hidden_in_one_class(mixture, data)
    if errors is not None and np.isinf(errors).any():
        yield (
            "The data cannot settle some parameters: the likelihood is flat along them, so they have no "
            "standard error. Fit fewer components, or hold a value fixed."
        )


def on_the_data(mixture: Mixture, data: Observations, check: GoodnessOfFit) -> Iterator[str]:
    """For one variable: what holds however the components are joined."""
    yield from _extrapolated(mixture, data)
    yield from _against_an_edge(mixture, data)
    if check.p_value < _MISFIT:
        yield check.sentence


def _hidden_in_one_class(mixture: Mixture, data: Observations) -> Iterator[str]:
    for number, (mean, sd) in enumerate(zip(mixture.means, mixture.sds, strict=True), 1):
        lower, upper = data.intervals
        home = (lower <= mean) & (mean <= upper)
        if (home & np.isinf(upper - lower)).any() and not _is_at_a_bound(mean, sd, data):
            yield f"Component {number} is centred beyond the last limit measured: its mean and sd are extrapolated."
        elif (home & np.isfinite(upper - lower) & (upper - lower > _SDS_IN_A_WIDE_CLASS * sd)).any():
            yield f"Component {number} is much narrower than its class: the data say little about its sd."


def _extrapolated(mixture: Mixture, data: Observations) -> Iterator[str]:
    for number, (mean, sd) in enumerate(zip(mixture.means, mixture.sds, strict=True), 1):
        if _is_at_a_bound(mean, sd, data):
            yield (
                f"Component {number}'s mean was stopped at {data.from_fitted_scale(mean):z.6g}, the furthest out that "
                "is allowed. It only draws a tail, so its mean, sd and weight, and their errors, say little."
            )
        elif not data.within[0] <= mean <= data.within[1]:
            yield f"Component {number} is centred outside what was seen: its mean and all weights are extrapolated."


def _is_at_a_bound(mean: float, sd: float, data: Observations) -> bool:
    return bool(np.isclose(data.centres, mean, 1e-12, 1e-6 * sd).any())


def _against_an_edge(mixture: Mixture, data: Observations) -> Iterator[str]:
    """Normal curves can draw a sharp edge only with ever narrower components."""
    places, is_open = data.locations[0], np.isinf(data.intervals).sum(axis=1)
    for side, (end, beyond) in enumerate(((places.min(), "below"), (places.max(), "above"))):
        edge, distances = float(data.from_fitted_scale(end)), np.abs(mixture.means - end)
        sd = mixture.sds[nearest := distances.argmin()]
        is_at_zero = not data.log and abs(edge) < sd
        is_explained = is_open[side] or np.isfinite(data.within[side]) or is_at_zero or data.masses
        if is_explained or sd > _NARROW * mixture.sds.max() or data.recording.step > sd:
            continue
        # The rows that the curve would put beyond the edge, of which there are none.
        lacking = data.n * np.abs(side - mixture.cdf(end + (side - 0.5) * data.recording.step))
        if distances[nearest] < _AT_THE_EDGE * sd and lacking > _LACKING:
            yield (
                f"The values end sharply at {to_scale(edge, sd * (edge if data.log else 1))}, and component "
                f"{nearest + 1} may only be drawing that edge. If values {beyond} it could not be seen, "
                "give that limit."
            )


def rival_note(rivals: Solutions, log_likelihood: float, data: Observations) -> Iterator[str]:
    gaps = rivals.log_likelihoods - log_likelihood
    # Inside a class, an equal likelihood is the same fit further along a flat ridge.
    is_same = (np.abs(gaps) < _EQUAL) & bool(data.intervals.size)
    if len(close := np.flatnonzero((gaps > -_ALMOST_AS_GOOD) & ~is_same)):
        rival, gap = rivals.batch.sorted().mixture(close[0], data.scaling), gaps[close[0]]
        what = (
            _shares_and_places(rival, data) if rival.d == 1 else f"components of {listed(map(percent, rival.weights))}"
        )
        why = (
            f"{-gap:.2f} lower"
            if gap <= 0
            else f"{gap:.2f} higher, but through a narrower component that may be chance"
        )
        yield f"A different fit is almost as good: {what}. Its log-likelihood is {why}."


def _distance(mixture: Mixture, i: int, j: int) -> float:
    pair, gap = mixture.covariances[[i, j]], np.atleast_1d(mixture.means[i] - mixture.means[j])
    log_ratio = np.linalg.slogdet(pair.mean(axis=0))[1] - np.linalg.slogdet(pair)[1].mean()
    return float(gap @ np.linalg.solve(pair.mean(axis=0), gap) / 8 + log_ratio / 2)
