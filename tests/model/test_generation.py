import numpy as np
import pytest

import gmm_core as gmm


@pytest.mark.parametrize(
    ("weights", "n", "sizes"),
    [
        ([0.4, 0.6], 10, [4, 6]),
        ([0.25, 0.25, 0.5], 10, [3, 3, 4]),
        ([0.29, 0.71], 50, [15, 35]),
        ([1] * 4, 2, [1, 1, 0, 0]),
    ],
)
def test_fixed_counts_round_halves_up(weights, n, sizes):
    truth = gmm.Mixture(weights, range(len(weights)), np.ones(len(weights)))
    assert np.bincount(gmm.generate(truth, n, counts="fixed").labels, minlength=len(sizes)).tolist() == sizes


def test_generated_points_follow_their_labels():
    truth = gmm.Mixture([0.3, 0.7], [[0, 0], [9, 5]], covariances=[[[1, 0.8], [0.8, 2]], [[3, -1], [-1, 1]]])
    sample = gmm.generate(truth, 100_000, seed=3)
    assert (sample.labels == 0).mean() == pytest.approx(0.3, abs=0.005)
    for j in range(2):
        assert sample.values[sample.labels == j].mean(axis=0) == pytest.approx(truth.means[j], abs=0.03)
        assert np.cov(sample.values[sample.labels == j].T) == pytest.approx(truth.covariances[j], abs=0.05)
