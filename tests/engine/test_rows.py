"""Each kind of row, against a direct maximisation of its likelihood."""

import numpy as np
import pandas as pd
import pytest
from cases import TWO, assert_same, mix, real
from scipy.optimize import minimize
from scipy.special import expit, logit
from scipy.stats import multivariate_normal, norm

import gmm_core as gmm

SIEVED = (whole := mix(22, (3000, 0, 1), (1000, 4, 1)))[whole > -0.5]


def assert_is_the_maximum(found, log_likelihood):
    """`log_likelihood` takes the weights, means and sds of two components. The optimiser starts off the mark."""

    def unpacked(p):
        return np.array([expit(p[0]), expit(-p[0])]), p[1:3], np.exp(p[3:])

    start = np.r_[logit(found.mixture.weights[0]), found.mixture.means, np.log(found.mixture.sds)] + 0.1
    direct = minimize(lambda p: -log_likelihood(*unpacked(p)), start, method="BFGS", jac="3-point")
    assert_same(found.mixture, gmm.Mixture(*unpacked(direct.x)), 1e-4)
    assert found.log_likelihood == pytest.approx(-direct.fun, abs=1e-5)
    return direct


def with_gaps(seed, n=300, d=3, share=0.2):
    truth = gmm.Mixture([0.4, 0.6], [np.zeros(d), np.full(d, 3.0)], covariances=[0.5 + 0.5 * np.eye(d), np.eye(d)])
    x = gmm.generate(truth, n, seed).values.copy()
    x[np.random.default_rng(seed).random(x.shape) < share] = np.nan
    return x[~np.isnan(x).all(axis=1)]


def joints_with_gaps(x, weights, means, covariances):
    joints = np.empty((len(x), len(weights)))
    for known in np.unique(~np.isnan(x), axis=0):
        rows = (np.isnan(x) != known).all(axis=1)
        for k, weight in enumerate(weights):
            joints[rows, k] = weight * multivariate_normal(means[k, known], covariances[k][known][:, known]).pdf(
                x[rows][:, known]
            )
    return joints


@pytest.mark.parametrize("covariance", ["full", "tied", "diag"])
def test_missing_cells(covariance):
    x, lower = with_gaps(0), np.tril_indices(3)
    found = gmm.fit(x, 2, covariance=covariance)

    def loss(p):
        factors = np.zeros((2, 3, 3))
        factors[:, *lower] = p[7:].reshape(2, 6)
        factors = {"full": factors, "tied": factors[[0, 0]], "diag": factors * np.eye(3)}[covariance]
        joints = joints_with_gaps(x, expit([p[0], -p[0]]), p[1:7].reshape(2, 3), factors @ factors.mT)
        return -np.log(joints.sum(axis=1)).sum()

    mixture = found.mixture
    ours = np.r_[
        logit(mixture.weights[0]), mixture.means.ravel(), np.linalg.cholesky(mixture.covariances)[:, *lower].ravel()
    ]
    assert -loss(ours) == pytest.approx(found.log_likelihood)
    assert -minimize(loss, ours + 0.05, method="BFGS", tol=1e-3).fun == pytest.approx(found.log_likelihood, abs=1e-5)
    joints = joints_with_gaps(x, mixture.weights, mixture.means, mixture.covariances)
    assert found.responsibilities(x) == pytest.approx(joints / joints.sum(axis=1, keepdims=True))


def test_many_incomplete_rows_in_many_variables():
    x = with_gaps(1, 12_000, 7, 0.15)
    found = gmm.fit(x, 2)
    assert found.log_density(x).sum() == pytest.approx(found.log_likelihood)
    assert found.mixture.means == pytest.approx(np.outer([0, 3], np.ones(7)), abs=0.06)


def test_incomplete_rows_are_fitted_but_textbook_em_leaves_them_out():
    women = real("MASS/Pima.tr2", ["glu", "bp", "skin", "bmi"])
    choice, run = gmm.choose_k(women, 2), gmm.run_em(women, 2)
    assert (choice.best.data.n, (choice.best.predict(women) >= 0).sum()) == (300, 300)
    assert "100 incomplete rows" in choice.notes[0]
    assert run.table().equals(gmm.run_em(women.dropna(), 2).table())
    assert "Left out 100 incomplete rows" in run.notes[0]


