"""What the rules of `prepare` do to real columns, and what each kind of row costs.

python -m benchmarks.rules [fired] [oddest] [rows]
"""

from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

import gmm_core as gmm

from .real_data import tables
from .timing import report, timed

DATA_SETS, FROM_EACH, SEED = 400, 2, 2


@cache
def columns() -> list[tuple[str, pd.Series, gmm.Observations]]:
    """Up to two from each data set, at random among those with at least 6 distinct values."""
    found, stream = [], np.random.default_rng(SEED)
    for name, table in islice(tables(SEED, most_rows=50_000), DATA_SETS):
        names = [column for column in table if table[column].nunique() >= 6]
        for column in stream.permutation(names)[:FROM_EACH]:
            found.append((f"{name}: {column}", table[column].dropna(), gmm.prepare(table[column])))
    return found


def taken(values: pd.Series, data: gmm.Observations, rule: str) -> float:
    """The share of rows that this rule's decisions are about."""
    about = [decision.value for decision in data.decisions if decision.rule == rule]
    return float(values.isin(about).mean()) if np.isfinite(about).all() else np.nan


def fired() -> list[dict[str, Any]]:
    """On how many columns each rule fires, and the % of a column's rows that it is about."""
    found = [{"rule": "(columns)", "fires on": len(columns())}]
    for rule in gmm.RULES:
        shares = pd.Series(
            [
                100 * taken(values, data, rule)
                for _, values, data in columns()
                if any(one.rule == rule for one in data.decisions)
            ]
        )
        if rule != "zeros":  # It waits for the log scale.
            found.append({"rule": rule, "fires on": len(shares), "median %": shares.median(), "most %": shares.max()})
    return found


def oddest() -> list[dict[str, Any]]:
    """The twenty headlines with the narrowest component, beside the spread of the data."""
    found = []
    for name, _, data in columns():
        best = gmm.find_groups(data)
        narrowness = best.mixture.sds.min() / best.data.scaling.scale[0]
        found.append({"column": name, "sd ÷ spread, ‰": 1000 * narrowness, "headline": best.sentence[:150]})
    return sorted(found, key=lambda row: row["sd ÷ spread, ‰"])[:20]


def rows() -> list[dict[str, Any]]:
    """Milliseconds for `fit` with two components, on each kind of row."""
    found, stream = [], np.random.default_rng(0)
    for n in (1_000, 100_000):
        five = stream.normal(size=(n, 5)) + 4 * (stream.random((n, 1)) < 0.4)
        x, gappy = five[:, 0], np.where(stream.random(five.shape) < 0.1, np.nan, five)
        kinds = {
            "plain": partial(gmm.fit, x),
            "a point mass": partial(gmm.fit, np.where(stream.random(n) < 0.2, 2, x)),
            "a ceiling": partial(gmm.fit, np.minimum(x, 5)),
            "weights": partial(gmm.fit, x, weights=stream.uniform(1, 5, n)),
            "truncated": partial(gmm.fit, x[x > -0.5], within=(-0.5, None)),
            "5 variables": partial(gmm.fit, five),
            "and 10% missing": partial(gmm.fit, gappy),
        }
        gmm.warm_up(gmm.observe(gappy))
        found.append({"n": n} | {name: 1e3 * timed(partial(fit, 2))[0] for name, fit in kinds.items()})
    return found


if __name__ == "__main__":
    report(fired, oddest, rows)
