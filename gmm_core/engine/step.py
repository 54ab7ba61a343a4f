"""The EM step, compiled. Every fit in the package is this step, repeated.

With Σ = L·Lᵀ, a mixture is K × (d + 1) × (d + 1), and its statistics are laid out alike:

    mixture[k] = ⎡ L  · ⎤      statistics[k] = ⎡ Σ r·u·uᵀ   ·  ⎤
                 ⎣ μ  w ⎦                      ⎣ Σ r·u     Σ r ⎦

r is a row's responsibility times its count. Moments are of u = x − μ, about the current mean, so that a narrow
component far from the others keeps its digits. Loops over rows are innermost, where they vectorise. Those that
multiply two variables take four at a time, which halves their time with many variables.
"""

import math

from gmm_core.basics import Floats

from .compiling import compiled, exp, inner, log, short_loops
from .intervals import normal_within
from .layout import BLOCK, COLLAPSED, EMPTIED, FULL, RUNNING, SPHERICAL, TIED, Hidden, Model, Room, Rows
from .missing import add_uncertainty_of_gaps, fill_gaps
from .unseen import add_unseen

_LEAST_LOG_RATIO = -500.0  # Keeps every responsibility above 0, and clear of the slow subnormal numbers.
_MOST_FOR_ONE_LOG = 16  # With fewer components, a block's totals can be multiplied without overflow.
_EMPTY = 1e-200  # Less responsibility than this is none.
_RELATIVE_ROUNDING, _ABSOLUTE_ROUNDING = 1e-13, 1e-26  # A variance this small is rounding error: a collapse.


@compiled
def e_step(
    rows: Rows,
    hidden: Hidden | None,
    counts: Floats,
    first: int,
    last: int,
    mixture: Floats,
    statistics: Floats,
    room: Room,
) -> float:
    """Add the rows `first` to `last` to `statistics`. Returns their log-likelihood, less its constant."""
    (d, points), work = rows.points.shape, room.work
    log_likelihood, complete = 0.0, points
    if hidden is not None:
        complete = hidden.complete
        if hidden.is_truncated:
            log_likelihood = add_unseen(hidden, counts, first, last, mixture, statistics)
    while first < last:
        end = complete if first < complete else points if first < points else last  # A block holds one kind of row.
        size, has_gaps = min(BLOCK, min(last, end) - first), complete <= first < points
        if hidden is not None and has_gaps:
            fill_gaps(rows, first, size, mixture, room)
        if first < points:
            _weigh_points(rows, first, size, has_gaps, mixture, work)
        else:
            _weigh_intervals(rows, first - points, size, mixture, work)
        log_likelihood += _responsibilities(counts[first:], size, d, work)
        _add_moments(size, first >= points, work, statistics)
        if hidden is not None and has_gaps:
            add_uncertainty_of_gaps(rows, first, size, room, statistics)
        first += size
    return log_likelihood


@inner
def _weigh_points(rows: Rows, first: int, size: int, has_gaps: bool, mixture: Floats, work: Floats) -> None:
    """log(w·N(x; μ, Σ)) = log(w / |L|) − ½·|z|² and a constant, where L·z = u."""
    d, z, explained = len(rows.points), work[-1], work[-1, -1]
    for i in range(size):
        explained[i] = 0.0
    for k in range(len(mixture)):
        u, log_joint, log_peak = work[k], work[k, d], math.log(mixture[k, d, d])
        for j in range(d):
            log_peak -= math.log(mixture[k, j, j])
        for i in range(size):
            log_joint[i] = log_peak + (work[k, d + 1, i] if has_gaps else 0.0)
        for j in range(d):
            # The part of this variable's deviation that those before it explain: Σₘ L[j, m]·z[m].
            for m in range(0, j - 3, 4):
                a, b, c, e = mixture[k, j, m], mixture[k, j, m + 1], mixture[k, j, m + 2], mixture[k, j, m + 3]
                for i in range(size):
                    explained[i] += a * z[m, i] + b * z[m + 1, i] + c * z[m + 2, i] + e * z[m + 3, i]
            for m in range(j - j % 4, j):
                a = mixture[k, j, m]
                for i in range(size):
                    explained[i] += a * z[m, i]
            x, centre, per_unit = u[j] if has_gaps else rows.points[j, first:], rows.centre[j], 1 / rows.scale[j]
            mean, per_pivot = mixture[k, d, j], 1 / mixture[k, j, j]
            for i in range(size):
                deviation = (x[i] - centre) * per_unit - mean
                score = (deviation - explained[i]) * per_pivot
                u[j, i], z[j, i], explained[i] = deviation, score, 0.0
                log_joint[i] -= 0.5 * score * score


