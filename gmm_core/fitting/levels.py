"""Each level's shares of the groups, such as by site or by year, with the groups' shapes taken from all rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gmm_core.basics import Floats, Progress, stage
from gmm_core.data.observations import Observations
from gmm_core.grouping.joining import Members
from gmm_core.model.mixture import Mixture, normalised
from gmm_core.model.normal import Z_95
from gmm_core.model.rows import log_joints
from gmm_core.search.summary import summary_of

from .bootstrap import refitted
from .group_table import Reading
from .moving import moved_levels

_POINTS, _ROWS = 512, 20_000  # A larger level is summarised: for one variable, and for several.
_RESAMPLES, _ROWS_FOR_SHAPES = 120, 600
_STEPS, _INNER_STEPS, _HALVINGS = 300, 12, 18
MOVED = "The groups lie elsewhere in this level, so the common shapes cannot give its shares."


@np.errstate(all="ignore")
def share_table(
    reading: Reading, rivals: Sequence[Reading], levels: dict[object, Observations], progress: Progress
) -> pd.DataFrame:
    fit, members = reading
    parts = [summary_of(rows.ordered(), _POINTS if rows.d == 1 else _ROWS) for rows in levels.values()]
    resampled = refitted(fit.data, fit._best, fit._constraints, _RESAMPLES, 0, stage(progress, 0, 0.2)).batch
    other_shapes = [resampled.mixture(at, fit.data.scaling) for at in range(len(resampled))]
    has_moved, shapes = moved_levels(reading, parts, stage(progress, 0.2, 0.6))
    seen = np.r_[_seen(shapes, members, fit.data), np.ones(len(fit.masses))]
    kinds, tables = [""] * len(members) + [f"exactly {mass.value:g}" for mass in fit.masses], []
    for at, (level, rows) in enumerate(zip(levels, parts, strict=True)):
        progress(0.6 + 0.4 * at / len(parts))
        densities, counts = _with_masses(_densities(shapes, members, rows), levels[level])
        counts = np.r_[rows.amounts, counts]
        shares = _likeliest(densities, counts)
        worth = (
            counts * levels[level].effective_n / max(levels[level].n, 1e-300) / rows.thinning if rows.size else counts
        )
        reach = np.abs(_profile_bounds(densities, worth, shares) - shares)
        of_shapes = np.zeros(len(shares))
        of_shapes[: len(members)] = shares[: len(members)].sum() * _error_from_shapes(
            reading, other_shapes, rivals, rows
        )
        low, high = (shares + np.array([[-1], [1]]) * np.hypot(reach, Z_95 * of_shapes)).clip(0, 1)
        figures = {"share": shares, "low": low, "high": high}
        figures = {name: _of_the_population(one, shares, seen) for name, one in figures.items()}
        figures = {name: np.full(len(shares), np.nan) for name in figures} if has_moved[at] else figures
        about = {"rows": counts.sum(), "note": MOVED if has_moved[at] else kinds}
        tables.append(
            pd.DataFrame({"level": [level] * len(shares), "group": np.arange(1, len(shares) + 1), **figures, **about})
        )
    return pd.concat(tables, ignore_index=True)


def _densities(mixture: Mixture, members: Sequence[Members], rows: Observations) -> Floats:
    """Rows × groups: how likely each row is within each group, up to a factor for the row."""
    points = np.c_[rows.points, np.full((rows.d, rows.intervals.shape[1]), np.nan)]
    intervals = np.c_[np.full((2, rows.points.shape[1]), np.nan), rows.intervals] if rows.d == 1 else None
    joints = log_joints(mixture, points, intervals)
    seen = np.array([mixture.weights[list(one)].sum() for one in members]) * _seen(mixture, members, rows)
    return normalised(np.transpose([np.logaddexp.reduce(joints[:, one], axis=1) for one in members]) - np.log(seen))


def _seen(mixture: Mixture, members: Sequence[Members], rows: Observations) -> Floats:
    return np.array([rows.seen_share(mixture.part(one)) if rows.is_truncated else 1.0 for one in members])


def _of_the_population(own: Floats, shares: Floats, seen: Floats) -> Floats:
    """Each group's `own` share of the rows, with the others in proportion to `shares`, once the unseen are counted."""
    others = (1 - np.eye(len(shares))) * (shares + 1e-12)
    rest = (1 - own) * (others @ (1 / seen)) / (others.sum(axis=1) + 1e-300)
    return own / seen / (own / seen + rest)


