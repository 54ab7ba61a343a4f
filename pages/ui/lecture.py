"""What the EM page's player shows: the run, what is drawn behind it, and what is compared with it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

import gmm_core as gmm
from gmm_core import Progress
from gmm_core.charts import FEW, Backdrop, Line, Reel, Spec, class_lines, colour_of, ghost_lines, true_lines, view_of
from gmm_core.learning import Rival, gradient_ascent, k_means
from gmm_core.words import counted, decimals_for, listed, sentences
from pages.experiment.dataset import Dataset
from pages.experiment.experiment import as_fixed

from . import model, results, state, work
from .player import Film

_MAX_CELLS = 40_000  # of the table: under half a megabyte
_SMALLEST_SAMPLE = 20
_SYMBOLS = {"weight": "w", "mean": "μ", "sd": "σ", "corr": "ρ"}
_KEYS = {
    "truth": "Dashed: the truth.",
    "class": "Dotted: each true class's own density.",
    "ghost": "Grey: the previous run.",
}


class Lecture(NamedTuple):
    film: Film
    sentence: str  # on what is compared
    key: str


def comparisons(dataset: Dataset) -> dict[str, str]:
    """Those that suit these data."""
    labels = {"": "Nothing", "kmeans": "k-means", "gradient": "Gradient ascent"}
    if dataset.complete.d > 1:
        labels["covariances"] = "Covariance types"
    if len(dataset.values) >= 5 * _SMALLEST_SAMPLE and not dataset.values.is_histogram:
        labels["sizes"] = "Fewer points"
    return labels


def can_add_points(dataset: Dataset) -> bool:
    data = dataset.complete
    return data.n <= FEW and data.d <= 2 and not data.intervals.size and not data.is_truncated


def lecture(dataset: Dataset, run: gmm.Run) -> Lecture:
    e = state.experiment()
    compared, ghost = e.compared if e.compared in comparisons(dataset) else "", _previous(run)
    ghost = ghost if "ghost" in e.behind else None

    def compute(progress: Progress) -> Lecture:
        own = _reel(dataset, run, "EM" if compared else "", ghost)
        if compared == "covariances":
            reels, sentence = _covariance_types(dataset, run)
        elif compared == "sizes":
            reels, sentence = _smaller_samples(dataset, run)
        elif compared:
            rival = k_means(run, progress) if compared == "kmeans" else gradient_ascent(run, e.step_size, progress)
            title = comparisons(dataset)[compared]
            theirs = replace(
                own,
                history=rival.history,
                title=title,
                score=rival.score,
                has_spreads=rival.has_spreads,
                top=own.spans[1, 1],
            )
            reels, sentence = [own, theirs], sentences(rival.sentence, _agreements(dataset, run, rival))
        else:
            reels, sentence = [own], ""
        key = sentences(*(_KEYS[kind] for kind in dict.fromkeys(line.kind for line in reels[0].lines)))
        return Lecture(
            Film(reels, _table(run)), sentence, sentences(key, own.view.key if isinstance(own.view, Backdrop) else "")
        )

    settings = (compared, e.step_size, e.behind, *results.view(run.data).values())
    return work.remembered("lecture", (run, ghost, settings), compute, "Running the comparison")


def _previous(run: gmm.Run) -> gmm.Mixture | None:
    """Where the run before this one ended, on the same data."""
    source = state.experiment().key("data")
    was_of, before, latest = st.session_state.get("ends", (None, None, None))
    if was_of != source:
        before = None
    elif latest != run.mixture:
        before = latest
    st.session_state["ends"] = source, before, run.mixture
    return before


def _reel(
    dataset: Dataset, run: gmm.Run, title: str, ghost: gmm.Mixture | None = None, on: gmm.Run | None = None
) -> Reel:
    """With `on`, it has that run's axes."""
    view = view_of((on or run).data, **results.view(run.data), also_show=run.start, is_roomy=can_add_points(dataset))
    view = view.with_data(run.data) if on else view

    def lines() -> Iterator[Line]:
        behind = state.experiment().behind
        if ghost:
            yield from ghost_lines(ghost, view)
        if dataset.truth and "truth" in behind:
            yield from true_lines(dataset.truth, run.mixture, run.colour_order, view)
        if dataset.labels is not None and "classes" in behind and isinstance(view, Backdrop):
            yield from class_lines(dataset.values, dataset.labels, view)

    return Reel(run.history, view, run.colour_order, title, lines=list(lines()))


