"""The controls that bring a file, and those that say how to read it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from gmm_core.files import AmbiguousNumbers, NoRoom, Table, UnknownEncoding
from pages.experiment.experiment import ENCODINGS, KINDS, SEPARATORS, Experiment, reading_settings
from pages.experiment.kinds import Whole

from . import bindings, controls, inbox, show, state
from .state import Brought

_MARKS = {"": "Automatic", "point": "Point: 1.5", "comma": "Comma: 1,5"}
_QUESTIONS = AmbiguousNumbers | UnknownEncoding  # Each is shown beside the control that answers it.
_ENCODING_LABELS = {name: f"{script}: {name}" for name, script in ENCODINGS.items()}


def uploader() -> None:
    st.file_uploader("Or bring your own: CSV, text or Excel", key="upload")
    with st.expander("Paste numbers instead"):
        inbox.note_text_box(st.text_area("A column, a row, or cells from a spreadsheet", key="pasted"))
        st.button("Use these numbers", on_click=inbox.paste_again)
    with st.container():
        if not (job := _in_view()):
            return
        if job.error and (job.is_new or isinstance(job.error, _QUESTIONS | NoRoom)):
            show.problem(job.error)
            if isinstance(job.error, AmbiguousNumbers):
                _decimal_mark(job.brought)
            elif isinstance(job.error, UnknownEncoding):
                render_encoding_menu("encoding", None, lambda encoding: inbox.read_again(encoding=encoding))
        elif job.same_as_link:
            st.success("This is the same file as the link was made with.")
        elif job.same_as_link is False:
            st.warning("This is not the file that the link was made with, so the numbers will differ.")


def reading_controls() -> None:
    if not (job := _in_view()) or isinstance(job.error, NoRoom):
        return
    brought, table = job.brought, job.about
    found = reading_settings(table.reading) if table else {}
    with st.expander("Change how the file is read"):
        with st.container():
            if job.error and not job.is_new and not isinstance(job.error, _QUESTIONS):
                show.problem(job.error)
        with st.container(horizontal=True):
            _header_row(brought, table)
            if table and table.sheets:
                _menu("sheet", "Sheet", {name: name for name in table.sheets}, brought, found)
            else:
                _menu("separator", "Separator", {name: name for name in SEPARATORS if name}, brought, found)
                if brought.file_name and not isinstance(job.error, UnknownEncoding):
                    _menu("encoding", "Encoding", _ENCODING_LABELS, brought, found)
        if not isinstance(job.error, AmbiguousNumbers):
            _decimal_mark(brought)
        if table:
            st.code("\n".join(f"{row.line:>4}  {' '.join(str(row).split())[:120]}" for row in table.top), language=None)


def _in_view() -> inbox.Job | None:
    """The last job, if it failed or its data are on show."""
    job, own = inbox.inbox().job, state.own_data()
    is_on_show = job and own and own.brought is job.brought and state.own_table()
    return job if job and (job.error or is_on_show) else None


def render_encoding_menu(key: str, encoding: str | None, on_edit: Callable[[str | None], object]) -> None:
    """Ask for the encoding of a file that is not Unicode."""
    labels = {"": "Choose one"} | _ENCODING_LABELS
    controls.render_menu(key, "Encoding", labels, encoding or "", lambda name: on_edit(name or None), width=300)


def _read_with(name: str, setting: Any) -> None:
    """Read the file again, with the Experiment's setting `name` changed to `setting`."""
    inbox.read_again(**{name: getattr(Experiment(**{name: setting}).reading, name)})


def _header_row(brought: Brought, table: Table | None) -> None:
    kind, found = KINDS["header"], table.reading.header if table else None
    assert isinstance(kind, Whole)
    st.number_input(
        "Header row",
        kind.low,
        kind.high,
        None,
        placeholder="Automatic" if found is None else f"{found or 'None'}, automatic",
        help="The row of the file that holds the names. Type 0 if there is none.",
        **bindings.bind("header", brought.reading.header, partial(_read_with, "header"), default=None),
    )


def _menu(name: str, label: str, labels: Mapping[str, str], brought: Brought, found: Mapping[str, Any]) -> None:
    is_guess = name in found and getattr(brought.reading, name) is None
    automatic = f"Automatic: {found[name]}" if is_guess else "Automatic"
    current = reading_settings(brought.reading)[name]
    controls.render_menu(name, label, {"": automatic, **labels}, current, partial(_read_with, name))


def _decimal_mark(brought: Brought) -> None:
    current = reading_settings(brought.reading)["decimal"]
    on_edit = partial(_read_with, "decimal")
    controls.render_menu("decimal", "The decimal mark", _MARKS, current, on_edit, st.radio, horizontal=True)