@inner
def _weigh_intervals(rows: Rows, first: int, size: int, mixture: Floats, work: Floats) -> None:
    """log(w·P(lower < x < upper)), for one variable. u is known only by its mean and variance in the interval."""
    short_loops()
    for k in range(len(mixture)):
        sd, mean, log_weight = mixture[k, 0, 0], mixture[k, 1, 0], math.log(mixture[k, 1, 1])
        for i in range(size):
            lower, upper = (rows.bounds[0, first + i] - mean) / sd, (rows.bounds[1, first + i] - mean) / sd
            log_probability, z, z_squared = normal_within(lower, upper)
            work[k, 0, i], work[k, 2, i] = sd * z, sd * sd * (z_squared - z * z)
            work[k, 1, i] = log_weight + log_probability


@inner
def _responsibilities(counts: Floats, size: int, d: int, work: Floats) -> float:
    """Bayes' rule: r = count·w·N / Σₖ w·N, in place of each log(w·N). Returns Σ count·log Σₖ w·N."""
    components, greatest, total = len(work) - 1, work[-1, 0], work[-1, 1]
    for i in range(size):
        greatest[i], total[i] = work[0, d, i], 0.0
    for k in range(1, components):
        for i in range(size):
            greatest[i] = work[k, d, i] if work[k, d, i] > greatest[i] else greatest[i]
    for k in range(components):
        r = work[k, d]
        for i in range(size):
            log_ratio = r[i] - greatest[i]
            r[i] = exp(log_ratio if log_ratio > _LEAST_LOG_RATIO else _LEAST_LOG_RATIO)
            total[i] += r[i]
    log_likelihood = 0.0
    if len(counts) == 0 and components < _MOST_FOR_ONE_LOG:
        product = 1.0
        for i in range(size):
            log_likelihood += greatest[i]
            product *= total[i]
            total[i] = 1 / total[i]
        log_likelihood += math.log(product)
    else:
        for i in range(size):
            count = counts[i] if len(counts) else 1.0
            log_likelihood += count * (greatest[i] + log(total[i]))
            total[i] = count / total[i]
    for k in range(components):
        for i in range(size):
            work[k, d, i] *= total[i]
    return log_likelihood


@inner
def _add_moments(size: int, on_intervals: bool, work: Floats, statistics: Floats) -> None:
    """Σ r, Σ r·u and the lower triangle of Σ r·u·uᵀ."""
    d = statistics.shape[1] - 1
    for k in range(len(statistics)):
        u, r, weighted = work[k], work[k, d], work[-1, 0]
        for j in range(d):
            mass = first = square = 0.0
            for i in range(size):
                weighted[i] = r[i] * u[j, i]
                mass += r[i]
                first += weighted[i]
                square += weighted[i] * u[j, i]
            statistics[k, d, j] += first
            statistics[k, j, j] += square
            for m in range(0, j - 3, 4):
                a = b = c = e = 0.0
                for i in range(size):
                    a += weighted[i] * u[m, i]
                    b += weighted[i] * u[m + 1, i]
                    c += weighted[i] * u[m + 2, i]
                    e += weighted[i] * u[m + 3, i]
                statistics[k, j, m] += a
                statistics[k, j, m + 1] += b
                statistics[k, j, m + 2] += c
                statistics[k, j, m + 3] += e
            for m in range(j - j % 4, j):
                product = 0.0
                for i in range(size):
                    product += weighted[i] * u[m, i]
                statistics[k, j, m] += product
        statistics[k, d, d] += mass
        if on_intervals:
            for i in range(size):
                statistics[k, 0, 0] += r[i] * work[k, 2, i]


