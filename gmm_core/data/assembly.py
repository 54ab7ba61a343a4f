"""Rows, with what was decided about them, gathered into the arrays that the engine fits."""

from collections.abc import Iterator

import numpy as np

from gmm_core.basics import Floats
from gmm_core.words import counted, quoted

from .observations import EVERYWHERE, NO_INTERVALS, Observations, PointMass
from .recording import Recording
from .scaling import Scaling, scaling_of
from .values import Values


def remarks_on(values: Values) -> tuple[Values, tuple[str, ...]]:
    """The rows that say anything, and notes on those and on the others."""
    remarks = []
    if values.counts is not None and not values.counts.all():
        values = values.take(values.counts > 0)
    if values.weights is not None and not values.weights.all():
        remarks.append(f"Left out {counted(values.rows_in(values.weights == 0), 'row')} with a weight of 0.")
        values = values.take(values.weights > 0)
    remarks += _lost_limits(values)
    if not values.is_exact.all() and (is_empty := ~(np.isfinite(values.exact).any(axis=0) | values.is_range)).any():
        what = "missing or unusable value" if len(values.names) == 1 else "empty row"
        remarks.append(f"Left out {counted(values.rows_in(is_empty), what)}.")
        values = values.take(~is_empty)
    if values.ranges is not None and not values.is_histogram:
        remarks.append(
            f"Fitted {counted(values.rows_in(values.is_range), 'value')} beyond a limit (< or >) as open intervals."
        )
    if values.weights is not None and len(values):
        rows, (totals, squares) = values.rows_in(values.weights > 0), _amounts(values, values.weights > 0).sum(axis=1)
        remarks.append(
            f"The sampling weights make these {counted(rows, 'row')} worth about {totals**2 / squares:,.0f}. "
            "The errors allow for that, but not for strata or clusters."
        )
    return values, tuple(remarks)


def _lost_limits(values: Values) -> Iterator[str]:
    for name, sides in zip(values.names, () if values.sides is None else values.sides, strict=False):
        for sign, side, end, pull in ((-1, "below", "lowest", "up"), (1, "above", "highest", "down")):
            if cells := values.rows_in(sides == sign):
                yield (
                    f"{quoted(name)} has {counted(cells, 'cell')} {side} a limit, which several variables can only "
                    f"take as missing. These are its {end} values, so their loss pulls its means {pull} and makes its "
                    "sds too small. Fitted alone, that column keeps them."
                )


def assemble(
    values: Values, recording: Recording, remarks: tuple[str, ...], scaling: Scaling | None = None
) -> Observations:
    """Complete points come first, then those with missing cells, then the distinct intervals."""
    rows = recording.as_fitted(values)
    if rows.weights is None and rows.is_exact.all() and not recording.masses:  # There is nothing to copy.
        points, counts = np.ascontiguousarray(rows.exact), rows.counts
        scaling = scaling or scaling_of(points, NO_INTERVALS, counts, rows.names)
        return Observations(points, NO_INTERVALS, counts, rows.names, scaling, recording=recording, remarks=remarks)

    is_used = np.isfinite(rows.exact).any(axis=0) | rows.is_range
    counts = _amounts(rows, is_used)
    masses: tuple[PointMass, ...] = ()
    in_masses = np.empty(0)
    if recording.masses:
        parts = recording.in_masses(values)
        masses = tuple(_mass(one.value, part, counts) for one, part in zip(recording.masses, parts.T, strict=True))
        in_masses = counts[0] @ parts
        counts = counts * (1 - parts.sum(axis=1))
        is_used &= counts[0] > 0

    is_range = is_used & rows.is_range
    order = np.append(np.flatnonzero(is_used & rows.is_exact), np.flatnonzero(is_used & ~rows.is_exact & ~is_range))
    points = np.ascontiguousarray(rows.exact[:, order])
    points[np.isinf(points)] = np.nan
    intervals, sums, offset, centres = NO_INTERVALS, counts[:, order], 0.0, EVERYWHERE
    if rows.ranges is not None:
        # As complex numbers the pairs sort many times faster than as rows.
        pairs, index = np.unique(rows.ranges[:, is_range].T.copy().view(complex).ravel(), return_inverse=True)
        intervals = np.array([pairs.real, pairs.imag])
        sums = np.c_[sums, [np.bincount(index, amounts, len(pairs)) for amounts in counts[:, is_range]]]
        # P / width stays comparable with a density.
        is_rounded = is_used & values.is_exact & np.isfinite(rows.ranges).all(axis=0)
        offset = -float(counts[0, is_rounded] @ np.log(np.diff(rows.ranges[:, is_rounded], axis=0)[0]))
        centres = _observed_range(values, is_used)
    totals = None if not intervals.size and len(sums) == 1 and (sums == 1).all() else sums[0]
    return Observations(
        points,
        intervals,
        totals,
        rows.names,
        scaling or scaling_of(points, intervals, totals, rows.names),
        row_weights=sums[1] / sums[0] if len(sums) > 1 else None,
        masses=masses,
        rows_in_masses=in_masses,
        centres=centres,
        recording=recording,
        remarks=remarks,
        offset=offset,
    )


def _amounts(rows: Values, is_used: np.ndarray) -> Floats:
    """Each row's count; or with sampling weights, scaled to a mean of 1, its Σw and Σw²."""
    counts = is_used * (1.0 if rows.counts is None else rows.counts)
    if rows.weights is None or not is_used.any():
        return counts[None]
    weights = rows.weights / rows.weights[is_used].max()
    weights *= counts.sum() / (counts @ weights)
    return np.array([counts * weights, counts * weights**2])


def _mass(value: float, part: Floats, counts: Floats) -> PointMass:
    totals, squares = counts[0], counts[-1]
    share = float(part @ totals / totals.sum())
    return PointMass(value, share, float(np.sqrt((part - share) ** 2 @ squares) / totals.sum()))


def _observed_range(values: Values, is_used: np.ndarray) -> tuple[float, float]:
    """Open on a side where the user gave a limit. Only intervals could draw a mean beyond it."""
    recorded, (lowest, highest) = values.exact[0, is_used & values.is_exact], values.stated_limits
    if not len(recorded):
        return EVERYWHERE
    return (
        -np.inf if np.isfinite(lowest) else float(min(recorded.min(), highest if np.isfinite(highest) else np.inf)),
        np.inf if np.isfinite(highest) else float(max(recorded.max(), lowest if np.isfinite(lowest) else -np.inf)),
    )
