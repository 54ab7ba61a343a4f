"""An estimate beside what is known to be true."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gmm_core.basics import DataError, Floats, Ints
from gmm_core.model.matching import best_assignment, match
from gmm_core.model.mixture import Mixture
from gmm_core.notebook import as_html


@dataclass(frozen=True, eq=False, repr=False)
class Agreement:
    """How the likeliest components agree with the true classes.

    Attributes
    ----------
    counts : DataFrame
        The confusion table: a row for each class, and a column for each component.
    """

    counts: pd.DataFrame

    @staticmethod
    def of(labels: pd.Categorical, components: Ints, columns: pd.Index, counts: Floats | None = None) -> Agreement:
        known, classes, k = (labels.codes >= 0) & (components >= 0), len(labels.categories), len(columns)
        if not known.any():
            raise DataError("No row has both a label and a component. Choose other labels.")
        places = labels.codes[known].astype(int) * k + components[known]
        cells = np.bincount(places, None if counts is None else counts[known], classes * k).astype(int)
        rows = pd.Index(labels.categories, name="class")
        return Agreement(pd.DataFrame(cells.reshape(classes, k), rows, columns))

    @property
    def share_correct(self) -> float:
        """The share of rows in their true class, when components and classes are matched at their best."""
        counts = self.counts.to_numpy(float)
        return float(counts[best_assignment(-counts)].sum() / counts.sum())

    @property
    def adjusted_rand_index(self) -> float:
        """1 when the two groupings agree, about 0 when they are unrelated (Hubert and Arabie 1985)."""

        def pairs(sizes: Any) -> float:
            return float((sizes * (sizes - 1.0) / 2).sum())

        counts = self.counts.to_numpy()
        by_class, by_component = pairs(counts.sum(axis=1)), pairs(counts.sum(axis=0))
        by_chance, most = by_class * by_component / max(pairs(counts.sum()), 1), (by_class + by_component) / 2
        return (pairs(counts) - by_chance) / (most - by_chance) if most > by_chance else 1.0

    def _headline(self) -> str:
        return (
            f"{self.share_correct:.1%} of rows in their true class; adjusted Rand index {self.adjusted_rand_index:.3f}"
        )

    def __repr__(self) -> str:
        return f"{self._headline()}\n{self.counts.to_string()}"

    def _repr_html_(self) -> str:
        return as_html(self._headline(), self.counts.reset_index())


def beside_truth(estimate: Mixture, truth: Mixture, names: tuple[str, ...] = ()) -> pd.DataFrame:
    """A row for each parameter of each matched component: estimate, truth and error."""
    ours, theirs = match(estimate, truth)
    table = estimate.table(names).iloc[ours].melt("component", var_name="parameter", value_name="estimate")
    table["truth"] = truth.table(names).iloc[theirs].melt("component")["value"]
    return table.assign(error=table["estimate"] - table["truth"]).sort_values(
        "component", kind="stable", ignore_index=True
    )


def distance_from(truth: Mixture, means: Floats) -> Floats:
    """For each of S × K × d sets of means, the mean distance from the true ones under the best matching."""
    costs = np.linalg.norm(means[:, :, None] - truth.means.reshape(truth.k, -1), axis=-1)
    return np.array([cost[best_assignment(cost)].mean() for cost in costs])
