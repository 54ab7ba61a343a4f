"""What is known about the mixture: the controls that the EM page and the Best fit page share."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from gmm_core import Observations, run_em
from gmm_core.words import counted, listed
from pages.experiment.experiment import Held, as_fixed

from . import controls, grid, state

COVARIANCE_LABELS = {"full": "Full", "tied": "Tied", "diag": "Diagonal", "spherical": "Spherical"}


def covariance_control(prefix: str, data: Observations, extras: dict[str, str] | None = None) -> str:
    """`prefix` is "best_" for the Best fit page's own settings."""
    if data.d > 1:
        return controls.choice(f"{prefix}covariance", "Covariances", COVARIANCE_LABELS | (extras or {}))
    labels = {"full": "Each its own", "tied": "All equal"}
    return controls.choice(f"{prefix}covariance", "The components' variances", labels, st.radio, horizontal=True)


def known_controls(prefix: str, data: Observations, k: int, covariance_extras: dict[str, str] | None = None) -> None:
    covariance = covariance_control(prefix, data, covariance_extras)
    if data.d > 1:
        return
    hint = "Type a value to hold it fixed. An empty cell is fitted. The EM and Best fit pages each keep their own."
    st.caption(f"{hint} Means and sds are of the logarithms." if data.log else hint)
    held = np.array(getattr(state.experiment(), f"{prefix}held") or [None] * 3 * k, dtype=float).reshape(3, -1)
    table = pd.DataFrame(held.T, pd.RangeIndex(1, k + 1, name="Component"), ["Weight", "Mean", "Sd"])

    def settings(edited: pd.DataFrame) -> dict[str, Any]:
        values = tuple(None if np.isnan(value) else value for value in edited.to_numpy().T.ravel().tolist())
        if fixed := as_fixed(values):
            run_em(data, k, max_iter=0, covariance=covariance, fixed=fixed)  # It refuses what is impossible.
        return {f"{prefix}held": values if fixed else ()} | ({f"{prefix}k": k} if fixed else {})

    grid.edit(f"{prefix}held", table, settings, placeholder="free")


def known_in_words(covariance: str, held: Held, d: int) -> str:
    """Empty when nothing is assumed."""
    parts = []
    if d == 1 and covariance == "tied":
        parts.append("equal variances")
    elif d > 1 and covariance != "full":
        parts.append(f"{COVARIANCE_LABELS[covariance].lower()} covariances")
    if count := sum(value is not None for value in held):
        parts.append(f"{counted(count, 'value')} held fixed")
    return f"With {listed(parts)}." if parts else ""
