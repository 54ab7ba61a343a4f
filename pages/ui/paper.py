"""The Best fit page's panels that finish an analysis: rules for a cut-off, shares by level, a test, and new rows."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

import gmm_core as gmm
from gmm_core import MAX_LEVELS, DataError, Fit, Groups
from gmm_core.charts import figure_file
from gmm_core.files import Reading, UnknownEncoding, load_table
from gmm_core.words import counted, listed, on_an_axis, percent, quoted
from pages.experiment.dataset import Dataset

from . import controls, downloads, inbox, memory, show, state, upload, work


def cutoff_rules(found: Groups) -> None:
    e = state.experiment()
    st.markdown("**The rules that laboratories use.** Sensitivity and specificity are those of the fitted groups.")
    with st.container(horizontal=True):
        if found.count > 2:
            controls.choice(
                "negative", "Negative groups", {j: listed(range(1, j + 1)) for j in range(1, found.count)}, width=170
            )
        controls.number("rule_sds", "Mean + so many sds", width=170, step=0.5)
        controls.number("rule_quantile", "Quantile", width=170, step=0.005)
    settings = min(e.negative, found.count - 1), e.rule_sds, e.rule_quantile
    table = work.kept("rules", (found, settings), lambda: found.cutoff_rules(*settings))
    rows = [
        [(row["rule"].capitalize(), ""), _cutoff(row), *(_share(row, name) for name in ("sensitivity", "specificity"))]
        for _, row in table.iterrows()
    ]
    show.estimates("", ["Rule", "Cut-off", "Sensitivity", "Specificity"], rows)
    st.caption(
        "Beneath each estimate is its 95% interval. The mean, sd and quantile are the negative groups', in the "
        "original units."
    )
    show.download("The cut-offs", "cutoffs.csv", lambda: table)


def _cutoff(row: pd.Series) -> tuple[str, str]:
    if not np.isfinite(span := 100 * (row["high"] - row["low"])):
        return ("none", "") if np.isnan(row["cutoff"]) else (f"{row['cutoff']:.3g}", "not settled")
    return on_an_axis(row["cutoff"], span), f"{on_an_axis(row['low'], span)} to {on_an_axis(row['high'], span)}"


def _share(row: pd.Series, name: str, low: str = "", high: str = "") -> tuple[str, str]:
    share, lower, upper = (row[column] for column in (name, low or f"{name}_low", high or f"{name}_high"))
    if np.isnan(share):
        return "–", ""
    return f"{share:.1%}", f"{100 * lower:.1f} to {upper:.1%}" if upper - lower > 1e-6 else ""


def comparable_columns(dataset: Dataset) -> list[str]:
    """Those with few enough different cells to be levels."""
    if dataset.table is None or dataset.values.is_histogram:
        return []
    columns = dataset.table.columns.items()
    return work.kept(
        "levels",
        dataset,
        lambda: [
            name
            for name, one in columns
            if name not in dataset.values.names
            and 1 < one.part(slice(None, None, len(one.text) // 5_000 + 1)).cells.nunique() <= MAX_LEVELS
        ],
    )


def shares(dataset: Dataset, found: Groups) -> None:
    names = comparable_columns(dataset)
    by = controls.choice("by", "Compare by", {"": "Choose a column"} | {name: name for name in names}, width=260)
    if not by or dataset.table is None:
        st.markdown("The groups' shapes come from all rows, and each site, age or year gets its own shares of them.")
        return
    column = dataset.table.column(by)
    levels = (
        column.labels()
        if column.numbers is None or np.isnan(column.numbers).any()
        else pd.Series(column.numbers).map("{:.15g}".format)
    )
    kinds = pd.Series(levels.dropna().unique())
    order = kinds.to_frame("text").assign(number=pd.to_numeric(kinds, errors="coerce")).sort_values(["number", "text"])
    table = work.remembered(
        "shares",
        (found, by),
        lambda progress: found.shares(pd.Categorical(levels, order["text"]), dataset.values, progress),
        "Comparing the levels",
    )
    if len(moved := table.loc[table["share"].isna(), "level"].unique()):
        st.warning(
            f"In {show.plain(listed(map(quoted, moved)))} the groups lie elsewhere than in the rest, so the common "
            "shapes "
            "would give wrong shares, and none is shown. Fit each such level by itself."
        )
    numbers, picture = st.columns(2, gap="large")
    with numbers:
        rows = [
            [
                (str(level), counted(part["rows"].iloc[0], "row")),
                *(_share(row, "share", "low", "high") for _, row in part.iterrows()),
            ]
            for level, part in table.groupby("level", sort=False)
        ]
        titles = [f"Group {j + 1}" for j in range(found.count)] + [f"Exactly {mass.value:g}" for mass in found.masses]
        show.estimates("", [by, *titles], rows)
        st.caption("Beneath each share is its 95% interval, which allows for the shapes being estimated.")
    plot = work.kept("shares' chart", (found, by), lambda: partial(gmm.plot_shares, table))
    with picture:
        show.chart("Each level's shares of the groups", plot)
    with st.container(horizontal=True):
        show.download("The shares", "shares.csv", lambda: table)
        for kind in ("svg", "png"):
            show.download(
                f"Their chart, {kind.upper()}", f"shares.{kind}", partial(lambda kind: figure_file(plot(), kind), kind)
            )


def one_more(found: Fit) -> None:
    k = found.mixture.k
    st.markdown(
        f"**Is there one more component?** A bootstrap test of {k} against {k + 1}. Skew alone can make it reject."
    )
    if not state.experiment().tested:
        st.button("Test it, with 999 resamples", on_click=state.update, kwargs={"tested": True})
        return
    try:
        test = work.remembered(
            "one more",
            found,
            lambda progress: gmm.likelihood_ratio_test(found.data, k, covariance=found.covariance, progress=progress),
            "Fitting resamples",
        )
    except DataError as error:
        show.problem(error)
        return
    st.info(test.sentence, icon=":material/casino:")


def new_rows(found: Fit | Groups) -> None:
    names = found.data.names
    file = st.file_uploader(
        f"New rows, with {show.plain(listed(map(quoted, names)))} in the same units", key="new rows"
    )
    if file is None:
        return

    encodings: dict[str, str | None] = st.session_state.setdefault("new rows' encodings", {})  # by `file_id`
    encoding = encodings.get(file.file_id)

    def ask_for_encoding() -> None:
        upload.render_encoding_menu("new rows' encoding", encoding, partial(encodings.__setitem__, file.file_id))

    def read() -> Dataset:
        with memory.turn() as room, inbox.refuse_on_any_error():
            table = load_table(file.getvalue(), Reading(encoding=encoding), room)
        is_the_only = len(names) == len(table.number_columns) == 1
        columns = tuple(table.number_columns) if is_the_only else names
        return Dataset(gmm.values_of(table.measurements(columns).set_axis(names, axis=1)), False, table)

    if encoding:
        ask_for_encoding()
    try:
        rows = work.kept("new rows", (file.file_id, encoding, names), read, is_private=True)
    except DataError as error:
        show.problem(error)
        if isinstance(error, UnknownEncoding):
            ask_for_encoding()
        return
    places = work.kept(
        "new groups", (rows, found), lambda: np.bincount(found.predict(rows.values) + 1), is_private=True
    )
    unit = "group" if isinstance(found, Groups) else "component"
    each = listed(
        f"{percent(count / places.sum())} {f'in {unit} {j}' if j else 'in none, having no usable value'}"
        for j, count in enumerate(places)
        if count
    )
    st.markdown(f"Of these {counted(int(places.sum()), 'row')}, {each}.")
    assert rows.table is not None
    if names[0] not in rows.table.columns:
        st.warning(
            show.plain(f"The file has no {quoted(names[0])}, so {quoted(rows.table.number_columns[0])} was used.")
        )
    show.notes(rows.table.notes)
    downloads.memberships(f"The new rows, with their {unit}s", "new_rows.csv", rows, found, is_private=True)
