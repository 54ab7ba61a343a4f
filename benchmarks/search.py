"""How often the search finds the best maximum, and what each of its parts adds.

python -m benchmarks.search [real] [narrow] [spikes] [parts]
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any
from unittest import mock

import numpy as np

import gmm_core as gmm
from gmm_core.engine.batch import Batch, Solutions
from gmm_core.engine.constraints import Constraints
from gmm_core.engine.runner import optimise
from gmm_core.search import proposals, ranking
from gmm_core.search.starts import STRATEGIES, Pool

from .real_data import measurements
from .timing import report

KINDS = {"one variable": (range(1, 2), (2, 3, 4)), "2 to 5 variables": (range(2, 6), (2, 3))}


def score(data: gmm.Observations, solutions: Solutions) -> np.ndarray:
    """The ranking's, with −inf for two identical components."""
    is_twinned = solutions.batch.twins(data.n).any(axis=(1, 2))
    return np.where(is_twinned, -np.inf, ranking.scores(data, *solutions))


def brute_force(data: gmm.Observations, k: int) -> float:
    """The best score from 360 starts on the real values. A winner must hold under 1,000 steps of plain EM."""
    stream, pool, free = np.random.RandomState(k), Pool.of(data, k, data.size), Constraints("full", data.scaling)
    starts = [
        STRATEGIES[name].draw(pool, k, lambda *shape: stream.random_sample((120, *shape)))
        for name in ("random", "kmeans++")
    ]
    found = optimise(data, Batch.join([*starts, proposals.scattered(pool, k, 120, stream)]), free, 1e-7, 500)
    promised, best = score(data, found), -np.inf
    for row in np.unique(-promised.round(4), return_index=True)[1]:
        if promised[row] <= best:
            break
        end = gmm.run_em(data, found.batch.mixture(row, data.scaling), 1_000, 0).path[-1:]
        best = max(best, score(data, optimise(data, end, free, 1e-10, 2_000))[0])
    return best


@cache
def real_cases(kind: str, k: int) -> list[tuple[gmm.Observations, float]]:
    sets = [gmm.prepare(rows).ordered() for _, rows in measurements(200, KINDS[kind][0], seed=1)]
    return [(data, brute_force(data, k)) for data in sets]


def is_missed(data: gmm.Observations, k: int, best: float, seed: int) -> bool:
    try:
        found = gmm.fit(data, k, seed)
    except gmm.DataError:
        return bool(np.isfinite(best))
    ours = Solutions(Batch.of([found.mixture], data.scaling), np.array([found.log_likelihood]))
    return score(data, ours)[0] < best - 0.01


def missed(kind: str, k: int, seeds: int = 2) -> float:
    return 100 * np.mean(
        [is_missed(data, k, best, seed) for data, best in real_cases(kind, k) for seed in range(seeds)]
    )


def real() -> list[dict[str, Any]]:
    """On 200 real data sets, from two seeds: how often `fit` ranks below the best of 360 starts."""
    return [{"data": kind, "K": k, "% missed": missed(kind, k)} for kind, (_, ks) in KINDS.items() for k in ks]


def narrow() -> list[dict[str, Any]]:
    """Of 20 samples with a small, narrow group inside a wide one: how often the fit is as high as EM from the truth."""
    rows, stream = [], np.random.default_rng(7)
    one_variable = [(500, 1, 20), (2_000, 1, 30), (20_000, 1, 60), (200_000, 1, 200)]
    for n, d, members in [*one_variable, (2_000, 3, 40), (50_000, 3, 400), (50_000, 3, 100)]:
        found = 0
        for seed in range(20):
            means, sd = np.outer([0, 1], stream.uniform(-1, 1, d)), 10 ** (stream.uniform(-4, -2) / d)
            truth = gmm.Mixture([n - members, members], means, np.outer([1, sd], np.ones(d)))
            x = gmm.generate(truth, n, seed).values.reshape(n, d)
            found += gmm.fit(x, 2).log_likelihood > gmm.run_em(x, truth, 20).log_likelihoods[-1] - 1
        rows.append({"n": n, "d": d, "in the group": members, "found": found})
    return rows


def spikes() -> list[dict[str, Any]]:
    """Of 400 samples each: how often a chance spike is taken for a group, and a real narrow tenth is found."""

    def share(truth: gmm.Mixture, n: int, counts: Callable[[gmm.Mixture], bool]) -> float:
        return 100 * np.mean([counts(gmm.fit(gmm.generate(truth, n, seed).values, 2).mixture) for seed in range(400)])

    def is_the_tenth(found: gmm.Mixture) -> bool:
        return found.sds.min() < 0.15 and abs(found.means[found.sds.argmin()] - 0.5) < 0.1

    return [
        {
            "case": "chance spike",
            "%": share(gmm.Mixture([0.3, 0.7], [0, 2], [1, 1]), 100, lambda found: found.sds.min() < 0.25),
        },
        {"case": "narrow tenth", "%": share(gmm.Mixture([0.9, 0.1], [0, 0.5], [1, 0.05]), 200, is_the_tenth)},
    ]


def parts() -> list[dict[str, Any]]:
    """With one kind of proposal switched off: % of real cases missed, and narrow groups found of 140."""

    def none_of(propose: Callable[..., Batch], *arguments: Any) -> Batch:
        return propose(*arguments)[:0]

    def row(name: str) -> dict[str, Any]:
        misses = {f"{kind}, K={k}": missed(kind, k, 1) for kind, (_, ks) in KINDS.items() for k in ks}
        return {"without": name, **misses, "narrow": sum(one["found"] for one in narrow())}

    rows = [row("nothing")]
    for name in ("far_apart", "scattered", "splits", "neighbourhoods", "removals", "shaken", "on_clumps"):
        with mock.patch.object(proposals, name, partial(none_of, getattr(proposals, name))):
            rows.append(row(name))
    return rows


if __name__ == "__main__":
    report(real, narrow, spikes, parts)
