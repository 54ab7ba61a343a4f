"""What the E step needs to know of a normal row with missing cells, compiled.

With the precision matrix P = Σ⁻¹, and the row's deviations u split into missing (M) and observed (O):

    Cov(u_M | u_O) = C = (P_MM)⁻¹        E(u_M | u_O) = −C·P_MO·u_O

The density of the observed cells is that of the row filled in with this mean, times √det(2π·C).
So a row costs the cube of its missing cells, not of its variables, and no pattern needs to recur.
"""

import math

from gmm_core.basics import Floats, Ints

from .compiling import inner, short_loops
from .layout import Room, Rows


@inner
def fill_gaps(rows: Rows, first: int, size: int, mixture: Floats, room: Room) -> None:
    """For each component, the rows with their missing cells at their conditional means, and ½·log det C."""
    short_loops()
    d, gaps, covariance, deviations = len(rows.points), room.gaps, room.matrices[-1], room.work[-1, 0]
    for k in range(len(mixture)):
        precision, filled = room.matrices[k], room.work[k]
        _invert(mixture[k], precision)
        for i in range(size):
            count = _find_gaps(rows.points, first + i, gaps)
            filled[d + 1, i] = 0.5 * math.log(_conditional_covariance(precision, gaps, count, covariance))
            for j in range(d):
                x, mean = rows.points[j, first + i], rows.centre[j] + rows.scale[j] * mixture[k, d, j]
                filled[j, i] = mean if math.isnan(x) else x
                deviations[j] = (filled[j, i] - mean) / rows.scale[j]
            for b in range(count):
                pull = 0.0
                for j in range(d):
                    pull += precision[gaps[b], j] * deviations[j]
                for a in range(count):
                    filled[gaps[a], i] -= rows.scale[gaps[a]] * covariance[a, b] * pull


@inner
def add_uncertainty_of_gaps(rows: Rows, first: int, size: int, room: Room, statistics: Floats) -> None:
    """Σ r·C: a missing cell is known only by its conditional mean and covariance."""
    short_loops()
    d, gaps, covariance = len(rows.points), room.gaps, room.matrices[-1]
    for i in range(size):
        count = _find_gaps(rows.points, first + i, gaps)
        for k in range(len(statistics)):
            _conditional_covariance(room.matrices[k], gaps, count, covariance)
            for a in range(count):
                for b in range(a + 1):
                    statistics[k, gaps[a], gaps[b]] += room.work[k, d, i] * covariance[a, b]


@inner
def _invert(component: Floats, precision: Floats) -> None:
    """P = (L·Lᵀ)⁻¹."""
    short_loops()
    d = len(component) - 1
    for j in range(d):
        for m in range(j + 1):
            covariance = 0.0
            for earlier in range(m + 1):
                covariance += component[j, earlier] * component[m, earlier]
            precision[j, m] = precision[m, j] = covariance
    _invert_in_place(precision, d)


@inner
def _find_gaps(points: Floats, row: int, gaps: Ints) -> int:
    """Lists the missing variables of this row in `gaps`. Returns how many there are."""
    short_loops()
    count = 0
    for j in range(len(points)):
        gaps[count] = j
        count += math.isnan(points[j, row])
    return count


@inner
def _conditional_covariance(precision: Floats, gaps: Ints, count: int, covariance: Floats) -> float:
    """C, for the first `count` of `gaps`. Returns det C."""
    short_loops()
    for a in range(count):
        for b in range(count):
            covariance[a, b] = precision[gaps[a], gaps[b]]
    return 1 / _invert_in_place(covariance, count)


@inner
def _invert_in_place(matrix: Floats, size: int) -> float:
    """Gauss–Jordan, which needs no pivoting on a positive definite matrix. Returns the determinant that it had."""
    short_loops()
    determinant = 1.0
    for j in range(size):
        determinant *= matrix[j, j]
        per_pivot, matrix[j, j] = 1 / matrix[j, j], 1.0
        for m in range(size):
            matrix[j, m] *= per_pivot
        for row in range(size):
            if row != j:
                times, matrix[row, j] = matrix[row, j], 0.0
                for m in range(size):
                    matrix[row, m] -= times * matrix[j, m]
    return determinant
