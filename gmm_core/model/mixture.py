"""A Gaussian mixture: its parameters, and what follows from them alone."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gmm_core.basics import DataError, Floats, Ints, float_array
from gmm_core.notebook import as_html
from gmm_core.words import spelled

from . import normal


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Mixture:
    """K weighted Gaussians in d variables.

    Parameters
    ----------
    weights : array of K
        Each above 0. They are rescaled to sum to 1.
    means : array of K × d, or of K for one variable
    sds : array shaped like `means`, optional
        For components with no correlations.
    covariances : array of K × d × d, optional
        Give these or `sds`.
    """

    weights: Floats
    means: Floats
    covariances: Floats

    def __init__(
        self, weights: ArrayLike, means: ArrayLike, sds: ArrayLike | None = None, covariances: ArrayLike | None = None
    ) -> None:
        shares = np.atleast_1d(float_array("weights", weights))
        centres = np.atleast_1d(float_array("means", means))
        if shares.ndim != 1 or centres.ndim > 2 or len(centres) != len(shares) or not centres.size:
            raise DataError("Give one weight and one mean for each component, and at least one component.")
        _require("weight", shares, (shares > 0) & (shares < 1e150), "a number above 0")
        _require("mean", centres, np.abs(centres) < 1e150, "a finite number")
        k, d = len(shares), centres.size // len(shares)
        total = shares.sum()
        for name, value in {
            # Weights that already sum to 1 keep their last digit, so that a saved mixture reloads exactly.
            "weights": shares if abs(total - 1) < 1e-12 else shares / total,
            "means": centres.reshape(k) if d == 1 else centres,
            "covariances": _covariances(k, d, sds, covariances),
        }.items():
            value.flags.writeable = False
            object.__setattr__(self, name, value)

    @property
    def k(self) -> int:
        return len(self.weights)

    @property
    def d(self) -> int:
        return self.covariances.shape[-1]

    @property
    def sds(self) -> Floats:
        return np.sqrt(np.diagonal(self.covariances, axis1=1, axis2=2)).reshape(self.means.shape)

    def log_joint(self, x: ArrayLike) -> Floats:
        """log(weight · density) of each component at each point: n×K."""
        points = float_array("points", x)
        if self.d > 1 and points.shape[-1:] != (self.d,):
            raise DataError(f"This mixture has {self.d} variables, so each point needs {self.d} values.")
        factors = np.linalg.cholesky(self.covariances)
        z = np.linalg.inv(factors) @ (points.reshape(-1, self.d).T - self.means.reshape(self.k, self.d, 1))
        log_widths = np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(1)
        return normal.log_density(np.einsum("kdn,kdn->nk", z, z), log_widths - np.log(self.weights), self.d)

    def pdf(self, x: ArrayLike) -> Floats:
        """The density at each point."""
        density = np.exp(self.log_joint(x)).sum(axis=1)
        return density.reshape(np.shape(x) if self.d == 1 else np.shape(x)[:-1])[()]

    def cdf(self, x: ArrayLike) -> Floats:
        """The share of the mixture below each value, for one variable."""
        return normal.cdf(self._standardised(x)) @ self.weights

    def quantiles(self, shares: ArrayLike, rough: bool = False) -> Floats:
        """The values below which these shares of the mixture lie, for one variable. `rough` is to about 0.01 sd."""
        grid = np.sort((self.means + self.sds * np.linspace(-7, 7, 57 if rough else 1_401)[:, None]).ravel())
        return np.interp(float_array("shares", shares), self.cdf(grid), grid)

    def part(self, components: ArrayLike) -> Mixture:
        """The mixture of these components alone, counted from 0."""
        kept = np.asarray(components)
        return Mixture(self.weights[kept], self.means[kept], covariances=self.covariances[kept])

    def moments(self) -> tuple[Floats, Floats]:
        """The whole mixture's mean (d) and covariance (d × d)."""
        means = self.means.reshape(self.k, self.d)
        deviations = means - self.weights @ means
        return self.weights @ means, np.tensordot(
            self.weights, self.covariances + deviations[:, :, None] * deviations[:, None], 1
        )

    def responsibilities(self, x: ArrayLike) -> Floats:
        """The probability of each component, given each point: n×K."""
        return normalised(self.log_joint(x))

    def responsibilities_between(self, lower: ArrayLike, upper: ArrayLike) -> Floats:
        """The probability of each component, given only that a value lies in each interval: n×K."""
        return normalised(self.log_joint_between(lower, upper))

    def log_joint_between(self, lower: ArrayLike, upper: ArrayLike) -> Floats:
        """log(weight · probability) of each component in each interval: n×K."""
        log_p = normal.log_probability(self._standardised(lower), self._standardised(upper))
        return np.log(self.weights) + log_p.reshape(-1, self.k)

    def marginal(self, variables: ArrayLike) -> Mixture:
        """The mixture of these variables alone, counted from 0."""
        kept = np.asarray(variables)
        means = self.means.reshape(self.k, self.d)[:, kept]
        return Mixture(self.weights, means, covariances=self.covariances[:, kept[:, None], kept])

    def cutoffs(self) -> Floats:
        """Every x, in order, at which the likeliest component changes."""
        self._require_one_variable()
        crossings = np.unique([x for pair in combinations(range(self.k), 2) for x in self._crossings(*pair)])
        return crossings[np.diff(self.likeliest_around(crossings)) != 0]

    def likeliest_around(self, cuts: Floats) -> Ints:
        """The likeliest component in each of the stretches into which `cuts` divide the line."""
        if not len(cuts):
            return self.log_joint(self.means[0]).argmax(axis=1)
        ends = np.r_[cuts[0] - self.sds.max(), cuts, cuts[-1] + self.sds.max()]
        return self.log_joint((ends[:-1] + ends[1:]) / 2).argmax(axis=1)

    def table(self, names: tuple[str, ...] = ()) -> pd.DataFrame:
        """A row for each component. With several variables, `names` label their columns."""
        columns = parameter_columns(self.weights, self.means.reshape(self.k, -1), self.covariances, names)
        return pd.DataFrame({"component": np.arange(1, self.k + 1), **columns})

    def _crossings(self, i: int, j: int) -> list[float]:
        """Where two weighted densities are equal: a quadratic in z = (x − mean_i) / sd_i."""
        ratio, shift = self.sds[i] / self.sds[j], (self.means[j] - self.means[i]) / self.sds[j]
        # Sds that differ by rounding alone would cross again, absurdly far away.
        curvature = 0.0 if abs(ratio - 1) < 1e-12 else ratio**2 - 1
        constant = shift**2 + 2 * np.log(self.weights[i] / (self.weights[j] * ratio))
        roots = np.roots([curvature, -2 * ratio * shift, constant])
        return list(self.means[i] + self.sds[i] * roots[np.isreal(roots)].real)

    def _standardised(self, x: ArrayLike) -> Floats:
        self._require_one_variable()
        return (float_array("points", x)[..., None] - self.means) / self.sds

    def _require_one_variable(self) -> None:
        if self.d > 1:
            raise DataError(f"This is defined for one variable, and the mixture has {self.d}.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mixture) and all(
            np.array_equal(value, getattr(other, name)) for name, value in vars(self).items()
        )

    def __hash__(self) -> int:
        return hash(self.weights.tobytes())

    def __repr__(self) -> str:
        shown = ("weights", "means", "sds" if self.d == 1 else "covariances")
        rounded = np.vectorize(lambda value: float(f"{value:.7g}"))
        return f"Mixture({', '.join(f'{name}={rounded(getattr(self, name)).tolist()}' for name in shown)})"

    def _repr_html_(self) -> str:
        return as_html(f"A mixture of {spelled(self.k, 'component')}", self.table())


