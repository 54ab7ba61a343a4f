import numpy as np
import pandas as pd
import pytest
from cases import TWO, WAITING, mix
from scipy.stats import norm

import gmm_core as gmm


def test_a_rounded_value_has_the_probabilities_of_its_interval():
    values = mix(0, (300, 3, 1), (200, 7, 1)).round()
    found = gmm.fit(values, 2)
    mixture = found.mixture
    joint = mixture.weights * np.diff(norm.cdf([[3.5], [4.5]], mixture.means, mixture.sds), axis=0)[0]
    assert found.responsibilities(4)[0] == pytest.approx(joint / joint.sum())
    assert found.memberships(values)["probability_2"].tolist() == found.responsibilities(values)[:, 1].tolist()
    # At a maximum the weights are the mean responsibilities, which holds only for those that the E step used.
    assert found.responsibilities(values).mean(axis=0) == pytest.approx(mixture.weights, abs=1e-6)


def test_a_value_between_the_steps_agrees_with_the_cutoff():
    found = gmm.fit(mix(0, (300, 3, 1), (200, 7, 1)).round(), 2)
    assert found.responsibilities(found.cutoffs()[0])[0] == pytest.approx([0.5, 0.5])


def test_one_row_is_matched_by_name():
    both = gmm.load_sample("faithful")
    found = gmm.fit(both, 2)
    assert found.responsibilities(both.iloc[0][::-1]).tolist() == found.responsibilities(both[:1]).tolist()


def test_rows_that_were_not_fitted_have_no_component():
    rows = pd.Series([*TWO, 999, None, "<-1"], index=range(1000, 1503))
    found = gmm.fit(rows, 2)
    assert found.predict(rows)[-3:].tolist() == [-1, -1, 0]
    table = found.memberships(rows)
    assert table.index.equals(rows.index)
    assert table["component"].isna().tolist()[-3:] == [True, True, False]
    assert found.responsibilities([]).shape == (0, 2)


def test_memberships_keep_the_rows_own_columns():
    rows = pd.DataFrame({"waiting": WAITING, "component": "mine"})
    table = gmm.fit(WAITING, 2).memberships(rows, beside=rows)
    assert list(table) == ["waiting", "component", "fitted_component", "fitted_probability_1", "fitted_probability_2"]


def test_a_run_gives_the_probabilities_of_any_iteration():
    run = gmm.run_em(TWO, 2)
    assert run.start == gmm.draw_start(TWO, 2)
    assert run.until(2).responsibilities(TWO).mean(axis=0) == pytest.approx(run.at(3).weights)
    assert run.until(2).table().equals(run.table()[:3])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda one, two: one.agreement(WAITING, [1, 2]), "one label for each"),
        (lambda one, two: one.memberships(WAITING, beside=pd.DataFrame({"a": [1]})), "same rows"),
        (lambda one, two: one.agreement(WAITING, WAITING[::-1]), "same order"),
        (lambda one, two: one.agreement(WAITING, [None] * 272), "No row"),
        (lambda one, two: one.agreement(gmm.Histogram([40, 70, 99], [5, 5]), [1, 2]), "histogram"),
        (lambda one, two: one.plot(bootstrap=100), "must be a Bootstrap"),
        (lambda one, two: gmm.run_em(WAITING[1:], 2).shortfall(one), "different data"),
        (lambda one, two: one.beside_truth(two.mixture), "2 variables"),
        (lambda one, two: two.goodness_of_fit(), "one variable"),
        (lambda one, two: two.quantile_pairs(), "one variable"),
        (lambda one, two: two.cutoff_table(), "one variable"),
        (lambda one, two: two.plot(axes=("waiting", "depth")), "two of “waiting” and “eruptions”"),
        (lambda one, two: one.plot(bins=0), "bins"),
        (lambda one, two: gmm.run_em(WAITING, 2.5), "whole number"),
    ],
)
def test_a_question_that_does_not_suit_the_result_is_named(call, message):
    with pytest.raises(gmm.DataError, match=message):
        call(gmm.fit(WAITING, 2), gmm.fit(gmm.load_sample("faithful"), 2))
