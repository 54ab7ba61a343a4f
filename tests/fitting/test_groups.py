import pickle

import numpy as np
import pytest
from cases import CRABS, PENGUIN_SIZES, SKEWED, TWO, WAITING, mix, real

import gmm_core as gmm

EXPONENTIAL = np.random.default_rng(0).exponential(size=2_000)
ERUPTIONS = gmm.load_sample("faithful")["eruptions"]


@pytest.mark.parametrize(
    ("values", "sentence"),
    [
        (EXPONENTIAL, "One group, skewed to the right, with median 0.70"),
        (np.random.default_rng(0).standard_t(3, 2_000) + 10, "One group, with heavy tails and median 9.99"),
        (mix(0, (100, 50, 5)), "One group, with median 50.4"),
        (mix(0, (100, 50, 5)) * 1e6, "One group, with median 50,400,000"),
        (WAITING, "Two groups: 36% near 54.6 and 64% near 80.1"),
        (ERUPTIONS, "Two groups: 36% near 1.95 (skewed to the right) and 64% near 4.29"),
        (np.r_[np.zeros(2_000), EXPONENTIAL], "50% exactly 0, and one group: 50% near 0.70 (skewed to the right)"),
    ],
)
def test_the_sentence_speaks_of_groups_and_their_shape(values, sentence):
    assert gmm.find_groups(values).sentence.startswith(sentence)


def test_with_several_variables_it_says_what_sets_them_apart():
    penguins = gmm.load_sample("penguins")
    found = gmm.find_groups(penguins[PENGUIN_SIZES])
    assert found.sentence.startswith("Three groups: 45%, 19% and 36% of the rows, set apart most by “bill_length_mm”")
    table = found.table()
    assert table["share_se"].tolist() == pytest.approx(np.sqrt(table["share"] * (1 - table["share"]) / 342), rel=0.35)
    assert found.predict(penguins).min() == -1
    assert list(found.memberships(penguins))[:2] == ["group", "probability_1"]


def test_components_are_never_called_groups():
    choice = gmm.choose_k(EXPONENTIAL)
    assert choice.best.sentence.startswith("Six components that form one group:")
    assert "six components" in choice.clarity
    assert "They form one group." in choice.clarity
    assert any("prefers the log scale" in note for note in choice.notes)
    notes = " ".join(gmm.fit(EXPONENTIAL, 2).notes)
    assert "p < 0.001" in notes
    assert "prefers the log scale" in notes


def test_the_log_scale_is_chosen_only_when_it_clearly_wins():
    assert [gmm.find_groups(values).fit.log for values in (SKEWED, WAITING)] == [True, False]
    assert [gmm.find_groups(SKEWED, log=False).fit.log, gmm.find_groups(WAITING, log=True).fit.log] == [False, True]


def test_a_reading_that_is_about_as_good_is_offered():
    found = gmm.find_groups(CRABS)
    assert {found.count, found.other_count} == {1, 2}
    assert "can hardly tell one group that is not normal from two" in found.notes[0]
    assert [gmm.find_groups(values).other_count for values in (WAITING, ERUPTIONS, EXPONENTIAL)] == [None] * 3


def test_probabilities_and_cutoffs_are_of_groups():
    found = gmm.find_groups(np.r_[ERUPTIONS, np.zeros(30)])
    (cutoff,), table = found.cutoffs(), found.cutoff_table()
    assert found.probabilities(cutoff)[0] == pytest.approx([0.5, 0.5, 0])
    assert found.predict([1.9, 2.5, 4, 0, None]).tolist() == [0, 0, 1, 2, -1]
    assert table["low"][0] < cutoff < table["high"][0]
    assert found.table()["share"].sum() == pytest.approx(1)


def test_normal_groups_have_their_components_errors_and_cutoffs():
    found, plain = gmm.find_groups(TWO), gmm.fit(TWO, 2)
    assert pytest.approx(plain.standard_errors[:2], rel=1e-3) == found.table()[["share_se", "median_se"]].to_numpy().T
    assert found.cutoffs() == pytest.approx(plain.cutoffs()[-1:])


def test_intervals_cover_for_a_group_of_several_components():
    covered = []
    for seed in range(60):
        stream = np.random.default_rng(seed)
        values = np.where(stream.random(800) < 0.6, stream.gamma(2, size=800) - 1, stream.normal(10, 1.5, 800))
        row = gmm.find_groups(values, 2, max_k=4).table().iloc[0]
        covered.append([row["share_low"] < 0.6 < row["share_high"], row["median_low"] < 0.678 < row["median_high"]])
    assert np.mean(covered, axis=0).min() >= 0.85


def test_the_parameter_file_holds_groups_and_masses(tmp_path):
    found = gmm.find_groups(np.r_[ERUPTIONS, np.zeros(30)])
    found.save(tmp_path / "groups.json")
    saved = gmm.read_parameters(tmp_path / "groups.json")
    assert (saved.mixture, saved.members, saved.masses) == (found.mixture, ((0, 1), (2,)), found.masses)


def test_a_given_count_that_the_data_deny_is_questioned():
    found = gmm.find_groups(mix(0, (500, 0, 1), (500, 20, 1)), 1)
    assert found.sentence.startswith("One group, with several peaks")
    assert "By themselves the data show two groups" in found.notes[0]
    assert -4 < found.table()["median_low"][0] < found.table()["median_high"][0] < 24


def test_a_median_beyond_a_limit_is_not_stated():
    found = gmm.find_groups(["<1" if x < 1 else x for x in mix(0, (500, -3, 1), (500, 8, 1))], log=False)
    assert found.sentence.startswith("Two groups: 50% below 1")
    assert any("extrapolated" in note for note in found.notes)


def test_a_floor_at_zero_is_not_made_a_group_by_the_log_scale():
    assert not gmm.find_groups(real("DAAG/nswpsid1", "re75")).fit.log


def test_a_result_can_be_pickled():
    found = gmm.find_groups(ERUPTIONS)
    assert found.notes == ()
    assert pickle.loads(pickle.dumps(found)).sentence == found.sentence


def test_values_of_many_sizes_are_drawn_on_a_log_axis():
    found = gmm.find_groups(np.exp(mix(0, (300, -3, 0.6), (300, 8, 2))))
    for chart in (found.plot(), found.fit.plot(), found.fit.plot_quantiles(), found.fit.goodness_of_fit().plot()):
        assert chart.to_dict()["layer"][0]["encoding"]["x"]["scale"]["type"] == "log"
    assert f"'label': '{found.cutoffs()[0]:.3f}'" in str(found.plot().to_dict())
    assert len(found.fit.goodness_of_fit().counts) > 12


def test_a_component_has_one_colour_in_a_run_and_in_the_fit():
    def colour_of_the_higher(result):
        return gmm.charts.colour_of(result.colour_order[result.mixture.means.argmax()])

    run = gmm.run_em(TWO, gmm.Mixture([1, 1], [5, 0], [1, 1]))
    assert colour_of_the_higher(run) == colour_of_the_higher(run.until(0)) == colour_of_the_higher(gmm.fit(TWO, 2))
    assert run.player()["vconcat"][0]["layer"][2]["encoding"]["color"]["scale"]["range"][0] == colour_of_the_higher(run)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"count": 0}, "whole number"), ({"count": 3, "max_k": 2}, "max_k"), ({"log": True}, "no logarithm")],
)
def test_an_impossible_request_is_named(options, message):
    with pytest.raises(gmm.DataError, match=message):
        gmm.find_groups(TWO, **options)
