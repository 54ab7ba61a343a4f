"""Fit with EM: one run of plain EM, step by step."""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st

import gmm_core as gmm
from gmm_core import TOLERANCES
from gmm_core.words import counted, sentences
from pages.experiment.dataset import Dataset
from pages.experiment.experiment import MAX_ADDED
from pages.ui import (
    against_truth,
    controls,
    downloads,
    em_settings,
    handouts,
    lecture,
    main,
    model,
    navigation,
    player,
    results,
    show,
    state,
    work,
)

_MAX_POINT_ROWS = 500
_AT_THE_START = {"iteration": 0, "before_e": True, "plays": False}
_HEIGHT, _HEIGHT_ALONE = "max(100vh - 280px, 400px)", "calc(100vh - 1.5rem)"


def render() -> None:
    e, dataset = state.experiment(), results.dataset()
    results.engine_for(dataset.complete)
    if not e.alone:
        em_settings.row(dataset)
    headline, stage = st.empty(), st.container()
    with stage:
        try:
            run = _run(dataset)
        except gmm.DataError as error:
            show.problem(error)
            return
        shown = lecture.lecture(dataset, run)
    _player(dataset, shown)
    if e.alone:
        return
    best = _best_fit(run)
    diagnosis = work.kept("diagnosis", run, lambda: run.diagnosis(best, dataset.truth))
    with headline.container(key="headline"):
        _headline(diagnosis, shown)
    _remarks(dataset, run, diagnosis, shown, best)
    panels: dict[str, Callable[[Dataset, gmm.Run], None]] = {
        "Convergence": _convergence,
        "Paths": _paths,
        "Responsibilities": _responsibilities,
    }
    if dataset.labels is not None:
        panels["Against the truth"] = against_truth.panel
    title, tab = controls.open_tab("em", [*panels, "Take it away"])
    with tab:
        panels.get(title, handouts.panel)(dataset, run)


def _run(dataset: Dataset) -> gmm.Run:
    def meanwhile(early: gmm.Run) -> None:
        with preview.container():
            st.info(f"This is iteration {early.iterations}. The whole run takes longer.")
            show.chart("The fit so far", early.plot_step, iteration=early.iterations, **results.view(early.data))

    progress, preview = st.container(), st.empty()
    with progress:
        run = results.run(results.with_added_points(dataset), results.start(dataset.complete), meanwhile)
    preview.empty()
    return run


def _player(dataset: Dataset, shown: lecture.Lecture) -> None:
    e = state.experiment()
    has_room = lecture.can_add_points(dataset) and len(e.added) < MAX_ADDED
    player.show(
        shown.film,
        _HEIGHT_ALONE if e.alone else _HEIGHT,
        player.position_of(e.iteration, e.before_e),
        plays=e.plays,
        on_stop=lambda iteration, before_e: state.update(
            iteration=min(iteration, 2_000), before_e=before_e, plays=False
        ),
        on_drag=lambda start: state.update(**em_settings.start_from(start, rounded=True), **_AT_THE_START),
        on_click=_add_point if has_room else None,
    )


def _add_point(place: list[float]) -> None:
    state.update(added=(*state.experiment().added, *(float(f"{value:.6g}") for value in place)), **_AT_THE_START)


def _best_fit(run: gmm.Run) -> gmm.Fit | None:
    e = state.experiment()
    with suppress(gmm.DataError):  # When no fit of this K is sound, there is nothing to fall short of.
        return results.best_fit(run.data, e.k, e.covariance, e.held)
    return None


def _headline(diagnosis: gmm.Diagnosis, shown: lecture.Lecture) -> None:
    mark = ":green[:material/check_circle:]" if diagnosis.is_best else ":orange[:material/warning:]"
    st.markdown(shown.sentence or f"{mark} **{diagnosis.headline}** {diagnosis.reason}")


