import numpy as np
import pytest
from cases import START, TWO, assert_same

import gmm_core as gmm


def test_each_row_has_its_own_log_likelihood():
    run = gmm.run_em(TWO, START, max_iter=2)
    assert run.log_likelihoods == pytest.approx([-2112.215, -1134.523, -1117.170], abs=1e-3)
    assert run.mixtures[0] == START
    assert_same(run.mixtures[1], gmm.Mixture([0.49848, 0.50152], [-0.05144, 3.91124], [1.25773, 2.34327]), 1e-5)
    assert run.status == "iteration limit"
    assert run.table().loc[1, ["mean_2", "gain"]].tolist() == pytest.approx([3.91124, 977.692], abs=1e-3)


def test_a_run_is_set_beside_the_best_fit():
    x = np.r_[TWO[::10], 1.0, 1.00001, 1.00002]
    best = gmm.fit(x, 2)
    assert gmm.run_em(x, best.mixture).shortfall(best) == ""
    assert "short of" in gmm.run_em(x, gmm.draw_start(x, 2, "random"), 1).shortfall(best)
    assert "chance spike" in gmm.run_em(x, gmm.Mixture([0.9, 0.1], [2, 1], [3, 1e-4])).shortfall(best)


@pytest.mark.parametrize("stop", gmm.STOPPING_RULES)
def test_the_tolerance_table_follows_the_runs_own_rule(stop):
    table = gmm.run_em(TWO, START, stop=stop).tolerance_table()[:8]
    expected = [gmm.run_em(TWO, START, tol=tol, stop=stop).iterations for tol in table["tolerance"]]
    assert len(expected) == 8
    assert table["iteration"].tolist() == expected
