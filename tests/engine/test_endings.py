import numpy as np
import pytest
from cases import START, TWO, TWO_LOG_LIKELIHOOD, mix

import gmm_core as gmm


def test_each_rule_stops_at_the_first_row_that_meets_it():
    gains = np.diff(gmm.run_em(TWO, START, tol=1e-3).log_likelihoods)
    assert gains[-1] < 1e-3 <= gains[:-1].min()
    mixtures = gmm.run_em(TWO, START, tol=1e-3, stop="parameters").mixtures
    changes = np.abs(np.diff([[m.weights, m.means, m.sds**2] for m in mixtures], axis=0)).sum(axis=2).max(axis=1)
    assert changes[-1] < 1e-3 <= changes[:-1].min()
    assert gmm.run_em(TWO, START, 400, tol=0).iterations == 400


@pytest.mark.parametrize(
    ("means", "status"), [([1000, 2000], "component 2 emptied"), ([-900, 2], "component 1 emptied")]
)
def test_a_far_start_empties_a_component(means, status):
    run = gmm.run_em(TWO, gmm.Mixture([0.5, 0.5], means, [1, 1]))
    assert run.status == status
    assert np.isfinite(run.table().to_numpy()).all()


@pytest.mark.parametrize("gap", [0, 1e-9, 1e-5, 1e-3, 1e-2])
def test_a_flat_stretch_is_not_called_convergence(gap):
    run = gmm.run_em(TWO, gmm.Mixture([0.5, 0.5], [2, 2 + gap], [1, 1]))
    arrived = run.log_likelihoods[-1] == pytest.approx(TWO_LOG_LIKELIHOOD, abs=1e-3)
    assert run.status == ("converged" if arrived else "components 1 and 2 identical")


@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_a_collapse_is_named(offset):
    run = gmm.run_em(np.r_[TWO, 12.0] + offset, gmm.Mixture([0.9, 0.1], [2 + offset, 12 + offset], [3, 0.5]))
    assert run.status == "component 2 collapsed"
    assert np.isfinite(run.table().to_numpy()).all()


def test_a_tight_distant_group_is_not_a_collapse():
    run = gmm.run_em(mix(0, (100, 0, 1), (100, 1e4, 1e-5)), gmm.Mixture([0.5, 0.5], [1, 9_999], [1, 1]))
    assert run.status == "converged"
    assert run.mixture.sds[1] == pytest.approx(1e-5, rel=0.15)
