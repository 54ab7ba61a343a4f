import numpy as np
import pytest
from cases import PENGUIN_SIZES, TWO, TWO_BEST, TWO_LOG_LIKELIHOOD, assert_same, mix

import gmm_core as gmm


@pytest.mark.parametrize(
    ("sample", "columns", "k", "log_likelihood"),
    [
        ("faithful", ["waiting"], 2, -1034.0017),
        ("faithful", ["eruptions"], 2, -276.36),
        ("faithful", ["eruptions"], 3, -263.9187),
        ("faithful", ["eruptions"], 4, -257.4585),
        ("faithful", ["eruptions", "waiting"], 2, -1130.264),
        ("faithful", ["eruptions", "waiting"], 3, -1114.4399),
        ("galton", ["height"], 2, -2499.1494),
        ("iris", ["petal_length"], 2, -200.5788),
        ("iris", ["petal_length", "petal_width", "sepal_length", "sepal_width"], 3, -180.1855),
        ("penguins", ["flipper_length_mm"], 2, -1343.1618),
        ("penguins", PENGUIN_SIZES, 3, -5150.6881),
    ],
)
def test_real_samples_reach_their_best_fit_from_any_seed(sample, columns, k, log_likelihood):
    data = gmm.load_sample(sample)[columns]
    assert [gmm.fit(data, k, seed).log_likelihood for seed in range(4)] == pytest.approx([log_likelihood] * 4, abs=0.01)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-3, 0), (1e-4, 0), (1, 1.7e9), (1e60, 0)])
def test_units_do_not_change_the_answer(scale, shift):
    found = gmm.fit(TWO * scale + shift, 2)
    back = gmm.Mixture(found.mixture.weights, (found.mixture.means - shift) / scale, found.mixture.sds / scale)
    assert_same(back, TWO_BEST, 2e-5)
    assert found.log_likelihood + 500 * np.log(scale) == pytest.approx(TWO_LOG_LIKELIHOOD, abs=1e-3)
    assert found.standard_errors[1] / scale == pytest.approx(gmm.fit(TWO, 2).standard_errors[1], rel=1e-3)


def test_columns_of_very_different_scale():
    x = gmm.load_sample("faithful").to_numpy()
    assert gmm.fit(x * [1e3, 1e-3], 2).log_likelihood == pytest.approx(-1130.264, abs=1e-3)


def test_heavy_overlap_is_followed_to_the_top():
    found = gmm.fit(mix(1, (1600, 0, 1), (400, 2.5, 1)), 2)
    assert found.log_likelihood == pytest.approx(-3496.144, abs=1e-3)
    assert (found.mixture.weights[1], found.mixture.means[1]) == pytest.approx((0.2086, 2.497), abs=5e-4)


def test_two_small_groups_are_not_merged():
    found = gmm.fit(mix(9, (900, 0, 2), (50, 9, 0.5), (50, 13, 0.5)), 3)
    assert found.mixture.means == pytest.approx([0.027, 8.936, 13.007], abs=1e-3)


def fits_of(truth, n, samples):
    return [gmm.fit(gmm.generate(truth, n, seed).values, 2).mixture for seed in range(samples)]


def test_chance_spikes_are_refused():
    assert np.mean([m.sds.min() < 0.25 for m in fits_of(gmm.Mixture([0.3, 0.7], [0, 2], [1, 1]), 100, 100)]) <= 0.15


def test_real_narrow_groups_are_found():
    fits = fits_of(gmm.Mixture([0.9, 0.1], [0, 0.5], [1, 0.05]), 200, 100)
    assert np.mean([m.sds.min() < 0.15 and abs(m.means[m.sds.argmin()] - 0.5) < 0.1 for m in fits]) >= 0.8


def assert_found(truth, n, seed):
    """The fit is as high as EM gets when it is told the truth."""
    x = gmm.generate(truth, n, seed).values
    assert gmm.fit(x, truth.k).log_likelihood > gmm.run_em(x, truth, 30).log_likelihoods[-1] - 0.01


