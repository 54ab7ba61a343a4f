import numpy as np
import pytest

import gmm_core as gmm
from gmm_core.search.summary import summary_of


@pytest.mark.parametrize("seed", [0, 1, 42])
def test_the_subsample_is_fair_to_data_simulated_from_a_common_seed(seed):
    second = np.random.default_rng(seed).random(40_000) < 0.5
    x = np.random.default_rng(99).normal(size=(40_000, 2)) + 20 * second[:, None]
    sample = summary_of(gmm.observe(x), 1_000)
    assert np.average(sample.points[0] > 10, weights=sample.counts) == pytest.approx(0.5, abs=0.06)


def test_the_summary_keeps_the_likelihood():
    truth = gmm.Mixture([0.6, 0.39, 0.01], [0, 4, 9], [1, 0.3, 2])
    data = gmm.observe(gmm.generate(truth, 300_000).values)
    whole, brief = (gmm.run_em(one, truth, 0).log_likelihoods[0] for one in (data, summary_of(data.ordered(), 2_048)))
    assert brief == pytest.approx(whole, abs=0.01)
