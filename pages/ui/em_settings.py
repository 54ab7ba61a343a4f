"""The row of controls above the EM page's player."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

import gmm_core as gmm
from gmm_core import Observations
from pages.experiment.dataset import Dataset
from pages.experiment.experiment import PARAMETERS, blurred, typed_start

from . import controls, grid, lecture, model, results, show, state

_STEP_SIZES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)


def row(dataset: Dataset) -> None:
    e, data = state.experiment(), dataset.complete
    with st.container(horizontal=True, vertical_alignment="bottom"):
        controls.number("k", "Components", width=130)
        _start_menu(data)
        if e.start != "typed" and gmm.STRATEGIES[e.start].is_random:
            controls.number("start_seed", "Seed", width=130)
        if controls.choice("compared", "Compare with", lecture.comparisons(dataset), width=190) == "gradient":
            sizes = {size: f"{size:g}" for size in sorted({*_STEP_SIZES, e.step_size})}
            controls.choice("step_size", "Step size", sizes, width=110)
        controls.folded("Start values", lambda: _start_values(data), 440 if data.d == 1 else 640)
        controls.folded("Options", lambda: _options(dataset))


def _options(dataset: Dataset) -> None:
    layers = {"truth": "The truth"} if dataset.truth else {}
    if dataset.labels is not None and dataset.complete.d == 1:
        layers["classes"] = "The classes' densities"
    controls.several("behind", "Show", layers | {"ghost": "The previous run"}, st.pills, selection_mode="multi")
    controls.axes(dataset.complete.names)
    stopping, known = st.tabs(["When to stop", "What is known"])
    with stopping:
        rules = {
            "likelihood": "The gain in log-likelihood is below the tolerance",
            "parameters": "Σ|Δmean|, Σ|Δvariance| and Σ|Δweight| are all below it",
        }
        controls.choice("rule", "Stop when", rules, st.radio)
        with st.container(horizontal=True):
            controls.tolerance("tol", "Tolerance")
            controls.number("max_iter", "At most this many iterations", step=50)
    with known:
        model.known_controls("", dataset.complete, state.experiment().k)


def start_from(mixture: gmm.Mixture, rounded: bool = False) -> dict[str, Any]:
    """The settings of a typed start. A drawn one may sit on a file's values, which must stay out of links."""
    e = state.experiment()
    is_private = e.source == "own" and e.start != "typed"
    return typed_start(blurred(mixture), rounded=True) if is_private else typed_start(mixture, rounded)


def _start_values(data: Observations) -> None:
    e, hint = state.experiment(), "Change any value to start from there."
    st.caption(f"{hint} A typed start has no correlations." if data.d > 1 else hint)
    try:
        start = start_from(results.start(data)) if e.start != "typed" else vars(e)
    except gmm.DataError as error:
        show.problem(error)
        return
    numbers = np.hstack([np.reshape(start[f"start_{name}"], (e.k, -1)) for name in PARAMETERS])
    of = [""] if data.d == 1 else [f": {name}" for name in data.names]
    grid.edit(
        "start",
        pd.DataFrame(numbers, columns=["Weight", *(kind + name for kind in ("Mean", "Sd") for name in of)]),
        _typed_settings,
    )
    grid.rescaling(e.start_weights)


def _start_menu(data: Observations) -> None:
    labels = {name: strategy.label for name, strategy in gmm.STRATEGIES.items()} | {"typed": "Typed values"}

    def choose(name: str) -> None:
        changes: dict[str, Any] = {"start": name}
        if name == "typed":
            controls.unfold("Start values")
            if not state.preview_update(**changes).start_means:  # None was typed before, so the last start is a draft.
                try:
                    changes = start_from(state.experiment().start_for(data))
                except gmm.DataError:  # With no start to copy, the page already says why.
                    return
        state.update(**changes)

    hint = "\n".join(f"- **{strategy.label}**: {strategy.description}" for strategy in gmm.STRATEGIES.values())
    controls.render_menu("start_menu", "Start", labels, state.experiment().start, choose, help=hint, width=220)


def _typed_settings(table: pd.DataFrame) -> dict[str, Any]:
    start = gmm.Mixture(table["Weight"], *np.hsplit(table.to_numpy()[:, 1:], 2))
    return typed_start(start) | {"start_weights": tuple(table["Weight"])}