@pytest.mark.parametrize(
    ("n", "share", "sd"),
    [(500, 0.04, 1e-3), (2_000, 0.03, 0.02), (2_000, 0.01, 1e-5), (20_000, 0.01, 0.01), (200_000, 0.001, 1e-3)],
)
@pytest.mark.parametrize("seed", range(4))
def test_a_small_narrow_group_is_found_inside_a_wide_one(n, share, sd, seed):
    assert_found(gmm.Mixture([1 - share, share], [0, 0.7 * seed - 1.2], [1, sd]), n, seed)


@pytest.mark.parametrize("seed", range(3))
def test_a_small_narrow_group_is_found_among_several_variables(seed):
    assert_found(gmm.Mixture([0.994, 0.006], [[0, 0], [0.5, -0.6]], [[1, 1], [0.04, 0.04]]), 30_000, seed)


def test_two_small_narrow_groups_are_counted():
    x = mix(1, (5_000, 0, 1), (40, -0.4, 0.002), (60, 1.1, 0.005))
    assert gmm.choose_k(x).best.mixture.means == pytest.approx([-0.4, 0, 1.1], abs=0.03)


def test_with_equal_variances_one_far_value_can_be_a_component():
    x = np.random.default_rng(32).standard_t(1, 1_000)
    assert gmm.fit(x, 2, covariance="tied").log_likelihood == pytest.approx(-3954.7, abs=0.1)


def test_a_held_sd_may_be_finer_than_the_summary():
    found = gmm.fit(mix(1, (3_000, 0, 1), (60, 0.5, 1e-4)), 2, fixed={"sds": [None, 1e-4]})
    assert found.mixture.means[1] == pytest.approx(0.5, abs=1e-4)


def test_groups_in_many_variables_are_counted():
    truth = gmm.Mixture([1, 1, 1], 3 * np.eye(3, 8), np.ones((3, 8)))
    assert gmm.choose_k(gmm.generate(truth, 12_000).values, 4).k == 3


@pytest.mark.parametrize("n", [200, 200_000])
def test_three_distant_points_are_a_group(n):
    found = gmm.fit(np.r_[mix(0, (n, 0, 1)), 40.0, 40.4, 41.0], 2)
    assert found.mixture.weights[1] * (n + 3) == pytest.approx(3)
    assert "rests on about 3 points" in found.notes[0]


def test_a_small_distant_group_survives_the_subsample():
    rng = np.random.default_rng(0)
    found = gmm.fit(np.r_[rng.normal(size=(60_000, 2)), rng.normal(30, 1, (12, 2))], 2)
    assert found.mixture.weights[1] * 60_012 == pytest.approx(12)


@pytest.mark.parametrize(("n", "d", "gap"), [(300_000, 1, 4), (100_000, 1, 1.5), (40_000, 3, 1.5)])
def test_large_fits_are_maxima_on_the_real_values(n, d, gap):
    x = gmm.generate(gmm.Mixture([0.3, 0.7], np.outer([0, gap], np.ones(d)), np.ones((2, d))), n).values
    found = gmm.fit(x, 2)
    heights = gmm.run_em(x, found.mixture, 30, tol=0).log_likelihoods
    assert heights == pytest.approx(found.log_likelihood, abs=1e-4)


def test_rows_that_rounding_puts_on_one_line_are_not_a_group():
    both = gmm.load_sample("faithful")[["eruptions", "waiting"]]
    on_a_line = gmm.Mixture(
        [0.35, 0.62, 0.03],
        [[2, 54], [4.3, 80], [4.896, 83.75]],
        covariances=[np.diag([0.07, 34]), np.diag([0.16, 35]), [[0.0105, 0.6299], [0.6299, 37.79]]],
    )
    run = gmm.run_em(both, on_a_line)
    assert run.log_likelihoods[-1] > -1101
    assert "chance spike" in run.shortfall(gmm.fit(both, 3))