def _with_masses(densities: Floats, rows: Observations) -> tuple[Floats, Floats]:
    """A point mass is a group whose rows are known for sure. Also gives how many those rows are."""
    masses = len(rows.masses)
    own = np.pad(np.eye(masses), ((0, 0), (densities.shape[1], 0)))
    return np.r_[np.pad(densities, ((0, 0), (0, masses))), own], rows.rows_in_masses


def _likeliest(densities: Floats, counts: Floats) -> Floats:
    """EM on the shares alone. `densities` may be a stack."""
    shares = np.full((*densities.shape[:-2], densities.shape[-1]), 1 / densities.shape[-1])
    for _ in range(_STEPS):
        before, shares = shares, _stepped(densities, counts, shares)
        if np.abs(shares - before).max() < 1e-6:
            break
    return shares


def _stepped(densities: Floats, counts: Floats, shares: Floats) -> Floats:
    return shares * np.vecmat(counts / (np.matvec(densities, shares) + 1e-300), densities) / counts.sum()


def _profile_bounds(densities: Floats, counts: Floats, shares: Floats) -> Floats:
    """2 × groups: where each share, with the others refitted, costs the log-likelihood Z² / 2."""
    is_own = np.eye(len(shares), dtype=bool)
    if len(shares) == 1:
        return np.ones((2, 1))
    top = counts @ np.log(densities @ shares + 1e-300)
    inside, outside = np.tile(shares, (2, 1)), np.array([[0.0], [1.0]]) * np.ones(len(shares))
    for _ in range(_HALVINGS):
        tried, others = (inside + outside)[..., None] / 2, np.tile(shares + 1e-3, (2, len(shares), 1))
        for step in range(_INNER_STEPS if len(shares) > 2 else 1):
            others = np.where(is_own, 0, _stepped(densities, counts, others) + 1e-12 if step else others)
            others = np.where(is_own, tried, (1 - tried) * others / others.sum(axis=-1, keepdims=True))
        is_inside = top - np.log(np.matvec(densities, others) + 1e-300) @ counts < Z_95**2 / 2
        inside, outside = np.where(is_inside, tried[..., 0], inside), np.where(is_inside, outside, tried[..., 0])
    return outside


def _error_from_shapes(
    reading: Reading, resampled: list[Mixture], rivals: Sequence[Reading], rows: Observations
) -> Floats:
    """How much the level's shares vary with the shapes of resamples, and of other fits of the same groups."""
    fit, members = reading
    if not rows.size or len(resampled) < 2:
        return np.zeros(len(members))
    rows = summary_of(rows, _ROWS_FOR_SHAPES)
    stack = [_densities(mixture, members, rows) for mixture in (fit.mixture, *resampled)]
    for other, groups in rivals:  # It may be on the other scale.
        points, intervals = (
            other.data.to_fitted_scale(rows.from_fitted_scale(part)) for part in (rows.points, rows.intervals)
        )
        stack.append(
            _densities(
                other.mixture, groups, replace(rows, points=points, intervals=intervals, within=other.data.within)
            )
        )
    own, *others = _likeliest(np.nan_to_num(stack, nan=1.0), rows.amounts)
    gaps = np.array(others) - own
    return np.sqrt(gaps[: len(resampled)].var(axis=0) + (np.mean(gaps[len(resampled) :] ** 2, axis=0) if rivals else 0))
