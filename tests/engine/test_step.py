import numpy as np
import pytest
from cases import TWO, WAITING, assert_same, mix, naive_step, random_problem
from sklearn.mixture import GaussianMixture

import gmm_core as gmm


@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_a_naive_em(seed):
    x, mixture = random_problem(seed)
    run = gmm.run_em(x, mixture, 8, tol=0)
    for ours, height in zip(run.mixtures, run.log_likelihoods, strict=True):
        assert_same(ours, mixture, 1e-9)
        mixture, expected = naive_step(x, mixture)
        assert height == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(("n", "d"), [(120_001, 1), (30_000, 2), (30_000, 4), (50_001, 7), (9_000, 20)])
def test_data_in_many_blocks_agree_with_a_naive_em(n, d):
    x = np.random.default_rng(0).normal(size=(n, d)) + 40 * (np.arange(n) % 3)[:, None]
    start = gmm.draw_start(x, 3, "kmeans")
    run, (expected, height) = gmm.run_em(x, start, 1), naive_step(x, start)
    assert_same(run.mixture, expected, 1e-9)
    assert run.log_likelihoods[0] == pytest.approx(height, rel=1e-12)


@pytest.mark.parametrize("decimals", [1, 12])
@pytest.mark.parametrize("sds", [(1, 1, 1), (0.3, 4, 0.5), (0.05, 0.5, 9), (9, 0.01, 0.01)])
def test_whichever_component_is_widest_and_however_values_repeat(sds, decimals):
    x = mix(0, (3_001, -9, 1), (2_000, 0, 1), (2_000, 5, 1)).round(decimals)[:, None]
    start = gmm.Mixture([1, 1, 1], [-9.05, 0.05, 5.05], sds)
    run, (expected, height) = gmm.run_em(x, start, 1), naive_step(x, start)
    assert_same(run.mixture, expected, 1e-9)
    assert run.log_likelihoods[0] == pytest.approx(height, rel=1e-12)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("covariance", ["full", "tied", "diag", "spherical"])
@pytest.mark.parametrize("iterations", [1, 12])
def test_agrees_with_scikit_learn(covariance, iterations):
    x = gmm.load_sample("iris").iloc[:, :4].to_numpy() * [1, 10, 0.5, 3]
    start = gmm.Mixture([0.2, 0.3, 0.5], x[[0, 60, 120]], np.full((3, 4), 2.0))
    precisions = {"full": [np.eye(4)] * 3, "tied": np.eye(4), "diag": np.ones((3, 4)), "spherical": np.ones(3)}
    initial = {
        "weights_init": start.weights,
        "means_init": start.means,
        "precisions_init": np.array(precisions[covariance]) / 4,
    }
    model = GaussianMixture(3, covariance_type=covariance, reg_covar=0, tol=0, max_iter=iterations, **initial).fit(x)
    run = gmm.run_em(x, start, iterations, tol=0, covariance=covariance)
    dense = model.covariances_ if covariance in ("full", "tied") else model.covariances_.reshape(3, -1, 1) * np.eye(4)
    assert run.mixture.weights == pytest.approx(model.weights_, abs=1e-8)
    assert run.mixture.means == pytest.approx(model.means_, abs=1e-8)
    assert run.mixture.covariances == pytest.approx(np.broadcast_to(dense, (3, 4, 4)), abs=1e-8)
    assert run.log_likelihoods[-1] == pytest.approx(model.score(x) * len(x), abs=1e-8)


@pytest.mark.parametrize("seed", range(24))
def test_the_likelihood_never_falls(seed):
    covariance = ["full", "tied", "diag", "spherical"][seed % 4]
    run = gmm.run_em(*random_problem(seed), max_iter=60, tol=0, covariance=covariance)
    assert np.diff(run.log_likelihoods).min() > -1e-8
    assert np.isfinite(run.table().to_numpy()).all()


@pytest.mark.parametrize("seed", range(12))
def test_units_and_row_order_do_not_change_the_iterates(seed):
    (x, start), rng = random_problem(seed), np.random.default_rng(seed)
    scale = 10.0 ** rng.integers(-6, 7, x.shape[1])
    shift = scale * rng.normal(0, 1e4, x.shape[1])
    means = start.means.reshape(start.k, -1) * scale + shift
    moved = gmm.Mixture(start.weights, means, covariances=start.covariances * np.outer(scale, scale))
    plain, other = gmm.run_em(x, start, 10, 0), gmm.run_em(rng.permutation(x) * scale + shift, moved, 10, 0)
    end = other.mixture
    assert_same(gmm.Mixture(end.weights, (end.means - shift) / scale, end.sds / scale), plain.mixture, 1e-7)
    assert other.log_likelihoods + len(x) * np.log(scale).sum() == pytest.approx(plain.log_likelihoods, abs=1e-6)


def test_equal_variances_beside_mixtools():
    """Benaglia and others 2009, Journal of Statistical Software 32(6).

    The start and the end are the same. On the way, mixtools takes the variance about the previous means.
    """
    start = mixture = gmm.Mixture([0.5, 0.5], [55, 80], [5, 5])
    end = gmm.run_em(WAITING, start, tol=1e-10, covariance="tied").mixture
    assert_same(end, gmm.Mixture([0.36085, 0.63915], [54.6136, 80.0903], [5.8691, 5.8691]), 1e-4)
    for published in (-1051.08964, -1034.16771, -1034.01342, -1034.00272):
        run = gmm.run_em(WAITING, mixture, 1, covariance="tied")
        assert run.log_likelihoods[0] == pytest.approx(published, abs=1e-5)
        new = run.mixture
        stale = new.sds**2 + new.weights @ (new.means - mixture.means) ** 2
        mixture = gmm.Mixture(new.weights, new.means, np.sqrt(stale))


def test_held_values_stay_put():
    fixed = {"weights": [None, 0.2, None], "means": [0, None, None], "sds": [None, None, 1.5]}
    run = gmm.run_em(TWO, gmm.Mixture([1, 1, 1], [1, 2, 3], [1, 1, 1]), 30, 0, fixed=fixed)
    assert run.table()[["weight_2", "mean_1", "sd_3"]].to_numpy() == pytest.approx(np.tile([0.2, 0, 1.5], (31, 1)))
    assert np.diff(run.log_likelihoods).min() > 0
