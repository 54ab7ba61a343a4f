import numpy as np
import pytest
from cases import SKEWED, TWO, mix
from scipy.stats import norm

import gmm_core as gmm


def test_both_cutoffs_are_given_with_their_errors():
    found = gmm.fit(mix(14, (700, 2, 0.3), (300, 4, 1.5)), 2)
    assert found.mixture.cutoffs() == pytest.approx([1.155, 2.684], abs=1e-3)
    between = np.diff(norm.cdf(found.cutoffs()[:, None], found.mixture.means, found.mixture.sds), axis=0)[0]
    assert found.misassigned() == pytest.approx([1 - between[0], between[1]])
    assert found.cutoff_table()[["below", "above"]].to_numpy().tolist() == [[2, 1], [1, 2]]


def test_skew_is_pointed_out_only_where_bic_prefers_it():
    advice = gmm.choose_k(SKEWED).skew_advice()
    assert advice.matters
    assert "two log-normal components" in advice.note
    assert gmm.choose_k(mix(0, (2000, 10, 2))).skew_advice().note == ""


@pytest.mark.parametrize(
    "data",
    [
        TWO,
        TWO.round(),
        gmm.Histogram(np.arange(-4, 11), np.histogram(TWO, np.arange(-4, 11))[0]),
        ["<0" if v < 0 else v for v in TWO],
    ],
)
def test_goodness_of_fit_tells_a_good_fit_from_a_bad(data):
    good, bad = gmm.fit(data, 2), gmm.fit(data, 1)
    counts = good.goodness_of_fit().counts
    assert counts["observed"].sum() == pytest.approx(counts["expected"].sum()) == good.data.n
    assert "agree" in good.goodness_of_fit().sentence
    assert "differ" in bad.goodness_of_fit().sentence
    pairs = good.quantile_pairs()
    assert (pairs["fitted"] - pairs["observed"]).abs().median() < 0.1


@pytest.mark.parametrize("decimals", [1, 6])
def test_a_log_fit_is_checked_on_the_log_scale(decimals):
    values = np.exp(mix(0, (250, 0, 0.3), (250, 2, 0.3), (300, 6, 0.7))).round(decimals)
    assert gmm.fit(values, 2, log=True).goodness_of_fit().p_value < 1e-6
    assert gmm.fit(values, 3, log=True).goodness_of_fit().p_value > 0.05