def parameter_columns(weights: Floats, means: Floats, covariances: Floats, names: tuple[str, ...]) -> dict[str, Floats]:
    """Every parameter under its column name, for arrays shaped …, …×d and …×d×d."""
    d = means.shape[-1]
    sds = np.sqrt(np.diagonal(covariances, axis1=-2, axis2=-1))
    tags = [""] if d == 1 else [f"_{name}" for name in names or range(1, d + 1)]
    return {
        "weight": weights,
        **{f"mean{tags[j]}": means[..., j] for j in range(d)},
        **{f"sd{tags[j]}": sds[..., j] for j in range(d)},
        **{
            f"corr{tags[i]}{tags[j]}": covariances[..., i, j] / (sds[..., i] * sds[..., j])
            for i, j in combinations(range(d), 2)
        },
    }


def normalised(log_joint: Floats) -> Floats:
    """Bayes' rule for each row."""
    joint = np.exp(log_joint - log_joint.max(axis=1, keepdims=True))
    return joint / joint.sum(axis=1, keepdims=True)


def _require(name: str, values: Floats, valid: ArrayLike, wanted: str) -> None:
    if not np.all(valid):
        where = tuple(np.argwhere(np.logical_not(valid))[0])
        found = "empty" if np.isnan(values[where]) else f"{values[where]:g}"
        raise DataError(f"The {name} of component {where[0] + 1} is {found}. Make it {wanted}.")


def _covariances(k: int, d: int, sds: ArrayLike | None, covariances: ArrayLike | None) -> Floats:
    if (sds is None) == (covariances is None):
        raise DataError("Give either sds or covariances.")
    if sds is not None:
        spreads = np.atleast_1d(float_array("sds", sds))
        if len(spreads) != k or spreads.size != k * d:
            raise DataError("Give one sd for each mean.")
        _require("sd", spreads, (spreads > 1e-150) & (spreads < 1e150), "a number above 0")
        return spreads.reshape(k, d, 1) ** 2 * np.eye(d)
    matrices = np.atleast_1d(float_array("covariances", covariances))
    if len(matrices) != k or matrices.size != k * d * d:
        raise DataError(f"Give one {d}×{d} covariance matrix for each component.")
    matrices = matrices.reshape(k, d, d)
    if not _are_covariances(matrices):
        number = next(number for number, matrix in enumerate(matrices, 1) if not _are_covariances(matrix))
        raise DataError(
            f"The covariance of component {number} is not symmetric and positive definite. "
            "Keep variances above 0 and correlations between −1 and 1."
        )
    return matrices


def _are_covariances(matrices: Floats) -> bool:
    try:
        np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        return False
    sds = np.sqrt(matrices.diagonal(0, -2, -1))
    return bool(
        np.isfinite(matrices).all()
        and (np.abs(matrices - matrices.mT) <= 1e-8 * sds[..., None] * sds[..., None, :]).all()
    )
