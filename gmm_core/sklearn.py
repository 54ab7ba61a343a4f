"""scikit-learn's GaussianMixture, with this package's fit. It needs the "sklearn" extra."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from .basics import DataError, Floats, Ints
from .data.preparation import observe
from .fitting.choice import choose_k
from .fitting.fit import fit
from .fitting.run import run_em
from .model.generation import generate
from .model.mixture import Mixture


class GaussianMixture(DensityMixin, BaseEstimator):  # type: ignore[misc]
    """The best fit, with scikit-learn's parameters, attributes and methods. No value is set aside.

    Parameters
    ----------
    n_components : int or "auto"
        With "auto", BIC chooses among up to `max_components`.
    covariance_type : {"full", "tied", "diag", "spherical"}
    random_state : int, RandomState or None
        Of the search, and of `sample`. With None the fit is still the same every time.
    weights_init, means_init, precisions_init : array, optional
        Given `means_init`, plain EM runs from there and keeps their order, and there is no search.
    tol, max_iter
        For that run alone. `tol` is the gain in mean log-likelihood.
    reg_covar, n_init, init_params, warm_start, verbose, verbose_interval
        Accepted, so that existing code runs. The search has no ridge, and makes its own starts.
    max_components : int

    Attributes
    ----------
    weights_, means_, covariances_, precisions_, precisions_cholesky_, converged_, n_iter_, lower_bound_, lower_bounds_
        As in scikit-learn. Without `means_init`, components are in order of their first mean.
    n_components_ : int
    """

    def __init__(
        self,
        n_components: int | str = 1,
        *,
        covariance_type: str = "full",
        tol: float = 1e-3,
        reg_covar: float = 1e-6,
        max_iter: int = 100,
        n_init: int = 1,
        init_params: str = "kmeans",
        weights_init: Any = None,
        means_init: Any = None,
        precisions_init: Any = None,
        random_state: Any = None,
        warm_start: bool = False,
        verbose: int = 0,
        verbose_interval: int = 10,
        max_components: int = 9,
    ) -> None:
        self.n_components, self.covariance_type, self.max_components = n_components, covariance_type, max_components
        self.tol, self.reg_covar, self.max_iter = tol, reg_covar, max_iter
        self.n_init, self.init_params, self.random_state, self.warm_start = (
            n_init,
            init_params,
            random_state,
            warm_start,
        )
        self.weights_init, self.means_init, self.precisions_init = weights_init, means_init, precisions_init
        self.verbose, self.verbose_interval = verbose, verbose_interval

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> GaussianMixture:
        """A `sample_weight` of 2 counts its row twice. Weights that are not whole numbers are sampling weights."""
        X = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        amounts = None if sample_weight is None else _check_sample_weight(sample_weight, X, ensure_non_negative=True)
        is_counted = amounts is None or not (amounts % 1).any()
        table = pd.DataFrame(X, columns=self.feature_names_in_) if hasattr(self, "feature_names_in_") else X
        data = observe(table, counts=amounts) if is_counted else observe(table, weights=amounts)
        seed = self._seed() if self.random_state is not None else 0
        if self.means_init is not None:
            run = run_em(data, self._start(X), self.max_iter, self.tol * data.n, covariance=self.covariance_type)
            self.converged_, self.n_iter_ = run.status == "converged", run.iterations
            mixture, log_likelihoods = run.mixture, run.log_likelihoods
        else:
            if self.n_components == "auto":
                found = choose_k(data, self.max_components, seed, self.covariance_type).best
            else:
                found = fit(data, self.n_components, seed, self.covariance_type)  # type: ignore[arg-type]
            self.converged_, self.n_iter_ = True, 1
            mixture, log_likelihoods = found.mixture, np.array([found.log_likelihood])
        self.lower_bounds_ = (log_likelihoods / data.n).tolist()
        self.lower_bound_, self.n_components_ = self.lower_bounds_[-1], mixture.k
        self.weights_, self.means_ = mixture.weights.copy(), mixture.means.reshape(mixture.k, -1).copy()
        factors = np.linalg.inv(np.linalg.cholesky(mixture.covariances)).mT
        self.covariances_, self.precisions_cholesky_, self.precisions_ = map(
            self._compact, (mixture.covariances, factors, factors @ factors.mT)
        )
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Ints:
        return self.fit(X, y, sample_weight).predict(X)

    def predict(self, X: Any) -> Ints:
        return self._log_joints(X).argmax(axis=1)

    def predict_proba(self, X: Any) -> Floats:
        joints = self._log_joints(X)
        return np.exp(joints - np.logaddexp.reduce(joints, axis=1, keepdims=True))

    def score_samples(self, X: Any) -> Floats:
        return np.logaddexp.reduce(self._log_joints(X), axis=1)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean log-likelihood."""
        return float(np.average(self.score_samples(X), weights=sample_weight))

    def bic(self, X: Any) -> float:
        densities = self.score_samples(X)
        return float(self._n_parameters() * np.log(len(densities)) - 2 * densities.sum())

    def aic(self, X: Any) -> float:
        return float(2 * self._n_parameters() - 2 * self.score_samples(X).sum())

    def sample(self, n_samples: int = 1) -> tuple[Floats, Ints]:
        """The points, and the component of each."""
        drawn = generate(self._mixture(), n_samples, self._seed())
        return drawn.values.reshape(n_samples, -1), drawn.labels

    def _seed(self) -> int:
        is_seed = isinstance(self.random_state, Integral)
        return int(self.random_state if is_seed else check_random_state(self.random_state).randint(2**31))

    def _n_parameters(self) -> int:
        k, d = self.means_.shape
        spreads = {"full": k * d * (d + 1) // 2, "tied": d * (d + 1) // 2, "diag": k * d, "spherical": k}
        return k * (d + 1) - 1 + spreads[self.covariance_type]

    def _start(self, X: Floats) -> Mixture:
        means = np.asarray(self.means_init, float)
        if means.shape != (self.n_components, X.shape[1]):
            raise DataError(f"means_init must have the shape {(self.n_components, X.shape[1])}, not {means.shape}.")
        if self.precisions_init is None:  # The spread about the nearest mean, as scikit-learn's k-means would give.
            deviations = X - means[np.linalg.norm(X[:, None] - means, axis=2).argmin(axis=1)]
            covariances = np.tile(deviations.T @ deviations / len(X), (len(means), 1, 1))
        else:
            covariances = np.linalg.inv(self._full(self.precisions_init, len(means), X.shape[1]).astype(float))
        return Mixture(
            np.ones(len(means)) if self.weights_init is None else self.weights_init, means, covariances=covariances
        )

    def _mixture(self) -> Mixture:
        """From the attributes, which scripts sometimes reorder or set."""
        check_is_fitted(self)
        return Mixture(self.weights_, self.means_, covariances=self._full(self.covariances_, *np.shape(self.means_)))

    def _log_joints(self, X: Any) -> Floats:
        return self._mixture().log_joint(validate_data(self, X, dtype=np.float64, reset=False))

    def _compact(self, matrices: Floats) -> Floats:
        """K × d × d, in the shape that scikit-learn has for this covariance type."""
        shapes = {
            "full": matrices,
            "tied": matrices[0],
            "diag": matrices.diagonal(0, 1, 2),
            "spherical": matrices[:, 0, 0],
        }
        return shapes[self.covariance_type].copy()

    def _full(self, compact: Any, k: int, d: int) -> Floats:
        if self.covariance_type in ("full", "tied"):
            return np.broadcast_to(compact, (k, d, d))
        return np.reshape(compact, (k, -1, 1)) * np.eye(d)
