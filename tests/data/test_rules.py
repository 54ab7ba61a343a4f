import numpy as np
import pandas as pd
import pytest
from cases import TWO, WAITING, assert_same, mix, real

import gmm_core as gmm

HEIGHTS = mix(0, (200, 162, 5), (200, 179, 5)).round(1)
APART = mix(5, (200, 3, 1), (200, 7, 1))
WITH_ZEROS = np.r_[np.zeros(60), APART]
CLIPPED = np.minimum(np.rint(mix(21, (500, 300, 40), (400, 700, 60), (300, 1000, 50))), 1023)
FAR_APART = mix(23, (500, 0, 0.05), (500, 100, 10)).round(3)
TITRES = [0.016, 0.03, 0.06, 0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 32], [2, 14, 60, 110, 70, 15, 2, 3, 18, 35, 16, 4]


def rules(values, **options):
    return [decision.rule for decision in gmm.prepare(values, **options).decisions if not decision.is_undone]


@pytest.mark.parametrize("values", [WAITING, TWO, np.exp(TWO / 2), np.r_[TWO, 80, 81, 83], FAR_APART])
def test_ordinary_data_are_left_alone(values):
    data = gmm.prepare(values)
    assert (data.n, data.notes, data.decisions) == (len(values), (), ())


@pytest.mark.parametrize("codes", [[-999], [9999], [97, 98, 99], [-9.99, 999]])
def test_codes_are_missing_and_named(codes):
    found = gmm.fit(np.r_[np.repeat(codes, 60), APART], 2)
    assert found.mixture.means == pytest.approx([2.908, 6.950], abs=1e-3)
    assert [f"{code} (60 times)" in note for code, note in zip(codes, found.notes, strict=True)] == [True] * len(codes)
    assert not found.masses


def test_the_only_negative_value_is_a_code_however_near():
    assert rules(np.r_[[-999] * 5, 30_000 * np.exp(TWO / 8)]) == ["code"]


@pytest.mark.parametrize("slips", [[1.75], [1650, 1700], [1.75, 1700], [-999] * 4])
@pytest.mark.parametrize("log", [False, True])
def test_slips_are_missing_and_named(slips, log):
    found = gmm.fit(np.r_[HEIGHTS, slips], 2, log=log)
    assert_same(found.mixture, gmm.fit(HEIGHTS, 2, log=log).mixture, 1e-9)
    assert all(f"{slip:g} (" in " ".join(found.notes) for slip in slips)


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ([*[999] * 20, 1700], ["code", "slip"]),
        ([*[0] * 60, 1.75], ["slip", "mass"]),
        ([*[9999] * 20, *[9996] * 5], ["code", "code"]),
    ],
)
def test_codes_slips_and_masses_do_not_hide_each_other(others, expected):
    assert rules(np.r_[HEIGHTS, others]) == expected


def test_a_weight_typed_as_a_height_is_a_slip():
    assert [decision.value for decision in gmm.prepare(real("carData/Davis", "height")).decisions] == [57]


def test_a_long_tail_holds_no_slips():
    assert rules(real("MASS/mammals", "body")) == rules(np.r_[np.exp(mix(0, (200, 0, 1))), 45]) == []


def test_values_near_a_limit_are_not_slips():
    assert rules([*mix(0, (100, 5, 0.5)), 20.0, 21.0, *[">22"] * 40]) == []


def test_a_code_in_one_of_several_columns_is_a_missing_cell():
    clean = gmm.load_sample("faithful").astype(float)
    spoilt = clean.copy()
    spoilt.loc[5, "waiting"] = -999
    found = gmm.fit(spoilt, 2)
    assert_same(found.mixture, gmm.fit(clean, 2).mixture, 0.05)
    assert found.data.n == 272
    assert "-999 (1 time) in “waiting”" in found.notes[0]
    assert found.responsibilities(spoilt)[5] == pytest.approx(
        found.mixture.marginal([1]).responsibilities(clean.iloc[5, 1])[0]
    )


def test_a_point_mass_is_part_of_the_answer():
    found = gmm.fit(WITH_ZEROS, 2)
    assert found.sentence == "13% exactly 0, and two groups: 43% near 2.91 and 44% near 6.95"
    table = found.table()
    assert table["weight"].sum() == pytest.approx(1)
    assert table.loc[2, ["weight", "mean", "sd", "weight_se"]].tolist() == pytest.approx(
        [60 / 460, 0, 0, 0.0157], abs=1e-4
    )
    assert found.bootstrap(400).table()["weight_se"].tolist() == pytest.approx(
        table["weight_se"][:2].tolist(), rel=0.15
    )
    assert found.predict([0, 3, 7]).tolist() == [2, 0, 1]
    assert found.responsibilities(WITH_ZEROS).mean(axis=0) == pytest.approx(table["weight"], abs=1e-6)
    assert "13% exactly 0" in str(found.plot().to_dict())


