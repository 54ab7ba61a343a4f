import numpy as np
import pytest
from cases import TWO, WAITING, mix

import gmm_core as gmm


def test_old_faithful_standard_errors():
    table = gmm.fit(WAITING, 2).table()
    expected = [[0.03116, 0.6997, 0.5373], [0.03116, 0.5046, 0.4010]]
    assert table[["weight_se", "mean_se", "sd_se"]].to_numpy() == pytest.approx(np.array(expected), abs=1e-4)


@pytest.mark.parametrize("form", ["values", "tied", "histogram"])
def test_intervals_cover_the_truth(form):
    truth, covered = gmm.Mixture([0.35, 0.65], [0, 5], [1.1, 1.1]), []
    edges = np.r_[-np.inf, np.arange(-2, 8), np.inf]
    for seed in range(200):
        x = gmm.generate(truth, 400, seed).values
        data = gmm.Histogram(edges, np.histogram(x, edges)[0]) if form == "histogram" else x
        table = gmm.fit(data, 2, covariance="tied" if form == "tied" else "full").table()
        covered += [
            (table[f"{name}_low"] < value) & (value < table[f"{name}_high"])
            for name, value in truth.table().items()
            if name != "component"
        ]
    assert 0.92 <= np.mean(covered) <= 0.97


def test_held_values_have_no_error_and_cost_no_parameter():
    found = gmm.fit(TWO, 1, fixed={"sds": [2]})
    assert found.standard_errors.ravel() == pytest.approx([0, 2 / np.sqrt(500), 0])
    assert found.free_parameters == 1


def test_what_the_data_cannot_settle_is_said():
    found = gmm.fit(gmm.Histogram([0, 1, 2, 3], [30, 50, 20]), 2)
    assert np.isinf(found.standard_errors).any()
    assert any("cannot settle" in note for note in found.notes)


def test_the_bootstrap_has_no_label_swaps():
    found = gmm.fit(TWO, 2)
    resampled = found.bootstrap()
    assert resampled.table()["mean_se"].tolist() == pytest.approx([0.06, 0.13], abs=0.015)
    x = np.linspace(-2, 7, 9)
    low, high = resampled.band(x)
    assert ((low < found.mixture.pdf(x)) & (found.mixture.pdf(x) < high)).all()
    nested = gmm.fit(mix(1, (300, 0, 1), (300, 0, 6)), 2).bootstrap(300)
    assert nested.table()["sd_se"].max() < 0.5


def test_the_bootstrap_does_not_pass_a_flat_likelihood_off_as_certainty():
    with pytest.raises(gmm.DataError, match="cannot settle"):
        counts = np.r_[np.zeros(100), np.random.default_rng(0).poisson(8, 300)]
        gmm.fit(gmm.prepare(counts, undo="mass"), 2).bootstrap(100)


def test_a_small_far_group_is_resampled_by_its_real_values():
    values = mix(3, (5000, 0, 1), (30, 1000, 1))
    rng, group = np.random.default_rng(0), values[5000:]
    direct = np.std([rng.choice(group, rng.binomial(5030, 30 / 5030)).std() for _ in range(2000)])
    assert gmm.fit(values, 2).bootstrap().table()["sd_se"][1] == pytest.approx(direct, rel=0.1)
