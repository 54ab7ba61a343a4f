import numpy as np
import pytest
from cases import mix, real
from scipy import stats

import gmm_core as gmm


def drawn(seed, *parts):
    """Each part is (n, distribution)."""
    stream = np.random.default_rng(seed)
    return np.concatenate([shape.rvs(n, random_state=stream) for n, shape in parts]).astype(float)


@pytest.mark.parametrize("n", [500, 20_000])
@pytest.mark.parametrize(
    "shape",
    [
        stats.expon(),
        stats.t(3),
        stats.cauchy(),
        stats.uniform(),
        stats.lognorm(1, -2),
        stats.beta(8, 2),
        stats.poisson(3),
        stats.laplace(),
    ],
    ids=lambda shape: shape.dist.name,
)
def test_one_population_of_any_shape_is_one_group(shape, n):
    assert gmm.find_groups(drawn(0, (n, shape))).count == 1


@pytest.mark.parametrize(
    "parts",
    [
        [(1_200, stats.gamma(2)), (800, stats.norm(10, 1.5))],
        [(10_000, stats.t(3)), (10_000, stats.t(3, 6))],
        [(1_700, stats.expon()), (300, stats.norm(4, 0.4))],
        [(1_000, stats.uniform()), (1_000, stats.uniform(1.3))],
        [(1_600, stats.norm()), (400, stats.norm(2.5))],
        [(1_800, stats.norm()), (200, stats.norm(0.5, 0.05))],
        [(200, stats.norm(7 * j)) for j in range(9)],
    ],
    ids=["skewed", "heavy tails", "a bump", "blocks", "a shoulder", "narrow inside wide", "nine"],
)
def test_real_groups_stay_apart(parts):
    found, sizes = gmm.find_groups(drawn(1, *parts)), np.array([n for n, _ in parts])
    assert np.sort(found.table()["share"]) == pytest.approx(np.sort(sizes / sizes.sum()), abs=0.05)


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(
    "bend", [lambda z, s: z / np.sqrt(s.chisquare(4, (len(z), 1)) / 4), lambda z, s: 2 * np.exp(z / 2)]
)
def test_several_variables(bend, count):
    stream = np.random.default_rng(0)
    labels = stream.integers(count, size=2_000)
    x = bend(stream.normal(size=(2_000, 3)), stream) + 8 * np.eye(3, 3, -1)[labels]
    found = gmm.find_groups(x)
    assert found.count == count < found.mixture.k
    assert found.agreement(x, labels).share_correct > 0.95


@pytest.mark.parametrize(
    ("name", "column", "count"),
    [
        ("datasets/faithful", "eruptions", 2),
        ("HistData/GaltonFamilies", "childHeight", 2),
        ("MASS/SP500", "dat", 1),
        ("AER/CPS1988", "wage", 1),
    ],
)
def test_real_columns(name, column, count):
    assert gmm.find_groups(real(name, column)).count == count


def test_a_long_tail_in_two_variables_is_not_a_group():
    assert [gmm.find_groups(np.exp(np.random.default_rng(seed).normal(size=(500, 2)))).count for seed in range(4)] == [
        1
    ] * 4


def test_every_kind_of_row_can_be_joined():
    skewed = drawn(0, (3_000, stats.gamma(2)))
    weights = np.random.default_rng(0).uniform(0.2, 5, 3_000)
    assert gmm.find_groups(["<0.8" if x < 0.8 else x for x in skewed], log=False).count == 1
    assert gmm.find_groups(gmm.Histogram(*np.histogram(skewed, np.arange(0, 14, 0.5))[::-1]), log=False).count == 1
    assert gmm.find_groups(skewed[skewed > 1], within=(1, None), log=False).count == 1
    assert gmm.find_groups(skewed, weights=weights, log=False).count == 1


def test_a_group_that_lies_wholly_below_a_limit_is_a_group():
    assert gmm.find_groups(["<1" if x < 1 else x for x in mix(0, (400, 0, 0.6), (600, 8, 1))]).count == 2


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_a_known_count_is_given(count):
    found = gmm.find_groups(drawn(0, (600, stats.gamma(2)), (400, stats.norm(12))), count)
    assert found.count == count
    assert sorted(j for group in found.members for j in group) == list(range(found.mixture.k))


def test_a_known_count_parts_the_groups_that_differ_most():
    values = mix(0, (300, 0, 1), (300, 3.5, 1), (100, 20, 2))
    assert gmm.find_groups(values, 2).table()["share"].tolist() == pytest.approx([6 / 7, 1 / 7], abs=0.01)