@compiled
def m_step(statistics: Floats, mixture: Floats, model: Model, new: Floats) -> tuple[int, int]:
    """w = Σr / n,  μ = Σr·x / Σr,  Σ = Σr·(x − μ)(x − μ)ᵀ / Σr, under the constraints, written to `new`.

    Returns RUNNING; or EMPTIED or COLLAPSED, with the component at fault.
    """
    components, d = len(mixture), mixture.shape[1] - 1
    n = free_mass = 0.0
    for k in range(components):
        n += statistics[k, d, d]
        if math.isnan(model.held[0, k]):
            free_mass += statistics[k, d, d]
    for k in range(components):
        mass, weight, mean, sd = statistics[k, d, d], model.held[0, k], model.held[1, k], model.held[2, k]
        needs_points = math.isnan(mean) or math.isnan(sd)
        overshot = not (mixture[k, d, d] > 0 and mixture[k, 0, 0] > 0)  # by an accelerated move
        if overshot or (needs_points and not mass > _EMPTY):
            return EMPTIED, k
        new[k, d, d] = model.free_weight * mass / free_mass if math.isnan(weight) else weight
        for j in range(d):
            shift = statistics[k, d, j] / mass
            likeliest = allowed_mean(mixture[k, d, j], model, k) + shift
            new[k, d, j] = allowed_mean(likeliest, model, k)
            for m in range(j + 1):
                new[k, j, m] = (statistics[k, j, m] - shift * statistics[k, d, m]) / mass
            new[k, j, j] += (new[k, d, j] - likeliest) ** 2
    _shape_covariances(statistics, n, model, new)
    for k in range(components):
        if not math.isnan(model.held[2, k]):
            new[k, 0, 0] = model.held[2, k]
        elif not _factorise(new[k], statistics[k]):
            return COLLAPSED, k
    return RUNNING, 0


@inner
def allowed_mean(mean: float, model: Model, k: int) -> float:
    """The nearest to this mean that the model allows component k."""
    if not math.isnan(model.held[1, k]):
        return model.held[1, k]
    return model.lowest_mean if mean < model.lowest_mean else model.highest_mean if mean > model.highest_mean else mean


@inner
def _shape_covariances(statistics: Floats, n: float, model: Model, new: Floats) -> None:
    """From the free covariances to the likeliest of the model's type."""
    short_loops()
    components, d, scale = len(new), new.shape[1] - 1, model.scale
    for j in range(d):
        for m in range(j + 1):
            pooled = 0.0
            for k in range(components):
                pooled += statistics[k, d, d] / n * new[k, j, m]
            for k in range(components):
                if model.covariance == TIED:
                    new[k, j, m] = pooled
                elif m < j and model.covariance != FULL:
                    new[k, j, m] = 0.0
    if model.covariance == SPHERICAL:  # A sphere in the data's units, which is an ellipsoid in the engine's.
        for k in range(components):
            variance = 0.0
            for j in range(d):
                variance += new[k, j, j] * scale[j] * scale[j] / d
            for j in range(d):
                new[k, j, j] = variance / (scale[j] * scale[j])


@inner
def _factorise(component: Floats, statistics: Floats) -> bool:
    """Cholesky's method: Σ becomes L, in place. False if a variance is lost in rounding error."""
    short_loops()
    d = len(component) - 1
    for j in range(d):
        for m in range(j + 1):
            rest = component[j, m]
            for earlier in range(m):
                rest -= component[j, earlier] * component[m, earlier]
            if m < j:
                component[j, m] = rest / component[m, m]
            elif rest > _RELATIVE_ROUNDING * statistics[j, j] / statistics[d, d] + _ABSOLUTE_ROUNDING:
                component[j, j] = math.sqrt(rest)
            else:
                return False
    return True
