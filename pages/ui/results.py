"""What the current Experiment gives: each result with the settings that it depends on."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import streamlit as st

import gmm_core as gmm
from gmm_core import COVARIANCES, Observations, Progress
from pages.experiment.dataset import Dataset, load_dataset
from pages.experiment.experiment import as_fixed

from . import state
from .work import kept, ready_engine, remembered

# Points × components × iterations that take about a second.
_FIRST_LOOK = 120_000_000
_SKETCH_BINS = 40


def dataset() -> Dataset:
    e, own = state.experiment(), state.own_table()

    return kept("dataset", own, lambda: load_dataset(e, own))


def engine_for(data: Observations) -> Observations:
    """These data, once the engine can fit them."""
    with st.empty():
        ready_engine(data)
    return data


def with_added_points(dataset: Dataset) -> Observations:
    """What the EM page fits."""
    added = state.experiment().added
    return kept("added", (dataset, added), lambda: dataset.with_points(added)) if added else dataset.complete


def view(data: Observations) -> dict[str, Any]:
    """The bins, or the pair of axes, as every `plot` takes them."""
    e = state.experiment()
    return {"bins": e.bins} if data.d == 1 else {"axes": (min(e.across, data.d - 1), min(e.up, data.d - 1))}


def sketches(data: Observations, mixtures: Iterable[gmm.Mixture]) -> list[str]:
    ground = gmm.charts.view_of(data, _SKETCH_BINS, view(data).get("axes", ()))
    return [gmm.charts.sketch(ground, mixture) for mixture in mixtures]


def start(data: Observations) -> gmm.Mixture:
    e = state.experiment()
    return remembered("start", (data, e.key("model", "start")), lambda _: e.start_for(data))


def run(data: Observations, first: gmm.Mixture, meanwhile: Callable[[gmm.Run], None]) -> gmm.Run:
    """A long run hands its first iterations to `meanwhile` before it computes the rest."""
    e = state.experiment()

    def compute(progress: Progress) -> gmm.Run:
        run_for = partial(
            gmm.run_em,
            data,
            first,
            tol=e.tol,
            stop=e.rule,
            covariance=e.covariance,
            fixed=as_fixed(e.held),
            progress=progress,
        )
        early = run_for(min(e.max_iter, _FIRST_LOOK // (data.size * e.k * data.d) + 1))
        if early.status != "iteration limit" or early.iterations == e.max_iter:
            return early
        meanwhile(early)
        return run_for(e.max_iter)

    return remembered("run", (data, e.key("model", "start", "rule")), compute, "Running EM")


def study(data: Observations) -> gmm.Study:
    e = state.experiment()

    def compute(progress: Progress) -> gmm.Study:
        rule = e.study_max_iter, e.study_tol
        return gmm.study_starts(
            data,
            e.k,
            e.n_starts,
            e.strategies,
            e.study_seed,
            *rule,
            covariance=e.covariance,
            fixed=as_fixed(e.held),
            progress=progress,
        )

    return remembered("study", (data, e.key("model", "study")), compute, "Running every start")


def choices(data: Observations) -> dict[str, gmm.Choice]:
    """The choice of K for the covariance type, or for each type when they are compared."""
    e = state.experiment()
    types = COVARIANCES if e.best_covariance == "compare" else (e.best_covariance,)

    def compute(progress: Progress) -> dict[str, gmm.Choice]:
        found: dict[str, gmm.Choice] = {}
        for name in types:
            found[name] = gmm.choose_k(
                data, e.max_k, covariance=name, progress=lambda share: progress((len(found) + share) / len(types))
            )
        return found

    return remembered("choices", (data, e.key("choice")), compute, "Trying each number of components")


def groups(data: Observations) -> gmm.Groups:
    e = state.experiment()
    covariance = e.best_covariance if e.best_covariance in COVARIANCES else "full"

    def compute(progress: Progress) -> gmm.Groups:
        return gmm.find_groups(data, e.best_k or None, covariance=covariance, progress=progress)

    return remembered("groups", (data, e.best_k, covariance), compute, "Finding the groups")


def best_fit(data: Observations, k: int, covariance: str, held: tuple[float | None, ...]) -> gmm.Fit:
    def compute(progress: Progress) -> gmm.Fit:
        return gmm.fit(data, k, covariance=covariance, fixed=as_fixed(held), progress=progress)

    return remembered("fit", (data, k, covariance, held), compute, "Searching for the best fit")
