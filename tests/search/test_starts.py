import numpy as np
import pytest
from cases import PENGUIN_SIZES, WAITING

import gmm_core as gmm

PENGUINS = gmm.load_sample("penguins").dropna()


@pytest.mark.parametrize("strategy", gmm.STRATEGIES)
@pytest.mark.parametrize(
    "data", [WAITING, PENGUINS["flipper_length_mm"], PENGUINS[PENGUIN_SIZES[:2]].round()], ids=range(3)
)
def test_a_start_does_not_depend_on_the_units(data, strategy):
    for seed in range(40):
        start = gmm.draw_start(data, 3, strategy, seed)
        for scale, shift in ((60, 0), (1 / 2.54, 273.15)):
            other = gmm.draw_start(data * scale + shift, 3, strategy, seed)
            assert other.weights == pytest.approx(start.weights, abs=1e-9)
            assert (other.means - shift) / scale == pytest.approx(start.means, rel=1e-9)


def test_a_point_midway_between_two_seeds_is_shared():
    starts = {tuple(np.sort(gmm.draw_start([0, 1, 2], 2, "kmeans++", seed).weights).round(9)) for seed in range(30)}
    assert starts == {(0.5, 0.5), (round(1 / 3, 9), round(2 / 3, 9))}
