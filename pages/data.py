"""Data: generate, choose or bring the data that every other page uses."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from gmm_core import DataError, Decision, Mixture
from gmm_core.files import SAMPLES, sample_table
from gmm_core.words import counted, decimals_for
from pages.experiment.dataset import Dataset
from pages.experiment.experiment import MAX_K
from pages.experiment.presets import PRESETS, preset_of
from pages.experiment.snippet import SAVED_AS
from pages.ui import columns, controls, downloads, grid, inbox, main, navigation, results, show, state, upload

_GENERATOR = {
    "Weight": "weights",
    "Mean": "means",
    "Sd": "sds",
    "Mean 2": "means2",
    "Sd 2": "sds2",
    "Corr.": "correlations",
}


def render() -> None:
    settings, picture = st.columns([2, 3], gap="large")
    with picture:  # First, so that it repaints sooner.
        chart, reading, figures = st.container(), st.container(), st.container()
        try:
            with chart:
                _picture(dataset := results.dataset())
            with figures:
                _figures(dataset)
        except DataError as error:
            with chart:
                show.problem(error)
        except Exception as error:  # The controls must still be drawn, so that other data can be chosen.
            chart.exception(error)
    with settings:
        _source_menu()
        source = state.experiment().source
        table = sample_table(source) if source in SAMPLES else state.own_table()
        if source == "generated":
            _generator()
        elif table:
            columns.role_controls(table)
        upload.uploader()
    with reading:
        with st.container():  # The controls keep their place, and so stay open, whatever the notes.
            if table:
                columns.preview(table)
        upload.reading_controls()


def _source_menu() -> None:
    e, own = state.experiment(), state.own_data()
    labels = {key: f"Generated: {preset.title}" for key, preset in PRESETS.items()}
    labels |= {key: f"Real: {sample.title}" for key, sample in SAMPLES.items()} | (
        {"own": f"Yours: {own.name}"} if own else {}
    )
    if e.source == "generated":
        current = preset_of(e) or "edited"
    else:
        current = "missing" if e.source == "own" and not state.own_table() else e.source
    if current == "edited":
        st.session_state["edited"] = e
    if "edited" in st.session_state:
        labels["edited"] = "Generated: your own mixture"
    labels.setdefault(current, state.data_title())

    controls.render_menu("source", "Data", labels, current, _choose_source)
    if e.source in SAMPLES:
        st.caption(SAMPLES[e.source].credit)


def _choose_source(key: str) -> None:
    if key in PRESETS:
        state.update(**vars(PRESETS[key].experiment))
    elif key == "edited":
        state.update(**vars(st.session_state["edited"]))
    elif key in SAMPLES:
        state.update(**state.get_table_settings(key, sample_table(key)))
    elif key == "own":
        inbox.use_own_data()


def _generator() -> None:
    e = state.experiment()
    table = pd.DataFrame({column: getattr(e, field) for column, field in _GENERATOR.items() if getattr(e, field)})
    grid.edit("truth", table, _generator_settings, most=MAX_K)
    with st.container():
        grid.rescaling(e.weights)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        controls.number("n", "Points", step=100)
        controls.number("seed", "Seed")
        controls.choice(
            "counts",
            "Counts",
            {"random": "Random", "fixed": "Fixed"},
            help="Fixed: each component gets exactly its share.",
        )
    controls.render_switch("two_variables", "A second variable", bool(e.means2), _switch_second_variable)


def _switch_second_variable(is_on: bool) -> None:
    e, names = state.experiment(), ("means2", "sds2", "correlations")
    if is_on == bool(e.means2):  # A callback that was stopped is called again.
        return
    if e.means2:
        st.session_state["second variable"] = e.means2, e.sds2, e.correlations
        state.update(**dict.fromkeys(names, ()))
        return
    kept, fresh = st.session_state.get("second variable", ((), (), ())), (e.means, e.sds, (0.0,) * len(e.means))
    state.update(
        **{name: (*old, *new[len(old) :])[: len(new)] for name, old, new in zip(names, kept, fresh, strict=True)}
    )


def _generator_settings(table: pd.DataFrame) -> dict[str, Any]:
    if not 1 <= len(table) <= MAX_K:
        raise DataError(f"The table has {counted(len(table), 'row')}. Give it 1 to {MAX_K}, one for each component.")
    Mixture(table["Weight"], table.filter(like="Mean"), table.filter(like="Sd"))
    if "Corr." in table and not (valid := table["Corr."].abs() < 1).all():
        raise DataError(f"The correlation of component {valid.argmin() + 1} must be a number between −1 and 1.")
    resized = {"k": len(table)} if len(table) != len(state.experiment().weights) else {}
    return {_GENERATOR[column]: tuple(values) for column, values in table.items()} | resized


def _decisions(decisions: tuple[Decision, ...]) -> None:
    """A box for each, ticked while it is in force."""

    def switch(this: Decision, is_in_force: bool) -> None:
        # Other boxes may have changed since `decisions` were drawn, so the names come from the settings.
        undone = [name for name in state.experiment().undone if name != this.name]
        if is_in_force:  # A later rule's reading of the same value then goes too.
            later = decisions[decisions.index(this) :]
            same_value = {one.name for one in later if (one.variable, one.value) == (this.variable, float(this.value))}
            undone = [name for name in undone if name not in same_value]
        else:
            undone.append(this.name)
        state.update(undone=tuple(undone))

    if decisions:
        st.markdown("**Decided from the values.** Untick one to undo it.")
    for decision in decisions:
        key, label = f"decision: {decision.name}", show.plain(decision.note)
        controls.render_switch(key, label, not decision.is_undone, partial(switch, decision), st.checkbox)


def _picture(dataset: Dataset) -> None:
    e, data = state.experiment(), dataset.observations
    plain = [*data.names, e.count, e.weight]
    with st.container(horizontal=True):
        st.button("Find the groups", type="primary", on_click=navigation.request, args=("best_fit",))
        st.button("Watch EM fit it", on_click=navigation.request, args=("em",))
        downloads.rows("Data as CSV", SAVED_AS, dataset, plain)
    show.chart("The data", dataset.plot, **results.view(data))
    if data.d == 1 and not dataset.values.is_histogram:
        controls.slider("bins", "Bins", width=200)
    controls.axes(data.names)
    _decisions((dataset.logarithms if (e.log or e.any_shape) and data.is_positive else data).decisions)


def _figures(dataset: Dataset) -> None:
    data = dataset.observations
    decided = {decision.note for decision in data.decisions}
    show.notes(note for note in data.notes if note not in decided)
    figures = data.table().rename(columns=str.capitalize)
    places = decimals_for(figures["Sd"].min())
    show.table(figures, {name: show.decimals(name, 0 if name == "Count" else places) for name in figures.columns[1:]})


if __name__ == "__main__":
    main()
