"""Text, tables, charts and downloads, shown the same way on every page."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from gmm_core import Mixture
from gmm_core.charts import GREY, colour_of
from gmm_core.files import csv_bytes
from gmm_core.words import to_scale

from . import vega, work

ROW_HEIGHT = 28
_TYPES = {"csv": "text/csv", "md": "text/markdown", "tex": "text/x-tex", "json": "application/json"}
_TYPES |= {"svg": "image/svg+xml", "png": "image/png", "gif": "image/gif"}


def plain(text: object) -> str:
    """Text that Markdown shows as it is."""
    # Streamlit finds links and :icons: even in escaped text; a word joiner, which has no width, stops that.
    broken = re.sub(
        r"(?<=:)(?=\S)|(?<=@)(?=\S)|(?<=www)(?=\.)|(?<=[-<>~])(?=[->=])",
        "\u2060",
        " ".join(str(text).split()),
        flags=re.IGNORECASE,
    )
    return re.sub(r"[\\`*_{}\[\]<>#|~$&]|^[-+]", r"\\\g<0>", broken)


def problem(error: Exception) -> None:
    st.error(plain(error), icon=":material/error:")


def notes(texts: Iterable[str]) -> None:
    for text in filter(None, texts):
        st.caption(f":material/info: {plain(text)}")


def decisions(texts: Iterable[str]) -> None:
    """What was done to the data changes what a result means, so it is not greyed."""
    for text in texts:
        st.markdown(f":material/rule: {plain(text)}")


class Pick(NamedTuple):
    """What a click on a chart's mark does, given the mark's value of `field`."""

    field: str
    act: Callable[[int], None]


def chart(alt: str, plot: Callable[..., Any], pick: Pick | None = None, **arguments: Hashable) -> None:
    """Draw `plot(**arguments)` above its key. `plot` is a result's method, so the chart is kept with that result."""
    spec, key = work.kept(
        f"chart: {alt}",
        (plot, *arguments.items()),
        lambda: vega.for_page(plot(**arguments), pick.field if pick else ""),
    )
    st.vega_lite_chart(spec=spec, width="stretch", alt=alt, **(_on_pick(pick) if pick else {}))
    if key:
        st.caption(key)


def _on_pick(pick: Pick) -> dict[str, Any]:
    name = f"picked: {pick.field}"

    def selected() -> None:
        for point in st.session_state[name]["selection"].get("picked") or ():
            pick.act(int(point[pick.field]))

    return {"key": name, "on_select": selected}


def table(frame: pd.DataFrame, columns: Mapping[str, Any] | None = None, **options: Any) -> None:
    options = {"row_height": ROW_HEIGHT, "placeholder": "", **options}
    st.dataframe(frame, hide_index=True, column_config=columns, **options)


def decimals(label: str, places: int, **options: Any) -> Any:
    return st.column_config.NumberColumn(label, format=f"%.{places}f" if places < 10 else "%.5g", **options)


def chips(label: str, colours: Mapping[str, str], **options: Any) -> Any:
    """For a column whose cells are lists of one name."""
    return st.column_config.MultiselectColumn(label, options=list(colours), color=list(colours.values()), **options)


def component_table(frame: pd.DataFrame, columns: Mapping[str, Any], order: Sequence[int], **options: Any) -> None:
    """A table whose `component` column wears the colours at these places in the palette. A 0 there is left blank."""
    colours = {str(number): _colour(number, order) for number in frame["component"] if number}
    table(
        frame.assign(component=[[str(number)] if number else [] for number in frame["component"]]),
        {**columns, "component": chips("No.", colours, width=48)},
        **options,
    )


def estimates(
    unit: str, titles: Sequence[str], rows: Sequence[Sequence[tuple[str, str]]], order: Sequence[int] = ()
) -> None:
    """Rows whose cells are an estimate with a smaller line beneath. A `unit` numbers them, in `order`'s colours."""

    def chip(number: int) -> str:
        return (
            f"<th scope='row'><span style='background: {_colour(number, order)}'>{number}</span></th>" if unit else ""
        )

    head = "".join(f"<th scope='col'>{escape(title)}</th>" for title in ([unit, *titles] if unit else titles))
    body = "".join(
        f"<tr>{chip(number)}"
        + "".join(f"<td>{escape(estimate)}<small>{escape(beneath)}</small></td>" for estimate, beneath in row)
        + "</tr>"
        for number, row in enumerate(rows, 1)
    )
    st.html(f"<div class='estimates'><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>")


def _colour(number: int, order: Sequence[int]) -> str:
    """Point masses come after the others, and are grey."""
    return colour_of(order[number - 1]) if number <= len(order) else GREY


def by_variable(mixture: Mixture, names: tuple[str, ...], order: Sequence[int] = ()) -> None:
    """A several-variable mixture: a row for each component and variable, with that variable's correlations."""
    rows = [
        (
            j + 1 if i == 0 else 0,
            f"{mixture.weights[j]:.3f}" if i == 0 else "",
            name,
            *(to_scale(part[j, i], mixture.sds[:, i].min(), 3) for part in (mixture.means, mixture.sds)),
            "  ".join(f"{r:z.2f}" for r in mixture.covariances[j, i, :i] / (mixture.sds[j, i] * mixture.sds[j, :i])),
        )
        for j in range(mixture.k)
        for i, name in enumerate(names)
    ]
    frame = pd.DataFrame(
        rows, columns=["component", "Weight", "Variable", "Mean", "Sd", "Correlation with those above"]
    )
    component_table(frame, {}, order or range(mixture.k), height=38 + ROW_HEIGHT * min(len(rows), 12))


def download(label: str, file_name: str, make: Callable[[], pd.DataFrame | bytes | str]) -> None:
    """The file is made only when the button is pressed."""

    def content() -> bytes | str:
        return made if isinstance(made := make(), bytes | str) else csv_bytes(made)

    mime = _TYPES[file_name.rpartition(".")[2]]
    key = f"download-{file_name}"  # `browser.defer_downloads` finds the button by it.
    st.download_button(label, content, file_name, mime, key, on_click="ignore", icon=":material/download:")
