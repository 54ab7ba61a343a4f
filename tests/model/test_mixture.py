import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

import gmm_core as gmm

HEIGHTS = gmm.Mixture(weights=[0.4, 0.6], means=[180, 160], sds=[5, 3])


def test_density_distribution_and_responsibilities():
    x = np.array([150.0, 168, 190])
    parts = HEIGHTS.weights * norm.pdf(x[:, None], HEIGHTS.means, HEIGHTS.sds)
    assert HEIGHTS.pdf(x) == pytest.approx(parts.sum(axis=1))
    assert HEIGHTS.pdf(168) == pytest.approx(parts[1].sum())
    assert HEIGHTS.cdf(x) == pytest.approx(norm.cdf(x[:, None], HEIGHTS.means, HEIGHTS.sds) @ HEIGHTS.weights)
    assert HEIGHTS.responsibilities(x) == pytest.approx(parts / parts.sum(axis=1, keepdims=True))
    assert HEIGHTS.responsibilities([1e6]).tolist() == [[1, 0]]


def test_shapes_for_one_and_several_variables():
    assert (HEIGHTS.means.shape, HEIGHTS.sds.shape, HEIGHTS.covariances.shape) == ((2,), (2,), (2, 1, 1))
    plane = gmm.Mixture([1], [[1, 2]], covariances=[[[4, 1], [1, 9]]])
    assert plane.sds.tolist() == [[2, 3]]
    assert plane.pdf([[0, 0]]) == pytest.approx(multivariate_normal([1, 2], [[4, 1], [1, 9]]).pdf([0, 0]))
    assert repr(HEIGHTS) == "Mixture(weights=[0.4, 0.6], means=[180.0, 160.0], sds=[5.0, 3.0])"


@pytest.mark.parametrize("seed", range(30))
def test_cutoffs_are_every_change_of_the_likeliest_component(seed):
    rng = np.random.default_rng(seed)
    k = rng.integers(1, 5)
    mixture = gmm.Mixture(rng.uniform(0.1, 1, k), rng.normal(0, 3, k), rng.choice([0.5, 1, 2], k))
    x = np.linspace(-80, 80, 160_001)
    changes = x[np.flatnonzero(np.diff(mixture.log_joint(x).argmax(axis=1)))]
    assert mixture.cutoffs() == pytest.approx(changes, abs=0.002)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0.5, 0.5], [0, 1], [1, 0]), "sd of component 2 is 0"),
        (([0.5, -1], [0, 1], [1, 1]), "weight of component 2"),
        (([0.5, 0.5], [None, 1], [1, 1]), "mean of component 1 is empty"),
        (([1], [0, 1], [1, 1]), "one weight and one mean"),
        (([1], ["a"], [1]), "must be numbers"),
        (([1], [0]), "either sds or covariances"),
        (([1], [[0, 0]], None, [[[1, 2], [2, 1]]]), "positive definite"),
    ],
)
def test_bad_parameters_are_named(arguments, message):
    with pytest.raises(gmm.DataError, match=message):
        gmm.Mixture(*arguments)
