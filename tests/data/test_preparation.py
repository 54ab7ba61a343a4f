import numpy as np
import pytest
from cases import TWO, TWO_BEST, assert_same, mix
from scipy.optimize import minimize
from scipy.stats import norm

import gmm_core as gmm

HEIGHTS = mix(0, (200, 162, 5), (200, 179, 5)).round(1)


ROUNDED = np.round(mix(0, (500, 10, 1.2)))


CLASSES = gmm.Histogram(np.arange(8, 45, 4), [0, 70, 1380, 1524, 523, 1004, 459, 39, 1])


@pytest.mark.parametrize("n", [500, 50_000])
@pytest.mark.parametrize("unit", [1, 2.54, 1 / 3])
def test_coarse_rounding_is_one_group(n, unit):
    assert gmm.choose_k(np.round(mix(4, (n, 10, 1.2))) * unit).k == 1


def test_rounded_values_use_the_interval_likelihood():
    found = gmm.fit(np.round(mix(4, (500, 10, 1.2))), 1)
    assert (*found.mixture.means, *found.mixture.sds, found.log_likelihood) == pytest.approx(
        (10.002, 1.210, -818.401), abs=1e-3
    )


def test_plain_em_takes_values_as_given():
    assert gmm.run_em(np.r_[HEIGHTS, 1700], gmm.Mixture([1], [170], [9])).mixture.sds[0] > 70


def test_a_histogram_is_fitted_by_its_interval_likelihood():
    found = gmm.fit(CLASSES, 2)
    assert_same(found.mixture, gmm.Mixture([0.6053, 0.3947], [20.108, 30.066], [2.0592, 2.9063]), 1e-3)
    assert found.log_likelihood == pytest.approx(-7972.825, abs=1e-3)
    assert gmm.run_em(CLASSES, gmm.draw_start(CLASSES, 2), tol=1e-9).log_likelihoods[-1] == pytest.approx(
        -7972.825, abs=1e-3
    )
    assert gmm.study_starts(CLASSES, 2, 5).optima_table()["log_likelihood"][0] == pytest.approx(-7972.825, abs=1e-3)


def test_open_and_unequal_classes_agree_with_direct_optimisation():
    edges, counts = np.array([-np.inf, 0, 0.5, 2, 3, np.inf]), np.array([30, 14, 41, 10, 5])
    direct = minimize(lambda p: -counts @ np.log(np.diff(norm.cdf(edges, *p))), [1, 1], method="Nelder-Mead", tol=1e-10)
    found = gmm.fit(gmm.Histogram(edges, counts), 1)
    assert (*found.mixture.means, *found.mixture.sds, -found.log_likelihood) == pytest.approx(
        (*direct.x, direct.fun), abs=1e-5
    )


def test_values_beyond_a_limit_are_open_intervals():
    choice = gmm.choose_k(["<-0.5" if value < -0.5 else ">6" if value > 6 else value for value in TWO])
    assert choice.k == 2
    assert_same(choice.best.mixture, TWO_BEST, 0.15)
    assert f"{((TWO < -0.5) | (TWO > 6)).sum()} values beyond a limit" in choice.notes[0]


@pytest.mark.parametrize(
    "values", [np.r_[ROUNDED, 10.5], np.r_[ROUNDED, 10.3, 9.77], (ROUNDED * 2.54).round(), np.r_[ROUNDED, -999]]
)
def test_a_few_odd_values_do_not_hide_coarse_rounding(values):
    assert gmm.choose_k(values).k == 1


def test_doubling_titres_are_rounded_on_the_log_scale():
    choice = gmm.choose_k(10 * 2 ** np.round(mix(0, (400, 4, 1.5))), log=True)
    assert choice.k == 1
    assert choice.best.mixture.sds[0] / np.log(2) == pytest.approx(1.5, abs=0.06)
    assert "factors of 2" in choice.notes[0]


def test_a_histogram_of_heights_asks_for_its_total():
    edges = np.arange(0, 30.5, 0.5)
    curve = 15 * np.diff(gmm.Mixture([1, 1, 1], [6, 15, 24], [1.5, 1.5, 1.5]).cdf(edges))
    for heights in (curve, curve / 15, curve * 100 / 15):
        with pytest.raises(gmm.MissingTotal, match="give that total"):
            gmm.Histogram(edges, heights)
    assert gmm.choose_k(gmm.Histogram(edges, curve, total=500)).k == 3
    assert gmm.choose_k(gmm.Histogram(edges, curve * 100)).k == 3


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([0.3, 0.1 + 0.2] * 5, "rounding error"),
        (1e16 + mix(0, (100, 0, 1)), "rounding error"),
        ([1, 2, 10**400], "too large"),
        (np.zeros(4, [("a", float, 2)]), "several values"),
    ],
)
def test_numbers_that_cannot_be_computed_with_are_named(data, message):
    with pytest.raises(gmm.DataError, match=message):
        gmm.fit(data, 1)


def test_a_structured_array_is_a_table():
    table = gmm.load_sample("faithful")
    found = gmm.fit(table.to_records(index=False), 2)
    assert (found.data.names, found.mixture) == (tuple(table), gmm.fit(table, 2).mixture)
