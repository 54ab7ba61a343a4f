import numpy as np
import pytest
from cases import SKEWED, TWO, WAITING, mix
from scipy.stats import lognorm

import gmm_core as gmm


def test_notes_say_what_a_statistician_would():
    assert gmm.fit(WAITING, 2).notes == ()
    assert gmm.fit(WAITING, 2).sentence == "Two groups: 36% near 54.6 and 64% near 80.1"
    assert any("overlap too much" in note for note in gmm.fit(mix(3, (2000, 0, 1), (2000, 1.2, 1)), 2).notes)
    three = mix(0, (50, 0, 1))
    three = np.r_[three, -three]
    assert any(
        "different fit is almost as good" in note
        for note in gmm.fit(np.r_[three, 12 + three / 2, -12 - three / 2], 2).notes
    )


@pytest.mark.parametrize(("covariance", "parameters"), [("full", 11), ("tied", 8), ("diag", 9), ("spherical", 7)])
def test_each_covariance_type_is_fitted_to_its_own_maximum(covariance, parameters):
    x = gmm.load_sample("faithful")
    found = gmm.fit(x, 2, covariance=covariance)
    assert found.free_parameters == parameters
    assert gmm.run_em(x, found.mixture, 50, 0, covariance=covariance).log_likelihoods == pytest.approx(
        found.log_likelihood, abs=1e-6
    )


@pytest.mark.parametrize("covariance", ["tied", "diag", "spherical"])
def test_simpler_covariances_need_fewer_points(covariance):
    x = np.random.default_rng(0).normal(size=(60, 20)) + 5 * (np.arange(60) < 30)[:, None]
    assert gmm.fit(x, 2, covariance=covariance).mixture.weights == pytest.approx([0.5, 0.5])


def test_responsibilities_take_data_as_fit_does():
    both = gmm.load_sample("faithful")
    found = gmm.fit(both, 2)
    assert found.responsibilities(both.iloc[:, ::-1]).mean(axis=0) == pytest.approx(found.mixture.weights, abs=1e-5)
    assert found.responsibilities([50, 2]).round().tolist() == [[1, 0]]
    assert gmm.fit(WAITING, 2, log=True).responsibilities(["<50", 85]).round().tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("fixed", "column", "value"),
    [
        ({"means": [80, None]}, "mean", [54.6, 80]),
        ({"weights": [0.6, None]}, "weight", [0.6, 0.4]),
        ({"sds": [4, 7]}, "sd", [4, 7]),
    ],
)
def test_held_values_land_on_the_component_meant(fixed, column, value):
    found = gmm.fit(WAITING, 2, fixed=fixed)
    assert found.table()[column].tolist() == pytest.approx(value, abs=0.1)
    assert (found.table()[f"{column}_se"] == 0).tolist() == [column != "mean", True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixed": {"weights": [0.7, 0.7]}}, "sum to 1.4"),
        ({"fixed": {"sds": [0, None]}}, "above 0"),
        ({"fixed": {"means": [1]}}, "Give 2"),
        ({"fixed": {"sds": [1, 2]}, "covariance": "tied"}, "Equal variances"),
        ({"covariance": "round"}, "one of"),
        ({"log": True}, "no logarithm"),
    ],
)
def test_impossible_models_are_named(options, message):
    with pytest.raises(gmm.DataError, match=message):
        gmm.fit(TWO, 2, **options)


def test_the_log_scale_has_its_jacobian_and_original_units():
    found = gmm.fit(SKEWED, 2, log=True)
    density = lognorm.pdf(SKEWED[:, None], found.mixture.sds, scale=found.table()["median"]) @ found.mixture.weights
    assert found.log_likelihood == pytest.approx(np.log(density).sum())
    assert found.responsibilities(found.cutoffs()[0])[0] == pytest.approx([0.5, 0.5])


def test_held_values_that_fight_the_data_still_get_their_best_fit():
    assert gmm.fit(TWO, 2, covariance="tied", fixed={"weights": [0.2, None]}).log_likelihood > -1160
    assert gmm.fit(
        np.round(mix(0, (300, 50, 3), (300, 80, 6))), 2, fixed={"sds": [0.4, None]}
    ).mixture.sds.min() == pytest.approx(0.4)