def test_a_limit_among_several_variables_says_which_way_it_pulls():
    table = gmm.load_sample("faithful").astype(object)
    table.loc[table["waiting"] < 50, "waiting"] = "<50"
    note = gmm.fit(table, 2).notes[0]
    assert "21 cells below a limit" in note
    assert "lowest values, so their loss pulls its means up" in note


def test_columns_that_never_meet_are_named():
    table = pd.DataFrame({"a": np.r_[TWO[:250], [np.nan] * 250], "b": np.r_[[np.nan] * 250, TWO[250:]]})
    with pytest.raises(gmm.DataError, match="“a” and “b” hardly ever"):
        gmm.fit(table, 1)


@pytest.mark.parametrize(
    "values", [TWO, np.round(TWO), np.r_[TWO, 0, -999], np.array([*TWO, "<-1"], object), with_gaps(2)], ids=range(5)
)
def test_a_count_equals_repeating_the_row(values):
    counts = np.random.default_rng(0).integers(0, 4, len(values))
    counts[-2:] = 50
    counted, repeated = gmm.fit(values, 2, counts=counts), gmm.fit(np.repeat(values, counts, axis=0), 2)
    assert (counted.notes, counted.bic) == (repeated.notes, pytest.approx(repeated.bic))
    pd.testing.assert_frame_equal(counted.table(), repeated.table(), rtol=1e-4)


def test_sampling_weights():
    weights = np.random.default_rng(0).uniform(0.2, 5, len(TWO))
    found = gmm.fit(TWO, 2, weights=weights)
    assert_is_the_maximum(found, lambda w, m, s: weights / weights.mean() @ np.log(norm.pdf(TWO[:, None], m, s) @ w))
    for scale in (1e-200, 1e200):
        pd.testing.assert_frame_equal(gmm.fit(TWO, 2, weights=scale * weights).table(), found.table(), rtol=1e-4)
    assert "strata or clusters" in found.notes[0]


def test_equal_weights_are_no_weights():
    weighted, plain = gmm.fit(TWO, 2, weights=np.full(500, 7)), gmm.fit(TWO, 2)
    assert (weighted.bic, weighted.goodness_of_fit().statistic) == pytest.approx(
        (plain.bic, plain.goodness_of_fit().statistic)
    )
    assert weighted.standard_errors == pytest.approx(plain.standard_errors, rel=0.15)


def undersampled(seed):
    """Half of the population is in the upper group, of which a tenth as many are drawn."""
    stream = np.random.default_rng(seed)
    is_upper = stream.random(1_500) < 1 / 11
    return stream.normal(4 * is_upper, 1), np.where(is_upper, 10.0, 1.0)


def test_intervals_cover_when_one_group_is_undersampled():
    covered = []
    for seed in range(300):
        values, weights = undersampled(seed)
        table = gmm.fit(values, 2, weights=weights).table()
        truth = {"weight": 0.5, "mean": [0, 4], "sd": 1}
        covered.append(
            [(table[f"{name}_low"] < value) & (table[f"{name}_high"] > value) for name, value in truth.items()]
        )
    assert np.mean(covered, axis=0) == pytest.approx(np.full((3, 2), 0.945), abs=0.035)


def test_the_bootstrap_of_weighted_rows_agrees_with_the_sandwich():
    values, weights = undersampled(0)
    found = gmm.fit(values, 2, weights=weights)
    assert found.bootstrap(600).table().filter(like="_se").to_numpy() == pytest.approx(
        found.standard_errors.T, rel=0.15
    )


def test_a_heavy_row_is_neither_a_pile_nor_a_group():
    for seed in range(10):
        weights = np.r_[60, np.ones(499)]
        choice = gmm.choose_k(mix(seed, (500, 0, 1)), weights=weights)
        assert (choice.k, choice.best.data.decisions) == (1, ())


