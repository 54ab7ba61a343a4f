"""What plain EM does from each start under the user's own rule: where it stops, and the way there."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gmm_core.basics import Floats, Ints

from .design import Ends

_DRAWN = 28  # checkpoints: enough for a smooth path on a log axis


@dataclass(frozen=True, eq=False)
class Survey:
    checkpoints: Ints
    # For each run:
    log_likelihoods: Floats
    iterations: Ints
    statuses: list[str]
    paths: Floats  # the log-likelihood at each checkpoint; NaN once it has ended

    @staticmethod
    def of(parts: Iterable[Ends]) -> Survey:
        columns = []
        for ends in parts:
            wanted = np.r_[0, np.geomspace(1, ends.checkpoints[-1], _DRAWN) - 1e-9]
            drawn = np.unique(ends.checkpoints.searchsorted(wanted))
            columns.append((ends.log_likelihoods, ends.iterations, list(map(str, ends.stops)), ends.paths[:, drawn]))
        log_likelihoods, iterations, statuses, paths = map(np.concatenate, zip(*columns, strict=True))
        return Survey(ends.checkpoints[drawn], log_likelihoods, iterations, statuses.tolist(), paths)

    def path_table(self, runs: Ints) -> pd.DataFrame:
        """These runs' log-likelihoods at each checkpoint after the start, and at their ends."""
        iterations = np.c_[np.tile(self.checkpoints, (len(runs), 1)), self.iterations[runs]]
        log_likelihoods = np.c_[self.paths[runs], self.log_likelihoods[runs]]
        row, column = np.nonzero(np.isfinite(log_likelihoods) & (iterations > 0))
        return pd.DataFrame(
            {
                "run": runs[row].astype(np.int32),
                "iteration": iterations[row, column].astype(np.int32),
                "log_likelihood": log_likelihoods[row, column],
            }
        )
