import numpy as np
import pytest
from cases import mix

import gmm_core as gmm
from gmm_core.data.binning import bars_of


@pytest.mark.parametrize("bins", [7, 33, 50, 200])
@pytest.mark.parametrize("take", [gmm.prepare, gmm.observe])
def test_drawn_bins_show_no_false_comb(bins, take):
    bars = bars_of(take(np.repeat(np.arange(120) / 10, 5)), bins)
    assert len(set(bars.counts[1:-1])) == 1
    assert bars.counts.sum() == 600


def test_values_beyond_a_limit_are_drawn_beyond_it():
    values = np.exp(mix(0, (400, 0.5, 1)))
    cells = ["<0.5" if value < 0.5 else ">9" if value > 9 else value for value in values]
    view = gmm.charts.view_of(gmm.prepare(cells))
    assert (view.beyond.upper[0], view.beyond.lower[1]) == (0.5, 9)
    assert view.beyond.counts.tolist() == [(values < 0.5).sum(), (values > 9).sum()]
    assert 0.5 <= view.bars.lower.min() < view.bars.upper.max() <= 9
    assert view.bars.counts.sum() + view.beyond.counts.sum() == 400
    assert "beyond a limit" in gmm.plot_data(cells).to_dict()["title"]["text"]


def test_two_limits_on_one_side_do_not_spoil_the_checks():
    values = mix(0, (2_000, 2, 1))
    limits = np.resize([0.5, 1.5], len(values))
    found = gmm.fit([f"<{limit}" if value < limit else value for value, limit in zip(values, limits, strict=True)], 1)
    pairs, check = found.quantile_pairs(), found.goodness_of_fit()
    assert np.abs(pairs["fitted"] - pairs["observed"])[:-20].max() < 0.15
    assert (check.p_value > 0.01, check.counts["observed"].sum()) == (True, 2_000)
