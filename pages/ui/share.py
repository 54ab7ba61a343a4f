"""The Share button's panel."""

from dataclasses import replace
from html import escape
from urllib.parse import urlsplit

import streamlit as st

from gmm_core import DataError
from gmm_core.files import Table
from pages.experiment.dataset import roles
from pages.experiment.experiment import Experiment
from pages.experiment.link import is_short_enough, to_text
from pages.experiment.packing import pack

from . import browser, controls, state


def panel(path: str) -> None:
    e, address = state.experiment(), browser.address(path)
    st.markdown("This link opens this page with these very numbers.")
    st.code(f"{address}?{to_text(e, path)}", language=None, wrap_lines=not e.packed)
    if urlsplit(address).hostname in ("localhost", "127.0.0.1", "::1"):
        st.caption("It opens only on this computer until the app is hosted.")
    if e.source == "own" and (table := state.own_table()):
        _carry_data(table)
    if path == "em":
        st.markdown("To embed the player alone:")
        alone = escape(f"{address}?embed=true&{to_text(replace(e, alone=True), path)}")
        st.code(f'<iframe src="{alone}" width="100%" height="760"></iframe>', language=None)


def _pack_used_columns(table: Table) -> Experiment:
    """Return the experiment with its columns in `packed`, or unchanged if they do not fit in a link."""
    e = state.experiment()
    try:
        taken = roles(e, table)
        columns = e.columns or tuple(name for name, role in taken.items() if role == "measurement")
        carrying = replace(e, columns=columns, packed=e.packed or pack(table, dict.fromkeys([*columns, *taken])))
    except DataError:
        return e
    return carrying if is_short_enough(carrying) else e


def _carry_data(table: Table) -> None:
    def switch(is_ticked: bool) -> None:
        state.adopt(_pack_used_columns(table) if is_ticked else replace(state.experiment(), packed=""))
        state.clear_notices()  # The box itself shows what the link holds.

    e = state.experiment()
    fits = bool(_pack_used_columns(table).packed)
    controls.render_switch(
        "carry_data", "Put my data in the link", bool(e.packed), switch, st.checkbox, disabled=not fits
    )
    if e.packed:
        contents = "the columns in use" + ("" if e.probe is None else " and the value typed under Cut-offs")
        st.caption(f"The link now holds {contents}, and no other data. Anyone who gets it can read them.")
    else:
        too_large = "" if fits else "Your data are too large for a link. "
        st.caption(f"{too_large}It carries the settings only, and asks its reader for the file.")
