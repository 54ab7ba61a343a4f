"""How often intervals hold the truth, and how often the likelihood-ratio test rejects a true count.

python -m benchmarks.intervals [coverage] [rejections]
"""

import time
from typing import Any

import numpy as np
from scipy import optimize, stats

import gmm_core as gmm

from .timing import report

SAMPLES, POSITIVE_SHARE = 200, 0.4
_Gamma = stats.make_distribution(stats.gamma)
_SKEWED = stats.Mixture([stats.Normal(mu=0, sigma=0.7), stats.Normal(mu=1.5, sigma=1.3)], weights=[0.6, 0.4])
GROUPS = {
    "normal": (stats.Normal(), stats.Normal(mu=4.5, sigma=1.3), 500),
    "log-normal": (stats.exp(stats.Normal(mu=2.3, sigma=0.4)), stats.exp(stats.Normal(mu=4.25, sigma=0.5)), 600),
    "two components": (_SKEWED, stats.Normal(mu=8, sigma=1.5), 1_500),
    "gamma": (_Gamma(a=4), stats.Normal(mu=17, sigma=3), 1_500),
}


def _covered(negative: Any, positive: Any, n: int) -> dict[str, float]:
    def log_odds(x: float) -> float:
        return positive.logpdf(x) - negative.logpdf(x) + np.log(POSITIVE_SHARE / (1 - POSITIVE_SHARE))

    equal = optimize.brentq(log_odds, negative.median(), positive.median())
    cutoffs = np.array([equal, negative.mean() + 3 * negative.standard_deviation(), negative.icdf(0.99)])
    levels = np.repeat([0, 1, 2], [20, 50, n - 70])
    chances = np.array([0.3, 0.6, (POSITIVE_SHARE * n - 36) / (n - 70)])
    rows = []
    for stream in map(np.random.default_rng, range(SAMPLES)):
        is_positive = stream.random(n) < chances[levels]
        x = np.where(is_positive, positive.sample(n, rng=stream), negative.sample(n, rng=stream))
        groups = gmm.find_groups(x, count=2)
        rules, shares = groups.cutoff_rules(), groups.shares(levels).query("group == 2")
        is_inside = np.where(shares["share"].isna(), np.nan, (shares["low"] <= chances) & (chances <= shares["high"]))
        rows.append([*(rules["low"] <= cutoffs) & (cutoffs <= rules["high"]), *is_inside, np.isnan(is_inside).any()])
    names = ["equal", "mean + 3 sd", "99%", "20 rows", "50 rows", "the rest", "moved"]
    return dict(zip(names, 100 * np.nanmean(rows, axis=0), strict=True))


def coverage() -> list[dict[str, Any]]:
    """Percent of samples: three cut-offs, the shares of three levels, and any level wrongly called moved."""
    return [{"negative group": name, "n": case[-1], **_covered(*case)} for name, case in GROUPS.items()]


def rejections() -> list[dict[str, Any]]:
    """Percent of 1,000 samples at the 5% level, with 39 resamples; and seconds for 999 resamples of one sample."""
    one, two = gmm.Mixture([1], [0], [5]), gmm.Mixture([0.36, 0.64], [54, 80], [6, 6])
    rows = []
    for truth, decimals in ((one, 8), (one, 0), (two, 0)):
        samples = [gmm.generate(truth, 272, seed).values.round(decimals) for seed in range(1_000)]
        p = np.array([gmm.likelihood_ratio_test(x, truth.k, 39, seed).p_value for seed, x in enumerate(samples)])
        began = time.perf_counter()
        gmm.likelihood_ratio_test(samples[0], truth.k)
        seconds = time.perf_counter() - began
        rows.append({"K": truth.k, "decimals": decimals, "rejected": 100 * (p <= 0.05).mean(), "seconds": seconds})
    return rows


if __name__ == "__main__":
    report(coverage, rejections)
