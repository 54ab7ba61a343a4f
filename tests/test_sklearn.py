import numpy as np
import pytest
from sklearn import mixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import gmm_core as gmm
from gmm_core.sklearn import GaussianMixture

X = gmm.load_sample("faithful")[["eruptions", "waiting"]].to_numpy()
EXCEPTIONS = {"check_sample_weight_equivalence_on_dense_data": "It fits 30 variables to 15 rows, and the limit is 20."}


@parametrize_with_checks([GaussianMixture()], expected_failed_checks=lambda _: EXCEPTIONS)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", gmm.COVARIANCES)
def test_a_script_gets_the_same_with_only_its_import_changed(kind):
    x = gmm.generate(gmm.Mixture([0.3, 0.7], [[0, 0], [5, 3]], [[1, 2], [1, 1]]), 500, 0).values

    def script(estimator):
        model = estimator(n_components=2, covariance_type=kind, n_init=3, tol=1e-10, random_state=0).fit(x)
        order = model.means_[:, 0].argsort()
        spreads = [model.covariances_, model.precisions_, model.precisions_cholesky_]
        parts = [model.weights_, model.means_, model.predict_proba(x).T, *([] if kind == "tied" else spreads)]
        totals = [model.score_samples(x), model.bic(x), model.aic(x), model.lower_bound_, model.sample(7)[0].shape]
        return [part[order] for part in parts] + totals + (spreads if kind == "tied" else [])

    for ours, theirs in zip(script(GaussianMixture), script(mixture.GaussianMixture), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2e-3)


def test_it_works_in_a_pipeline_and_a_grid_search():
    pipeline = make_pipeline(StandardScaler(), GaussianMixture())
    search = GridSearchCV(pipeline, {"gaussianmixture__n_components": [1, 2]}).fit(X)
    assert np.bincount(search.predict(X)).tolist() == [97, 175]


def test_the_count_can_be_left_to_bic():
    assert GaussianMixture("auto").fit(X).n_components_ == 2


def test_a_weight_repeats_its_row():
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    repeated = GaussianMixture(2).fit(X.repeat(weights, axis=0))
    np.testing.assert_allclose(GaussianMixture(2).fit(X, sample_weight=weights).means_, repeated.means_, rtol=1e-4)


def test_nothing_is_set_aside():
    x = np.r_[X[:, 1], -999][:, None]
    assert GaussianMixture().fit(x).means_[0, 0] == pytest.approx(x.mean())
