"""Best fit: the answer first, then what is needed to publish it."""

from collections.abc import Callable, Sequence

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import gmm_core as gmm
from gmm_core import Observations
from gmm_core.words import spelled
from pages.experiment.dataset import Dataset
from pages.experiment.experiment import MAX_K
from pages.ui import against_truth, controls, estimates, main, model, paper, publishing, results, show, state, work

_SHAPES = {"any": "Any", "normal": "Normal", "log": "Log-normal"}


def render() -> None:
    e, dataset = state.experiment(), results.dataset()
    sentence = st.empty()
    picture, numbers = st.columns([11, 10], gap="medium")
    settings = numbers.container(horizontal=True, vertical_alignment="bottom")
    with settings:
        _shape_menu(dataset.observations)
    page = _groups if e.any_shape else _components
    page(dataset, sentence, picture, settings, numbers)


def _groups(
    dataset: Dataset,
    sentence: DeltaGenerator,
    picture: DeltaGenerator,
    settings: DeltaGenerator,
    numbers: DeltaGenerator,
) -> None:
    data, count = dataset.observations, state.experiment().best_k
    try:
        with picture:
            found = results.groups(results.engine_for(data))
    except gmm.DataError:
        with settings:  # The way back from a number that the data cannot hold.
            _count_menu("Groups", "As many as are found")
        raise
    with settings:
        _count_menu("Groups", "As many as are found" if count else f"{found.count}, as found")
        controls.folded("What is known", lambda: model.covariance_control("best_", data))
    _answer(found, found.fit, sentence, picture)
    with numbers:
        estimates.of_groups(found)
        show.decisions(found.data.notes)
        _other_reading(found)
        cautions = [caution for caution in found.cautions if caution != found.other_reading]
        show.notes([model.known_in_words(found.fit.covariance, (), data.d), *cautions])

    def components() -> None:
        st.markdown("These normal curves draw the groups. Each wears its group's colour.")
        _component_table(found.fit, found.colour_order)
        _criteria(found.choice, {})
        paper.one_more(found.fit)

    _tabs(dataset, found, found.fit, "Components", components, found.methods)


def _components(
    dataset: Dataset,
    sentence: DeltaGenerator,
    picture: DeltaGenerator,
    settings: DeltaGenerator,
    numbers: DeltaGenerator,
) -> None:
    e = state.experiment()
    data = dataset.logarithms if e.log else dataset.observations
    with picture:
        choices = results.choices(results.engine_for(data))
    choice = min(choices.values(), key=lambda one: one.best.bic)
    with settings:
        _count_menu("Components", f"{choice.k}, chosen by BIC")
        extras = {"compare": "Compare all four by BIC"}
        controls.folded("What is known", lambda: model.known_controls("best_", data, e.best_k or choice.k, extras))
    with picture:
        found = _fit(data, choice)
    _answer(found, found, sentence, picture)
    with numbers:
        _component_table(found)
        show.decisions(data.notes)
        show.notes(
            [
                model.known_in_words(found.covariance, e.best_held, data.d),
                *(choice if found is choice.best else found).cautions,
            ]
        )
        skew = st.container()

    def criteria() -> None:
        _criteria(choice, choices)
        if not e.best_held:
            paper.one_more(found)

    is_chosen = found is choice.best and not e.best_k
    _tabs(dataset, found, found, "How many components?", criteria, choice.methods if is_chosen else found.methods)
    with skew:
        note, matters = work.remembered("skew", choice, choice.skew_advice, "Trying the log scale")
        if matters:
            st.info(f"{note} Choose the **Log-normal** shape to see it.", icon=":material/lightbulb:")
        else:
            show.notes([note])


def _shape_menu(data: Observations) -> None:
    e = state.experiment()
    labels = {shape: label for shape, label in _SHAPES.items() if shape != "log" or e.log or data.is_positive}

    def choose(shape: str) -> None:
        state.update(any_shape=shape == "any", log=shape == "log", best_k=0)

    current = "any" if e.any_shape else "log" if e.log else "normal"
    hint = "Any: a group may be skewed, flat or heavy-tailed. Otherwise each component is reported by itself."
    controls.render_menu("shape", "Shape", labels, current, choose, help=hint, width=140)