@pytest.mark.parametrize(
    ("name", "column", "opening"),
    [("AER/NMES1988", "ovisits", "77% exactly 0, and "), ("wooldridge/wage2", "hours", "53% exactly 40, and ")],
)
def test_real_point_masses(name, column, opening):
    found = gmm.choose_k(real(name, column)).best
    assert found.sentence.startswith(opening)
    assert found.table()["weight"].sum() == pytest.approx(1)


def test_a_point_mass_on_a_grid_leaves_no_hole():
    choice = gmm.choose_k(np.r_[mix(0, (5_000, 50, 8)).round(), [55] * 600])
    assert choice.k == 1
    assert choice.best.masses[0].share == pytest.approx(600 / 5_600, abs=0.005)
    assert choice.best.responsibilities(55)[0] == pytest.approx([0.25, 0.75], abs=0.03)


def test_differences_in_single_precision_keep_their_grid():
    before, after = (mix(seed, (200, 6, 1)).round(1).astype(np.float32) for seed in (0, 1))
    assert gmm.prepare(after - before).recording.step == pytest.approx(0.1, rel=1e-4)


def test_a_pile_split_by_floating_point_error_is_one_pile():
    assert gmm.prepare(np.r_[APART, [0.3] * 30, [0.1 + 0.2] * 30]).masses[0].share == pytest.approx(60 / 460)


@pytest.mark.parametrize("amounts", [np.exp(mix(0, (800, 0, 1))), np.random.default_rng(0).exponential(size=800)])
def test_none_at_all_is_not_a_floor(amounts):
    assert rules(np.r_[np.zeros(200), amounts]) == ["mass"]


def test_the_peak_of_a_narrow_group_is_not_a_pile():
    found = gmm.fit(np.round(mix(1, (600, 50, 0.3), (400, 70, 10))), 2)
    assert found.mixture.weights[0] == pytest.approx(0.6, abs=0.01)


def test_nor_is_it_beside_the_flank_of_another():
    assert rules(mix(0, (1200, 10, 0.4), (1800, 15, 2)).round()) == ["rounding"]
    assert rules(np.exp(mix(0, (1200, 0, 0.4), (1800, 1.5, 0.3))).round()) == ["rounding"]


def test_the_commonest_petal_width_is_not_a_pile():
    assert rules(gmm.load_sample("iris")["petal_width"]) == ["rounding"]


def test_a_pile_between_two_groups_does_not_fill_their_gap():
    assert rules(np.r_[mix(0, (500, -3, 1), (500, 3, 1)), np.zeros(60)]) == ["mass"]


def test_zero_returns_fill_their_gap():
    choice = gmm.choose_k(real("Ecdat/CRSPday", "ge"))
    assert ([decision.rule for decision in choice.best.data.decisions], choice.k) == (["gap"], 2)
    assert choice.best.data.n == 2_528


@pytest.mark.parametrize("sign", [1, -1])
def test_a_ceiling_or_floor_is_censored(sign):
    found = gmm.fit(sign * CLIPPED, 3)
    top = found.table().iloc[-1 if sign > 0 else 0]
    assert top["weight"] == pytest.approx(0.2527, abs=1e-4)
    assert (sign * top["mean"], top["sd"]) == pytest.approx((995.5, 49.3), abs=0.05)


@pytest.mark.parametrize(
    ("name", "column"),
    [("wooldridge/attend", "hwrte"), ("AER/NMES1988", "ovisits"), ("AER/CollegeDistance", "education")],
)
def test_no_centre_lies_outside_the_data(name, column):
    values = real(name, column)
    for found in gmm.choose_k(values).fits.values():
        assert values.min() - 1e-9 <= found.mixture.means.min() <= found.mixture.means.max() <= values.max() + 1e-9


def test_values_near_zero_are_not_heaps():
    for shift in (0, 1):
        assert gmm.choose_k(FAR_APART + shift).best.mixture.sds == pytest.approx([0.0512, 9.738], rel=1e-3)
    assert gmm.choose_k(real("causaldata/credit_cards", "BillApril")).k > 1


def test_heaps_are_not_groups_but_narrow_groups_on_round_numbers_are():
    assert "heap on multiples of 1," in gmm.prepare(gmm.load_sample("galton")["height"]).notes[0]
    assert gmm.choose_k(mix(0, *[(200, 10 * j, 0.7) for j in range(1, 7)]).round(), 7).k == 6


def test_heaps_in_one_group_do_not_hide_a_finer_group():
    values = np.r_[mix(0, (300, 4, 0.5)).round(1), mix(1, (700, 300, 60)).round(-1)]
    choice = gmm.choose_k(values)
    assert rules(values) == ["heaping"]
    assert choice.best.mixture.sds == pytest.approx([0.5, 60], rel=0.1)