def test_truncation():
    found = gmm.choose_k(SIEVED, within=(-0.5, None)).best
    assert_same(found.mixture, gmm.Mixture([0.7584, 0.2416], [0, 4.055], [1.020, 0.971]), 1e-3)
    assert found.log_likelihood == pytest.approx(-5061.329, abs=1e-3)
    assert found.goodness_of_fit().p_value > 0.05
    assert np.abs(np.diff(found.quantile_pairs(), axis=1)[:-20]).max() < 0.2
    assert found.bootstrap(300).table().filter(like="_se").to_numpy() == pytest.approx(found.standard_errors.T, rel=0.2)
    assert "that could not be seen" in found.plot().to_dict()["title"]["text"]


@pytest.mark.parametrize("log", [False, True])
def test_truncation_at_both_ends(log):
    x = SIEVED[SIEVED < 5]
    values, within = (np.exp(x), np.exp([-0.5, 5])) if log else (x, (-0.5, 5))

    def log_likelihood(w, m, s):
        seen = (norm.cdf(5, m, s) - norm.cdf(-0.5, m, s)) @ w
        return np.log(norm.pdf(x[:, None], m, s) @ w / seen).sum() - (x.sum() if log else 0)

    assert_is_the_maximum(gmm.fit(values, 2, within=within, log=log), log_likelihood)


def test_a_truncated_histogram():
    counts, edges = np.histogram(SIEVED, np.arange(-0.5, 9))

    def log_likelihood(w, m, s):
        return counts @ np.log(np.diff(norm.cdf(edges[:, None], m, s) @ w) / (norm.sf(-0.5, m, s) @ w))

    assert_is_the_maximum(gmm.fit(gmm.Histogram(edges, counts), 2, within=(-0.5, None)), log_likelihood)


def test_a_limit_on_rounded_values_is_read_from_their_counts():
    x = mix(0, (20_000, 12, 2))
    for seen in (x[x > 10].round(), x.round()[x.round() >= 10], x.round()[x.round() > 10]):
        assert_same(gmm.choose_k(seen, within=(10, None)).best.mixture, gmm.Mixture([1], [12], [2]), 0.08)


def test_a_limit_on_a_recorded_value_keeps_its_whole_class():
    for seed in range(10):
        x = mix(seed, (400, 10, 1.5), (600, 16, 2)).round()
        assert gmm.prepare(x[x >= 9], within=(9, None)).within[0] == pytest.approx(8.5)
    titres = 2 ** mix(0, (3_000, 3, 1.5)).round()
    assert gmm.fit(titres[titres >= 8], 1, log=True, within=(8, None)).table()["median"][0] == pytest.approx(
        8, rel=0.15
    )


def test_a_pile_on_the_limit_is_a_mass_whose_interval_allows_for_what_was_not_seen():
    covered = []
    for seed in range(100):
        stream = np.random.default_rng(seed)
        x = np.where(stream.random(1_500) < 0.2, 0, stream.normal(1, 1, 1_500))
        mass = gmm.fit(x[x >= 0], 1, within=(0, None)).table().iloc[1]
        covered.append(mass["weight_low"] < 0.2 < mass["weight_high"])
    assert np.mean(covered) >= 0.9


def test_a_mean_that_is_stopped_at_its_bound_says_so():
    tail = 1 + np.random.default_rng(0).pareto(6, 500)
    assert any("was stopped at" in note for note in gmm.fit(tail, 1, within=(1, None)).notes)


def test_a_sharp_edge_suggests_truncation():
    assert any("end sharply at -0.499" in note for note in gmm.choose_k(SIEVED).notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"counts": np.full(500, 1.5)}, "whole numbers"),
        ({"counts": np.ones(3)}, "each of the 500 rows"),
        ({"weights": np.r_[np.ones(499), -1]}, "row 500 is -1"),
        ({"weights": np.r_[np.nan, np.ones(499)]}, "row 1 is empty"),
        ({"weights": np.zeros(500)}, "Every weight is 0"),
        ({"within": (0, None)}, "outside the limits"),
        ({"within": (50, -50)}, "must be below"),
        ({"within": 3}, "lower and an upper"),
    ],
)
def test_what_cannot_be_true_of_the_rows_is_named(options, message):
    with pytest.raises(gmm.DataError, match=message):
        gmm.fit(TWO, 2, **options)
