"""The EM page's figures and tables, for a handout or a report."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

import gmm_core as gmm
from gmm_core.charts import animation_file, figure_file, strip
from gmm_core.files import latex_table, markdown_table
from pages.experiment.dataset import Dataset
from pages.experiment.snippet import run_snippet

from . import lecture, publishing, results, show, state

_MOST_IN_A_STRIP = 8
_SLOW_STEPS, _LATER_FRAMES = 4, 8  # of the GIF: iterations shown step by step, and frames after them


def panel(dataset: Dataset, run: gmm.Run) -> None:
    e, view = state.experiment(), results.view(run.data)
    step: Callable[..., Any] = partial(run.plot_step, **view)
    chosen = st.multiselect(
        "Iterations for the strip",
        range(run.iterations + 1),
        sorted({min(iteration, run.iterations) for iteration in (0, 1, 5, run.iterations)}),
        max_selections=_MOST_IN_A_STRIP,
        width=440,
    )
    figures: dict[str, Callable[[], Any]] = {
        "This iteration": lambda: step(e.iteration, e.before_e),
        "The strip": lambda: strip([step(iteration) for iteration in sorted(chosen) or [0]]),
        "Convergence": run.plot_convergence,
        "The paths": lambda: strip([run.plot_path(name) for name in list(run.parameters())[:5]]),
    }
    for kind in ("svg", "png"):
        with st.container(horizontal=True):
            for title, figure in figures.items():
                name = f"{title.lower().replace(' ', '_')}.{kind}"
                show.download(f"{title}, {kind.upper()}", name, partial(_file, figure, kind))
    table, decimals = lecture.iteration_table(run)
    formats = {name: f".{places}f" if 0 <= places < 10 else ".4e" for name, places in decimals.items()}
    with st.container(horizontal=True):
        show.download("Animation, GIF", "em.gif", lambda: animation_file([step(*frame) for frame in _frames(run)]))
        show.download("Table, Markdown", "iterations.md", lambda: markdown_table(table, formats))
        show.download("Table, LaTeX", "iterations.tex", lambda: latex_table(table, formats))
    publishing.python_lines(
        "run", dataset, lambda file_name: run_snippet(e, dataset, results.start(dataset.complete), file_name)
    )


def _file(figure: Callable[[], Any], kind: str) -> bytes:
    return figure_file(figure(), kind)


def _frames(run: gmm.Run) -> list[tuple[int, bool]]:
    """The first iterations in half steps, then ever fewer."""
    first = [
        (iteration, before_e) for iteration in range(min(_SLOW_STEPS, run.iterations + 1)) for before_e in (True, False)
    ]
    later = np.geomspace(_SLOW_STEPS, max(run.iterations, _SLOW_STEPS), _LATER_FRAMES)
    return first + [(iteration, False) for iteration in sorted({min(round(one), run.iterations) for one in later})]