def test_rounded_labels_of_doublings_are_exact_doublings():
    choice = gmm.choose_k(np.repeat(*TITRES), log=True)
    assert_same(choice.best.mixture, gmm.fit(np.repeat(2.0 ** np.arange(-6, 6), TITRES[1]), 2, log=True).mixture, 1e-6)
    assert choice.best.sentence.startswith("Two groups: 78% near 0.129 and 22% near 7.9")
    assert "centred" in choice.notes[0]


def test_the_middles_of_uneven_brackets_are_classes():
    middles, edges = [5, 15, 25, 45, 65, 105], [0, 10, 20, 35, 55, 85, 125]
    counts = np.histogram(mix(0, (2_000, 45, 14)), edges)[0]
    assert_same(
        gmm.choose_k(np.repeat(middles, counts)).best.mixture, gmm.fit(gmm.Histogram(edges, counts), 1).mixture, 1e-4
    )


def test_copies_of_two_close_values_are_not_a_group():
    def spikes(take):
        samples = (np.repeat(mix(seed, (80, 500, 100)), 7) for seed in range(20))
        return sum(gmm.choose_k(take(sample), 2).best.mixture.sds.min() < 1 for sample in samples)

    assert spikes(gmm.prepare) <= 1 < 5 <= spikes(gmm.observe)


def test_copies_make_no_masses_and_no_more_groups():
    for seed in range(10):
        values = np.repeat(mix(seed, (60, 0, 1)), 20)
        assert (rules(values), gmm.choose_k(values).k) == (["copies"], gmm.choose_k(values[::20]).k)
    assert rules(np.log(mix(0, (5_000, 50, 9)).round())) == []


def test_a_few_zeros_are_censored_on_the_log_scale():
    positive = np.exp(mix(0, (300, 0, 1)))
    values, limits = np.r_[0, 0, 0, positive], [f"<{float(positive.min())!r}"] * 3 + positive.tolist()
    assert rules(values) == []
    assert gmm.fit(values, 1, log=True).log_likelihood == pytest.approx(gmm.fit(limits, 1, log=True).log_likelihood)
    assert "has no logarithm" in gmm.fit(values, 1, log=True).notes[0]
    # The units must not decide between the scales.
    assert gmm.choose_k(values).skew_advice().note == gmm.choose_k(1e6 * values).skew_advice().note != ""


@pytest.mark.parametrize(
    "values",
    [
        WITH_ZEROS,
        CLIPPED,
        np.r_[HEIGHTS, 1.75, 1700],
        FAR_APART,
        np.round(TWO / 2),
        "MASS/mammals body",
        "Ecdat/CRSPday ge",
    ],
)
@pytest.mark.parametrize(("times", "plus"), [(1, 1), (1, -1023), (1, 1e6), (2.54, 0), (1e-5, 0), (9 / 5, 32)])
def test_units_and_constants_change_no_decision(values, times, plus):
    values = real(*values.split()) if isinstance(values, str) else values
    assert rules(times * values + plus) == rules(values)


def test_heaps_are_seen_in_other_units():
    hours = real("wooldridge/wage2", "hours")
    assert rules(hours) == rules(hours / 7) == ["mass", "rounding", "heaping"]


def test_each_decision_can_be_undone_by_itself():
    values = np.r_[CLIPPED, [-999] * 20, [500] * 80]
    data = gmm.prepare(values)
    assert [decision.name for decision in data.decisions] == ["code #1", "mass #155", "ceiling"]
    assert [decision.note for decision in data.decisions] == list(data.notes)
    assert rules(values, undo=["mass #155"]) == ["code", "ceiling"]
    assert rules(values, undo=["ceiling"]) == ["code", "mass", "mass"]
    pd.testing.assert_frame_equal(gmm.prepare(values, undo=gmm.RULES).table(), gmm.observe(values).table())
    assert rules(values, undo=["code #1", "mass #155"]) == ["mass", "ceiling"]
    assert "nothing to undo" in gmm.prepare(values, undo=["mass #9"]).notes[0]
    with pytest.raises(gmm.DataError, match="'ceiling'"):
        gmm.prepare(values, undo=["roof"])


@pytest.mark.parametrize("values", [WITH_ZEROS, CLIPPED, np.round(TWO), np.exp(TWO), pd.Series([*TWO, "<-1", None])])
def test_the_rows_terms_sum_to_the_log_likelihood(values):
    found = gmm.fit(values, 2, log=gmm.prepare(values).is_positive)
    shares = np.array([mass.share for mass in found.masses])
    masses = len(values) * (shares @ np.log(shares) + (1 - shares.sum()) * np.log(1 - shares.sum()))
    assert np.nansum(found.log_density(values)) == pytest.approx(found.log_likelihood + masses)


@pytest.mark.parametrize(
    "values", [[-1e308, 0.064, 0.064, 0.065, 0.068, 0.069], [-1e308, 0, 0, 0, *range(10, 170, 10)]]
)
def test_a_number_that_overflows_is_refused_before_the_rules_use_it(values):
    with pytest.raises(gmm.DataError, match="too large or too small to square"):
        gmm.prepare(values)
