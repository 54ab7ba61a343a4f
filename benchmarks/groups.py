"""How often `find_groups` gives the right number of groups, beside BIC alone and mclust's ICL.

python -m benchmarks.groups [counts] [icl] [times]
"""

from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import gmm_core as gmm
from gmm_core.grouping.joining import Joining

from . import known_groups, mclust
from .timing import report, timed

Method = Callable[[np.ndarray], tuple[int, np.ndarray]]


def joined(values: np.ndarray) -> tuple[int, np.ndarray]:
    found = gmm.find_groups(values)
    return found.count, found.predict(values)


def by_bic(values: np.ndarray) -> tuple[int, np.ndarray]:
    choice = gmm.choose_k(values)
    return choice.k, choice.best.predict(values)


def by_icl(values: np.ndarray) -> tuple[int, np.ndarray]:
    classes = mclust.classes_by_icl(values)
    return len(set(classes)), classes


def scored(methods: dict[str, Method], most_rows: float = np.inf) -> list[dict[str, Any]]:
    rows = []
    for case in chain(known_groups.one_variable(), known_groups.several_variables(), known_groups.real()):
        if len(case.values) <= most_rows:
            rows.append(row := {"kind": case.kind})
            for name, method in methods.items():
                count, classes = method(case.values)
                row[f"% right, {name}"] = 100 * (count == case.count)
                if case.labels is not None:
                    row[f"Rand, {name}"] = adjusted_rand_score(case.labels, classes)
    by_kind = pd.DataFrame(rows).groupby("kind", sort=False)
    return by_kind.mean().assign(cases=by_kind.size()).reset_index().to_dict("records")


def counts() -> list[dict[str, Any]]:
    """The share of cases with the right count, and the mean adjusted Rand index where classes are known."""
    return scored({"find_groups": joined, "BIC": by_bic})


def icl() -> list[dict[str, Any]]:
    """The same for mclust's ICL, on up to 3,000 rows. It is skipped where R is absent."""
    return scored({"ICL": by_icl}, 3_000) if mclust.is_installed() else []


def times() -> list[dict[str, Any]]:
    """Milliseconds on a skewed group beside a normal one."""
    rows, stream = [], np.random.default_rng(0)
    for n in (300, 10_000, 1_000_000):
        values = np.where(stream.random(n) < 0.6, stream.gamma(2, size=n), stream.normal(10, 1.5, n))
        seconds, found = timed(lambda values=values: gmm.find_groups(values))
        joining, _ = timed(lambda fit=found.fit: Joining(fit.mixture, fit.data).groups())
        rows.append(
            {
                "n": n,
                "K": found.mixture.k,
                "groups": found.count,
                "find_groups": 1e3 * seconds,
                "joining": 1e3 * joining,
            }
        )
    return rows


if __name__ == "__main__":
    report(counts, icl, times)
