"""What finishes an analysis: rules for a cut-off, shares by level, the test of one more component, and reuse."""

import numpy as np
import pandas as pd
import pytest
from cases import WAITING
from scipy import optimize, stats

import gmm_core as gmm

NEGATIVE, POSITIVE = stats.norm(0, 1), stats.norm(4.5, 1.3)


def drawn(chances, seed):
    stream = np.random.default_rng(seed)
    is_positive = stream.random(len(chances)) < chances
    return np.where(is_positive, POSITIVE.rvs(len(chances), stream), NEGATIVE.rvs(len(chances), stream))


def two_groups(x):
    return gmm.find_groups(x, count=2, max_k=2)


def test_each_rule_is_what_its_name_says_in_the_original_units():
    groups = gmm.find_groups(np.exp(drawn(np.full(900, 0.4), 1) / 2), count=2, log=True)
    assert groups.mixture.k == 2
    low, high = map(stats.lognorm, groups.mixture.sds, [0, 0], np.exp(groups.mixture.means), strict=True)
    table = groups.cutoff_rules(sds=2, quantile=0.975)
    assert table["rule"].tolist() == ["equal probability", "mean + 2 sd", "97.5% quantile"]
    assert table["cutoff"].tolist() == pytest.approx([groups.cutoffs()[-1], low.mean() + 2 * low.std(), low.ppf(0.975)])
    assert table["sensitivity"].tolist() == pytest.approx(high.sf(table["cutoff"]))
    assert table["specificity"].tolist() == pytest.approx(low.cdf(table["cutoff"]))


def test_the_rules_intervals_cover():
    equal = optimize.brentq(lambda x: 0.6 * NEGATIVE.pdf(x) - 0.4 * POSITIVE.pdf(x), 0, 4)
    truth = np.array([equal, 3, NEGATIVE.ppf(0.99)])
    tables = [two_groups(drawn(np.full(600, 0.4), seed)).cutoff_rules() for seed in range(400)]
    coverage = np.mean([(table["low"] <= truth) & (truth <= table["high"]) for table in tables], axis=0)
    assert ((coverage >= 0.92) & (coverage <= 0.97)).all(), coverage


def test_the_levels_intervals_cover_and_few_levels_are_called_moved():
    chances, levels = np.array([0.3, 0.6, 0.4]), np.repeat([0, 1, 2], [20, 50, 430])
    tables = [two_groups(drawn(chances[levels], seed)).shares(levels).query("group == 2") for seed in range(200)]
    given = [table for table in tables if table["share"].notna().all()]
    coverage = np.mean([(table["low"] <= chances) & (chances <= table["high"]) for table in given], axis=0)
    assert len(given) >= 190
    assert coverage.min() >= 0.92
    assert coverage[1:].max() <= 0.97


def test_a_level_whose_groups_have_moved_gets_no_share():
    sites = np.repeat(list("abcd"), 200)
    table = two_groups(drawn(np.full(800, 0.4), 0) + 1.2 * (sites == "d")).shares(sites)
    moved = table[table["level"] == "d"]
    assert moved["share"].isna().tolist() == [True, True]
    assert table.query("group == 2")["share"][:3].tolist() == pytest.approx([0.4] * 3, abs=0.07)
    assert "lie elsewhere" in moved["note"].iloc[0]
    assert "no share" in gmm.plot_shares(table).to_json()


def test_shares_of_truncated_data_are_of_the_whole_population():
    x = drawn(np.full(3_000, 0.4), 0)
    groups = gmm.find_groups(x[x > 0], count=2, max_k=2, log=False, within=(0, None))
    table = groups.shares(np.zeros((x > 0).sum()))
    assert table["share"].tolist() == pytest.approx(groups.table()["share"].tolist(), abs=1e-3)


def test_a_sensitivity_near_one_has_a_narrow_interval():
    x = np.exp(np.random.default_rng(0).normal(np.repeat([1, 4], 300), 0.35))
    assert gmm.find_groups(x, count=2).cutoff_rules()["sensitivity_low"].min() > 0.97


def test_levels_are_matched_to_rows_by_index():
    x = pd.Series(drawn(np.repeat([0.1, 0.8], 300), 0))
    groups, sites = two_groups(x), pd.Series(np.repeat(["a", "b"], 300))
    assert groups.shares(sites[::-1]).query("group == 2")["share"].tolist() == pytest.approx([0.1, 0.8], abs=0.05)


def test_old_faithful_has_a_second_component_and_no_third():
    second, third = (gmm.likelihood_ratio_test(WAITING, k, 199) for k in (1, 2))
    gain = gmm.fit(WAITING, 2).log_likelihood - gmm.fit(WAITING, 1).log_likelihood
    assert second.statistic == pytest.approx(2 * gain, abs=0.3)
    assert (second.p_value, "Skew" in second.sentence) == (1 / 200, True)
    assert third.p_value > 0.2


def test_a_true_count_is_rejected_as_often_as_the_level_says():
    samples = np.random.default_rng(0).normal(size=(500, 150))
    rejections = [gmm.likelihood_ratio_test(x, 1, 19, seed).p_value <= 0.05 for seed, x in enumerate(samples)]
    assert 0.03 <= np.mean(rejections) <= 0.07


def test_the_test_refuses_sampling_weights_and_too_few_resamples():
    with pytest.raises(gmm.DataError, match="19"):
        gmm.likelihood_ratio_test(WAITING, 1, 9)
    with pytest.raises(gmm.DataError, match="sampling weights"):
        gmm.likelihood_ratio_test(WAITING, 1, weights=np.linspace(1, 2, len(WAITING)))


def test_the_bootstrap_of_several_variables_has_the_errors_of_separate_groups():
    found = gmm.fit(gmm.load_sample("faithful")[["eruptions", "waiting"]], 2)
    expected = found.mixture.sds[:, 1] / np.sqrt(272 * found.mixture.weights)
    assert found.bootstrap().table()["mean_waiting_se"].tolist() == pytest.approx(expected, rel=0.12)


@pytest.mark.parametrize(
    "x", [np.exp(drawn(np.full(500, 0.6), 0)), np.r_[WAITING, [0] * 40, -999]], ids=["log scale", "a mass and a slip"]
)
def test_a_saved_result_answers_as_the_result_did(x, tmp_path):
    groups = gmm.find_groups(x)
    groups.save(tmp_path / "groups.json")
    np.testing.assert_allclose(gmm.read_parameters(tmp_path / "groups.json").probabilities(x), groups.probabilities(x))


def test_a_renamed_column_is_not_matched_by_position():
    sizes = gmm.load_sample("penguins")[["flipper_length_mm", "body_mass_g"]]
    with pytest.raises(gmm.DataError, match="body_mass_g"):
        gmm.fit(sizes, 2).predict(sizes.rename(columns={"body_mass_g": "mass"}).iloc[:, ::-1])


def test_the_paragraph_says_what_was_done():
    paragraph = gmm.find_groups(np.r_[WAITING, -999]).methods()
    for part in ("272 observations", "999", "BIC chose 2", "36% (95% CI", f"gmm_core {gmm.basics.VERSION}"):
        assert part in paragraph
    assert "counts in classes" in gmm.fit(gmm.Histogram(*np.histogram(WAITING, 12)[::-1]), 1).methods()
    assert " If " not in gmm.find_groups(np.r_[WAITING, [0] * 40]).methods()
    assert "set to 2" in gmm.find_groups(WAITING, count=2).methods()
