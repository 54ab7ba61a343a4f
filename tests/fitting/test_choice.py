import numpy as np
import pandas as pd
import pytest
from cases import PENGUIN_SIZES, mix
from sklearn.metrics import adjusted_rand_score

import gmm_core as gmm


@pytest.mark.parametrize(
    ("sample", "column"), [("faithful", "waiting"), ("iris", "petal_length"), ("galton", "height")]
)
def test_bic_finds_two_groups(sample, column):
    data = gmm.load_sample(sample)[column]
    choice = gmm.choose_k(data)
    assert choice.k == 2
    assert choice.best.mixture == gmm.fit(data, 2).mixture
    assert choice.table().loc[1, "bic"] == pytest.approx(5 * np.log(len(data)) - 2 * choice.best.log_likelihood)


def test_needless_groups_on_large_data_get_only_a_quick_look():
    truth = gmm.Mixture([0.25, 0.5, 0.25], [-3.5, 0, 4], [0.9, 1.2, 1])
    assert gmm.choose_k(gmm.generate(truth, 1_000_000, 7).values).rough == {4, 5, 6}


def test_one_normal_is_one_group():
    assert sum(gmm.choose_k(mix(seed, (300, 0, 1))).k == 1 for seed in range(100)) >= 95


def test_a_k_with_only_collapsed_fits_is_never_chosen():
    few = [1.03, 2.71, 4.4]
    assert gmm.choose_k(few).table()["remark"].tolist() == ["chosen", "only collapsed fits", "only collapsed fits"]
    with pytest.raises(gmm.DataError, match="collapses"):
        gmm.fit(few, 3)


def test_penguins_fall_into_their_species():
    penguins = gmm.load_sample("penguins").dropna()
    choice = gmm.choose_k(penguins[PENGUIN_SIZES])
    groups, species = (
        choice.best.responsibilities(penguins[PENGUIN_SIZES]).argmax(axis=1),
        penguins["species"].factorize()[0],
    )
    assert choice.k == 3
    assert choice.best.agreement(penguins, penguins["species"]).adjusted_rand_index == pytest.approx(
        adjusted_rand_score(species, groups)
    )
    assert adjusted_rand_score(species, groups) > 0.95


def test_two_groups_that_differ_off_their_longest_axis_are_counted():
    rng = np.random.default_rng(0)
    long_and_thin = rng.normal(size=(900, 3)) * [6, 1, 1] + np.outer(np.arange(900) % 2, [0, 4, 0])
    assert gmm.choose_k(np.r_[long_and_thin, rng.normal(40, 3, (500, 3))], 4).k == 3


@pytest.mark.parametrize(("rows", "variables", "covariance"), [(15, 8, "tied"), (24, 8, "tied"), (10, 4, "diag")])
def test_too_few_rows_do_not_make_groups_of_noise(rows, variables, covariance):
    for seed in range(4):
        choice = gmm.choose_k(np.random.default_rng(seed).normal(size=(rows, variables)), 3, covariance=covariance)
        assert choice.k == 1
    assert (choice.table()["bic"].idxmin() == 0) != ("too few rows" in choice.clarity)


def test_few_rows_in_clear_groups_are_still_groups():
    x = np.repeat([[0, 0], [20, 0], [0, 20]], 5, axis=0) + np.random.default_rng(0).normal(size=(15, 2))
    assert [gmm.choose_k(x, covariance=covariance).k for covariance in ("tied", "spherical")] == [3, 3]


@pytest.mark.parametrize("search", [gmm.choose_k, lambda table: gmm.fit(table, 2)])
@pytest.mark.parametrize("second", [np.ones(200), np.abs(mix(2, (200, 5, 1)))])
def test_a_column_that_is_constant_in_a_group_is_named(search, second):
    table = pd.DataFrame({"size": mix(1, (200, 0, 1), (200, 8, 1)), "flag": np.r_[np.zeros(200), second]})
    with pytest.raises(gmm.DataError, match="“flag” is 0 throughout a group"):
        search(table)


def test_a_label_is_seen_through_counts_and_in_any_order_of_rows():
    alternating = pd.DataFrame(
        {"size": mix(1, (2_400, 0, 1)) + 8 * (np.arange(2_400) % 2), "flag": np.arange(2_400) % 2}
    )
    for table, counts in ((alternating, None), (alternating[:16], np.full(16, 20))):
        with pytest.raises(gmm.DataError, match="“flag”"):
            gmm.choose_k(table, counts=counts)


@pytest.mark.parametrize("variables", [10, 20])
def test_a_quick_look_finds_groups_in_many_variables(variables):
    for seed in range(4, 8):
        stream = np.random.default_rng(seed)
        labels = stream.integers(3, size=2_000)
        x = stream.normal(size=(2_000, variables)) + (means := stream.normal(0, 1.5, (3, variables)))[labels]
        from_the_truth = gmm.run_em(x, gmm.Mixture(np.ones(3), means, np.ones(means.shape)))
        assert gmm.choose_k(x, 3).fits[3].log_likelihood == pytest.approx(from_the_truth.log_likelihoods[-1], abs=0.1)


def test_a_label_that_hides_nothing_is_fitted():
    table = pd.DataFrame({"size": mix(1, (200, 0, 1), (200, 8, 1)), "flag": np.arange(400) % 2})
    assert gmm.fit(table, 2).mixture.means[:, 0] == pytest.approx([0, 8], abs=0.2)