def _count_menu(label: str, automatic: str) -> None:
    controls.choice("best_k", label, {0: automatic} | {k: str(k) for k in range(1, MAX_K + 1)}, width=180)


def _answer(found: gmm.Fit | gmm.Groups, beneath: gmm.Fit, sentence: DeltaGenerator, picture: DeltaGenerator) -> None:
    with picture:
        show.chart("The best fit over the data", found.plot, **publishing.figure_options(beneath))
        controls.axes(found.data.names)
    sentence.markdown(f"#### {show.plain(found.sentence)}")


def _other_reading(found: gmm.Groups) -> None:
    if count := found.other_count:
        st.info(found.other_reading, icon=":material/balance:")
        if count <= MAX_K:
            st.button(f"See it as {spelled(count, 'group')}", on_click=state.update, kwargs={"best_k": count})


def _tabs(
    dataset: Dataset,
    found: gmm.Fit | gmm.Groups,
    beneath: gmm.Fit,
    title: str,
    criteria: Callable[[], None],
    methods: Callable[[], str],
) -> None:
    panels: dict[str, Callable[[], None]] = {} if isinstance(found, gmm.Groups) else {title: criteria}
    if found.data.d == 1:
        panels["Cut-offs"] = lambda: publishing.cutoffs(found)
        panels["Does it fit?"] = lambda: publishing.goodness(beneath)
    if dataset.labels is not None:
        panels["Against the truth"] = lambda: against_truth.panel(dataset, found)
    panels[title] = criteria
    if isinstance(found, gmm.Groups) and found.count + len(found.masses) > 1 and paper.comparable_columns(dataset):
        panels["Shares by"] = lambda: paper.shares(dataset, found)
    panels["Bootstrap"] = lambda: publishing.bootstrap(beneath, found.colour_order)
    panels["New rows"] = lambda: paper.new_rows(found)
    panels["Take it away"] = lambda: publishing.take_away(dataset, found, methods)
    chosen, tab = controls.open_tab("best_fit", list(panels))
    with tab:
        panels[chosen]()


def _fit(data: Observations, choice: gmm.Choice) -> gmm.Fit:
    e = state.experiment()
    if (k := e.best_k or choice.k) in choice.fits.keys() - choice.rough and not e.best_held:
        return choice.fits[k]
    return results.best_fit(data, k, choice.best.covariance, e.best_held)


def _component_table(found: gmm.Fit, order: Sequence[int] = ()) -> None:
    if found.mixture.d == 1:
        estimates.of_components(found.table(), found, order)
    else:
        show.by_variable(found.mixture, found.data.names, order)
    rows = f"n = {found.data.n:,.0f}{', besides the point masses' if found.masses else ''}"
    st.caption(f"Log-likelihood {found.log_likelihood:,.4f} · BIC {found.bic:,.2f} · {rows}")


def _criteria(choice: gmm.Choice, choices: dict[str, gmm.Choice]) -> None:
    st.markdown(choice.clarity)
    curve, pictures = st.columns([2, 3], gap="medium")
    with curve:
        show.chart("BIC and AIC against the number of components", choice.plot)
        if not state.experiment().any_shape:
            controls.number("max_k", "Try up to", width=130)
    with pictures:
        sketches = results.sketches(choice.best.data, (found.mixture for found in choice.fits.values()))
        table = choice.table()
        table.insert(1, "fit", table["k"].map(dict(zip(choice.fits, sketches, strict=True))))
        figures = {
            name: show.decimals(label, 2)
            for name, label in (("log_likelihood", "Log-likelihood"), ("bic", "BIC"), ("aic", "AIC"))
        }
        formats = figures | {"k": "Components", "fit": st.column_config.ImageColumn("Fit", width=140), "remark": ""}
        show.table(
            table.replace([float("inf"), -float("inf")], float("nan")),
            formats,
            row_height=48,
            height=37 + 48 * len(table),
        )
        if len(choices) > 1:
            rows = [
                (model.COVARIANCE_LABELS[name], spelled(one.k, "component"), one.best.bic)
                for name, one in choices.items()
            ]
            show.table(pd.DataFrame(rows, columns=["Covariances", "Best choice", "bic"]), figures)


if __name__ == "__main__":
    main()