def _remarks(
    dataset: Dataset, run: gmm.Run, diagnosis: gmm.Diagnosis, shown: lecture.Lecture, best: gmm.Fit | None
) -> None:
    e = state.experiment()
    hint = f"Drag a mean or a width to start from there{', with no tilt' if run.data.d > 1 else ''}."
    st.caption(sentences(shown.key, hint, "Click to add a point." if lecture.can_add_points(dataset) else ""))
    st.markdown(
        sentences(
            diagnosis.headline if shown.sentence else "",
            run.explanation,
            model.known_in_words(e.covariance, e.held, run.data.d),
        )
    )
    show.notes(run.notes)
    with st.container(horizontal=True):
        show.download("Every iteration, at full precision", "iterations.csv", run.table)
        if best and not diagnosis.is_best and not e.added:
            st.button("See the best fit", on_click=_open_best_fit)
        if e.added:
            label = f"Remove the {counted(len(e.added) // run.data.d, 'added point')}"
            st.button(label, on_click=state.update, kwargs={"added": ()})


def _open_best_fit() -> None:
    e = state.experiment()
    state.update(best_k=e.k, best_covariance=e.covariance, best_held=e.held, log=False, any_shape=False)
    navigation.request("best_fit")


def _convergence(dataset: Dataset, run: gmm.Run) -> None:
    picture, tolerances = st.columns(2, gap="large")
    with picture:
        now = min(state.experiment().iteration, run.iterations)
        show.chart("What the stopping rule watches, by iteration", run.plot_convergence, iteration=now)
    with tolerances:
        st.markdown("**Tolerance.** Where each would have stopped this run, and how far from the top it still was.")
        table = work.remembered("tolerance", run, run.tolerance_table, "Running it to the end")
        labels = {
            "tolerance": "Tolerance",
            "shortfall": "Log-lik. left",
            "weight_error": "Weight off by",
            "mean_error": "Mean off by",
            "sd_error": "Sd off by",
        }
        formats = {
            name: st.column_config.NumberColumn(label, format="%.0e" if name == "tolerance" else "%.2g")
            for name, label in labels.items()
        }
        show.table(table, formats | {"iteration": "Stops at"})
        if missing := len(TOLERANCES) - len(table):
            st.caption(
                "This run collapses, or is still moving after thousands of iterations, before it meets the last "
                f"{counted(missing, 'tolerance')}."
            )


def _paths(dataset: Dataset, run: gmm.Run) -> None:
    """With several variables, the mean and the sd are of the one across."""
    names, across = list(run.parameters()), results.view(run.data).get("axes", [0])[0]
    for column, name in zip(st.columns(3), (names[0], names[1 + across], names[1 + run.data.d + across]), strict=True):
        with column:
            show.chart(f"The path of each {name.partition('_')[0]}", run.plot_path, name=name)


def _responsibilities(dataset: Dataset, run: gmm.Run) -> None:
    iteration = min(state.experiment().iteration, run.iterations)
    st.markdown(f"Each component's posterior probability, under the parameters of **iteration {iteration}**.")
    so_far = work.kept("run so far", (run, iteration), lambda: run.until(iteration))
    if run.data.d == 1:
        curves, points = st.columns(2, gap="medium")
        with curves:
            show.chart(
                "Each component's responsibility along the axis", so_far.plot_responsibilities, **results.view(run.data)
            )
    else:
        points = st.container()

    with points:
        head = dataset.memberships(so_far, slice(_MAX_POINT_ROWS))
        first_added = -(1 + run.start.k + len(run.data.masses))
        own, added = head.columns[:first_added], head.columns[first_added:]
        fitted = [name for name in own if name in run.data.names] or list(own)
        formats = {name: show.decimals(f"Responsibility {j}", 4) for j, name in enumerate(added[1:], 1)}
        show.table(head[[*fitted, *added]], formats | {added[0]: "Likeliest"}, height=260)
        downloads.memberships("Every point's responsibilities", "responsibilities.csv", dataset, so_far)


if __name__ == "__main__":
    main()