def _again(run: gmm.Run, data: gmm.Observations, covariance: str) -> gmm.Run:
    e = state.experiment()
    start = results.start(results.dataset().complete)
    again = gmm.run_em(data, start, e.max_iter, e.tol, e.rule, covariance=covariance, fixed=as_fixed(e.held))
    return again.coloured_as(run)


def _covariance_types(dataset: Dataset, run: gmm.Run) -> tuple[list[Reel], str]:
    own = state.experiment().covariance
    runs = {own: run} | {kind: _again(run, run.data, kind) for kind in gmm.COVARIANCES if kind != own}
    sentence = (
        "Full: any ellipses. Tied: one ellipse for all. Diagonal: no tilt. Spherical: circles, in the data's units."
    )
    return [_reel(dataset, one, model.COVARIANCE_LABELS[kind]) for kind, one in runs.items()], sentence


def _smaller_samples(dataset: Dataset, run: gmm.Run) -> tuple[list[Reel], str]:
    rows = len(dataset.values)
    sizes = np.geomspace(rows, max(rows / 100, _SMALLEST_SAMPLE), 3)[1:].round(-1)
    runs = [run, *(_again(run, dataset.sample(size).complete, state.experiment().covariance) for size in sizes)]
    weights = listed(f"{one.mixture.weights[0]:.2f}" for one in runs)
    truth = f", where the true weights are {listed(f'{w:.2f}' for w in dataset.truth.weights)}" if dataset.truth else ""
    sentence = f"From one start, the first weight ends at {weights}{truth}. An estimate's error shrinks as 1/√n."
    return [replace(_reel(dataset, one, counted(one.data.n, "point"), on=run), score="") for one in runs], sentence


def _agreements(dataset: Dataset, run: gmm.Run, rival: Rival) -> str:
    if dataset.labels is None or rival.has_spreads:
        return ""
    ours, theirs = (one.agreement(dataset.values, dataset.labels).share_correct for one in (run, rival))
    return f"It puts {theirs:.0%} in their true class; EM puts {ours:.0%}."


def iteration_table(run: gmm.Run) -> tuple[pd.DataFrame, dict[str, int]]:
    """The table for people to read, and each column's decimals. −1 is for a power of ten."""
    table, (k, d) = run.table(), (run.start.k, run.data.d)
    table.loc[0, ["gain", "change"]] = np.nan
    scales = [decimals_for(scale, 4) for scale in run.mixture.sds.reshape(k, d).max(axis=0)]
    each = [4, *scales, *scales, *[4] * (d * (d - 1) // 2)]
    decimals = dict(zip(table, [0, *each * k, 4, -1, -1], strict=True))
    unwatched = "change" if run.rule.stop == "likelihood" else "gain"
    return table.drop(columns=unwatched), decimals


def _table(run: gmm.Run) -> Spec:
    table, decimals = iteration_table(run)
    table.insert(1, "log_likelihood", table.pop("log_likelihood"))  # In view, however wide the table.
    if 2 * (ends := _MAX_CELLS // table.shape[1] // 2) < len(table):
        table = pd.concat([table[:ends], table[-ends:]])
    table = table.round({name: places for name, places in decimals.items() if 0 <= places < 10})
    rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    return {"columns": [_heading(name, run) | {"decimals": decimals[name]} for name in table], "rows": rows}


def _heading(name: str, run: gmm.Run) -> Spec:
    kind, *variables, number = name.split("_") if name[-1].isdigit() else (name, "")
    if not number:
        return {
            "label": {"iteration": "Iter.", "log_likelihood": "Log-lik."}.get(name, name.capitalize()),
            "colour": "",
        }
    subscript = number.translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))
    return {
        "label": " ".join([_SYMBOLS[kind] + subscript, *variables]),
        "colour": colour_of(run.colour_order[int(number) - 1]),
    }
