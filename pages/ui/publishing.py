"""The Best fit page's panels for publishing a result: uncertainty, cut-offs, checks and downloads."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from gmm_core import Bootstrap, DataError, Fit, Groups, Progress
from gmm_core.charts import figure_file
from gmm_core.words import counted, listed, on_an_axis, percent
from pages.experiment.dataset import Dataset
from pages.experiment.snippet import SAVED_AS, python_snippet

from . import controls, downloads, estimates, paper, results, show, state
from .work import kept, remembered

_RESAMPLES = 1_000
_MOST_CLASSES = 30


def cutoffs(found: Fit | Groups) -> None:
    table, unit = found.cutoff_table(), _unit(found)
    left, right = st.columns([3, 2], gap="large")
    with left:
        if table.empty:
            st.markdown(f"There is no cut-off: the same {unit} is the likeliest throughout.")
        else:
            wrong = found.misassigned()
            shares = found.table()["share" if isinstance(found, Groups) else "weight"].to_numpy()[: len(wrong)]
            each = listed(f"{percent(share)} of {unit} {j}" for j, share in enumerate(wrong, 1))
            these = "this cut-off" if len(table) == 1 else "these cut-offs"
            share = percent(float(wrong @ shares))
            st.markdown(f"Sorted by {these}, **{share}** of values would land in the wrong {unit}: {each}.")
            show.table(_cutoffs_in_words(table, found))
            if len(table) > 1:
                st.caption(
                    "A share on the wrong side runs as far as the next cut-off, so two rows can tell of the "
                    "same values."
                )
    with right:
        _probe(found)
    if isinstance(found, Groups) and found.count > 1:
        paper.cutoff_rules(found)


def _cutoffs_in_words(table: pd.DataFrame, found: Fit | Groups) -> pd.DataFrame:
    ends, unit = found.data.table()[["lowest", "highest"]].to_numpy(), _unit(found)
    span = float(np.ptp(np.exp(ends) if found.data.log else ends))
    shown = pd.DataFrame(
        {
            "Cut-off": [on_an_axis(cutoff, span) for cutoff in table["cutoff"]],
            f"Likeliest {unit}": [f"{row.below} below, {row.above} above" for row in table.itertuples()],
            "On the wrong side": [
                f"{percent(row.share_of_below_across)} of {unit} {row.below}, "
                f"{percent(row.share_of_above_across)} of {unit} {row.above}"
                for row in table.itertuples()
            ],
        }
    )
    if isinstance(found, Groups):
        bounds = table[["low", "high"]].to_numpy()
        words = [
            " to ".join(on_an_axis(end, span) for end in pair) if np.isfinite(pair).all() else "not settled"
            for pair in bounds
        ]
        shown.insert(1, "95% interval", words)
        return shown
    shown["Within the data"] = table["within_data"].map({True: "yes", False: "no"})
    return shown.sort_values("Within the data", ascending=False, kind="stable")


def _unit(found: Fit | Groups) -> str:
    return "group" if isinstance(found, Groups) else "component"


def _probe(found: Fit | Groups) -> None:
    controls.number("probe", f"Which {_unit(found)} is this value from?", placeholder="Type a value")
    if (probe := state.experiment().probe) is None:
        return
    shares = found.responsibilities(probe)[0]
    if np.isnan(shares).any() and any(decision.value == probe for decision in found.data.decisions):
        st.error(f"This value was set aside, so it has no {_unit(found)}.")
    elif np.isnan(shares).any():
        st.error("Here the value must be above 0." if probe <= 0 else "This value is too far from the data.")
    else:
        bar = st.column_config.ProgressColumn("Probability", min_value=0, max_value=100, format="%.1f%%")
        table = pd.DataFrame({"component": range(1, len(shares) + 1), "share": 100 * shares})
        show.component_table(table, {"share": bar}, range(len(shares) - len(found.masses)))


def goodness(found: Fit) -> None:
    bins = min(state.experiment().bins, _MOST_CLASSES)
    check = kept("goodness", (found, bins), lambda: found.goodness_of_fit(bins))
    st.markdown(check.sentence)
    left, right = st.columns(2, gap="medium")
    with left:
        show.chart("Observed against fitted quantiles", found.plot_quantiles)
    with right:
        show.chart("Observed and expected counts", check.plot)
        show.download("Observed and expected counts", "counts.csv", lambda: check.counts)


def _bootstrap_or_error(found: Fit) -> Bootstrap | DataError | None:
    resamples = state.experiment().resamples

    def compute(progress: Progress) -> Bootstrap | DataError | None:
        try:
            return found.bootstrap(resamples, progress=progress) if resamples else None
        except DataError as error:
            return error

    return remembered("bootstrap", (found, resamples), compute, "Refitting resamples")


def figure_options(found: Fit) -> dict[str, Any]:
    """What `found.plot` needs to draw the page's figure."""
    resampled = _bootstrap_or_error(found)
    return results.view(found.data) | {"bootstrap": resampled if isinstance(resampled, Bootstrap) else None}


def bootstrap(found: Fit, order: Sequence[int]) -> None:
    result = _bootstrap_or_error(found)
    if result is None:
        st.markdown(
            "The bootstrap refits resamples of your data. It leans less on theory than the standard errors "
            "do, and draws a band round the curve."
            if found.data.d == 1
            else "The bootstrap refits resamples of your data, and gives every parameter its error bars."
        )
        st.button(
            f"Refit {_RESAMPLES:,} resamples", type="primary", on_click=state.update, kwargs={"resamples": _RESAMPLES}
        )
    elif isinstance(result, DataError):
        show.problem(result)
    else:
        band = " The band on the chart holds 95% of their curves." if found.data.d == 1 else ""
        st.markdown(f"From {counted(len(result.estimates), 'resample')}.{band}")
        table = pd.DataFrame(
            dict(found.table()) | {name: result.table()[name] for name in result.table() if name not in found.table()}
        )
        table.update(result.table())
        if found.data.d == 1:
            estimates.of_components(table, found)
        else:
            estimates.of_variables(table, order)
        show.notes([f"In {counted(result.failed, 'more resample')} a component collapsed." if result.failed else ""])
        show.download("Bootstrap intervals", "bootstrap.csv", result.table)


def take_away(dataset: Dataset, found: Fit | Groups, methods: Callable[[], str]) -> None:
    figure = partial(found.plot, **figure_options(found.fit if isinstance(found, Groups) else found))
    with st.container(horizontal=True):
        downloads.memberships(f"Your rows, with their {_unit(found)}s", "groups.csv", dataset, found)
        show.download("Parameters, CSV", "parameters.csv", found.table)
        show.download("Parameters, JSON", "parameters.json", found.to_json)
        show.download("Figure, SVG", "figure.svg", lambda: figure_file(figure(), "svg"))
        show.download("Figure, PNG", "figure.png", lambda: figure_file(figure(), "png"))
    st.markdown("For the methods section:")
    st.code(kept("methods", methods, methods), language=None, wrap_lines=True)
    python_lines("result", dataset, partial(python_snippet, state.experiment(), dataset, found))


def python_lines(noun: str, dataset: Dataset, snippet: Callable[[str | None], str]) -> None:
    """`snippet` takes the name of the visitor's file, if they have one."""
    own = state.own_data()
    name = own.brought.file_name if own and own.brought else None
    if state.has_own_table() and not name and not dataset.values.is_histogram:
        st.markdown(f"The same {noun} in Python, with the Data page's download saved as {SAVED_AS}:")
    else:
        st.markdown(f"The same {noun} in Python:")
    st.code(snippet(name), wrap_lines=True)
