"""Starting points: where does EM lead, from where, and how soon?"""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

import gmm_core as gmm
from gmm_core import Observations
from gmm_core.charts import outcome_colour
from gmm_core.words import counted, listed, percent
from pages.experiment.experiment import typed_start
from pages.ui import controls, main, model, navigation, results, show, state, work

_IN_VIEW, _MAX_OPTIMA = 4, 12
_LABELS = {name: strategy.label for name, strategy in gmm.STRATEGIES.items()}
_OTHER_ENDS = {"collapsed": "collapse", "emptied": "empty a component", "stalled": "end with two components the same"}


def render() -> None:
    if state.experiment().tab == "Tolerance":  # A stored link may ask for that table here.
        state.update(tab="Convergence")
        st.switch_page(navigation.page("em"))
    e, dataset = state.experiment(), results.dataset()
    data = results.engine_for(dataset.complete)
    _settings()
    try:
        study = results.study(data)
    except gmm.DataError as error:
        where = "Components, above" if e.strategies else "Strategies, under More settings"
        show.problem(gmm.DataError(f"{error} See {where}."))
        return
    with st.container(key="headline"):
        st.markdown(study.verdict)
    optima, basins = st.columns([4, 3], gap="medium")
    with optima:
        _optima(study, data, range(min(len(study.optima), _IN_VIEW)))
        _other_ends(study)
    show.notes([*study.notes, model.known_in_words(e.covariance, e.held, data.d)])
    more = ["More optima"] if len(study.optima) > _IN_VIEW else []
    title, tab = controls.open_tab("starts", ["Strategies", "Every path", *more, "All runs"])
    with tab:
        if title == "Strategies":
            show.chart("How often each strategy leads to the best optimum", study.plot_strategies)
        elif title == "Every path":
            st.markdown("Click a path to replay it.")
            show.chart(
                "Log-likelihood of every run by iteration",
                study.plot,
                show.Pick("run", lambda row: _replay_run(study, row)),
            )
        elif title == "More optima":
            _optima(study, data, range(_IN_VIEW, min(len(study.optima), _MAX_OPTIMA)), columns=4)
        else:
            _all_runs(study, dataset.truth)
    with basins:  # The slowest part comes last.
        _basins(study)


def _settings() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        controls.number("k", "Components", width=130)
        controls.number("n_starts", "Starts of each kind", step=10, width=150)
        controls.number("study_seed", "Seed", width=130)
        with st.popover("More settings"):
            controls.several("strategies", "Strategies", _LABELS)
            st.caption("These two stop the runs in the tabs and their replays. They do not change where a start leads.")
            controls.tolerance("study_tol", "Stop when the gain in log-likelihood is below")
            controls.number("study_max_iter", "At most this many iterations", step=100)


def _optima(study: gmm.Study, data: Observations, which: range, columns: int = 2) -> None:
    table, cells = study.optima_table(), []
    for _ in which[::columns]:
        cells += st.columns(min(columns, len(which)))
    pictures = work.kept(
        "optima",
        (study, which, *results.view(data).values()),
        lambda: results.sketches(data, study.optima[which.start : which.stop]),
    )
    for at, picture, cell in zip(which, pictures, cells, strict=False):
        row, colour = table.iloc[at], outcome_colour(f"optimum {at + 1}")
        with cell, st.container(border=True, key=f"card-optimum-{at}", height="stretch", gap="xxsmall"):
            name = f"Optimum {at + 1}" if at else "Optimum 1, the best"
            label = f':color[■]{{foreground="{colour}"}} **{name}**: {percent(row["share"])} of starts'
            st.button(label, type="tertiary", on_click=_replay_optimum, args=(study, at))
            st.image(picture, width="stretch")
            st.markdown(
                f"Log-likelihood {row['log_likelihood']:,.2f}".replace(" -", " −")
                + (f". {row['why']}" if row["why"] else "")
            )


def _other_ends(study: gmm.Study) -> None:
    runs = study.table()
    endings = Counter(runs["outcome"][runs["optimum"] == 0]).most_common()
    others = f"Of the starts, {listed(f'{count} {_OTHER_ENDS[name]}' for name, count in endings)}. " if endings else ""
    hidden = len(study.optima) - _MAX_OPTIMA
    lesser = f" All runs has {counted(hidden, 'lesser one')} too." if hidden > 0 else ""
    st.caption(f"{others}Click an optimum, or a cell of the map, to watch a run that leads there.{lesser}")


def _basins(study: gmm.Study) -> None:
    picture, names = st.container(), {name: name.capitalize() for name in study.basin_axes}
    if len(names) < 2:
        st.info("The map needs two starting values that are free. Hold fewer, under Options on the EM page.")
        return
    with st.container(horizontal=True):
        across = controls.choice("map_x", "Across", names)
        up = controls.choice("map_y", "Up", {name: label for name, label in names.items() if name != across})
        colour = controls.choice("map_colour", "Colour by", {"optimum": "Optimum", "iterations": "Iterations"})
    st.caption("The other starting values are those of the Quantiles start.")
    with picture:
        try:
            basins = work.remembered(
                "basins",
                (study, across, up),
                lambda progress: study.basin_map((across, up), progress=progress),
                "Mapping the basins",
            )
        except gmm.DataError as error:
            show.problem(gmm.DataError(f"{error} See Across and Up, below."))
            return
        if colour == "iterations":
            work.remembered("basin runs", basins, basins.table, "Running every cell to its end")
        pick = show.Pick("cell", lambda cell: _replay(**typed_start(basins.start(cell))))
        show.chart("Where EM leads from each start on a grid", basins.plot, pick, colour=colour)


def _all_runs(study: gmm.Study, truth: gmm.Mixture | None) -> None:
    def selected() -> None:
        for row in st.session_state["run"]["selection"]["rows"]:
            _replay_run(study, row)

    table = study.table()
    formats = {name: name.capitalize() for name in table} | {
        "optimum": None,
        "outcome": "Leads to",
        "needed": "Iterations needed",
        "log_likelihood": show.decimals("Log-likelihood", 4),
    }
    shown = table.assign(strategy=table["strategy"].map(_LABELS)).replace(np.inf, pd.NA)
    show.table(shown, formats, height=300, key="run", on_select=selected, selection_mode="single-row")
    with st.container(horizontal=True):
        show.download("All runs, with their starts and ends", "runs.csv", study.full_table)
        show.download("The strategies", "strategies.csv", lambda: study.strategies_table(truth))


def _replay_optimum(study: gmm.Study, at: int) -> None:
    """By the run that gets there soonest."""
    runs = study.table().query(f"optimum == {at + 1}")
    if len(runs):
        _replay_run(study, runs["needed"].idxmin())
    else:
        _replay(**typed_start(study.optima[at]))


def _replay_run(study: gmm.Study, row: int) -> None:
    _replay(start=study.strategies[row], start_seed=study.seeds[row], start_weights=())


def _replay(**start: Any) -> None:
    e = state.experiment()
    state.update(**start, rule="likelihood", tol=e.study_tol, max_iter=e.study_max_iter, added=())
    navigation.request("em")


if __name__ == "__main__":
    main()
