import numpy as np
import pytest
from sklearn.cluster import KMeans

import gmm_core as gmm
from gmm_core.learning import gradient_ascent, k_means

BOTH = gmm.load_sample("faithful").to_numpy()
START = gmm.Mixture([0.3, 0.3, 0.4], BOTH[[0, 5, 9]] + 0.013, covariances=[np.cov(BOTH.T)] * 3)


@pytest.mark.parametrize("columns", [[0], [0, 1]])
def test_k_means_is_lloyds(columns):
    start = START.marginal(columns)
    ours = k_means(gmm.run_em(BOTH[:, columns], start, 0))
    theirs = KMeans(3, init=start.means.reshape(3, -1), tol=0).fit(BOTH[:, columns])
    assert ours.history.means[-1] == pytest.approx(theirs.cluster_centers_)
    assert ours.history.log_likelihoods[-1] == pytest.approx(theirs.inertia_)
    assert ours.predict(BOTH[:, columns]).tolist() == theirs.labels_.tolist()


def test_a_small_step_gains_its_size_times_the_squared_gradient():
    data, size = (BOTH - BOTH.mean(axis=0)) / BOTH.std(axis=0), 1e-6
    start = gmm.Mixture([0.3, 0.7], [[-1, 0], [1, 0.5]], covariances=[[[1, 0.3], [0.3, 0.8]], [[0.5, -0.1], [-0.1, 1]]])
    weights, means, covariances, log_likelihoods = gradient_ascent(gmm.run_em(data, start, 0, 1.0), size).history
    factors, logs = np.linalg.cholesky(covariances[:2]), np.log(weights[:2])
    parts = logs - logs.mean(axis=1, keepdims=True), means[:2], np.log(factors.diagonal(0, 2, 3)), factors[..., 1, 0]
    moved = sum(((part[1] - part[0]) ** 2).sum() for part in parts)
    assert (log_likelihoods[1] - log_likelihoods[0]) / len(data) == pytest.approx(moved / size, rel=1e-3)


@pytest.mark.parametrize(
    ("size", "said"), [(0.001, "still"), (0.1, "to come within"), (1.0, "falls"), (300.0, "flies off")]
)
def test_the_step_size_decides_how_gradient_ascent_does(size, said):
    run = gmm.run_em(BOTH[:, 0], gmm.Mixture([1, 1], [50, 90], [10, 10]))
    assert said in gradient_ascent(run, size).sentence
