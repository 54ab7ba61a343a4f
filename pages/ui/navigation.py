"""The list of pages, and moving between them."""

from importlib import import_module

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.navigation.page import StreamlitPage

from . import state

TITLES = {
    "home": "Home",
    "data": "Data",
    "em": "Fit with EM",
    "starts": "Starting points",
    "best_fit": "Best fit",
    "learn": "Learn",
}


def page(name: str) -> StreamlitPage:
    return st.Page(lambda: None, title=TITLES[name], url_path=name, default=name == "home")


def _get_name(current: StreamlitPage) -> str:
    return current.url_path or "home"


def create_page_container(current: StreamlitPage) -> DeltaGenerator:
    """Each page has a slot of its own, and the others are emptied, which clears the previous page at once."""
    slots = {name: st.container() if name == _get_name(current) else st.empty() for name in TITLES}
    return slots[_get_name(current)]


def render_page(current: StreamlitPage) -> None:
    """Draw the page as part of the main script, in place of `current.run()`.

    A click on another page's name sends only the main script's widgets, so it would drop a value that was just typed.
    """
    import_module(f"pages.{_get_name(current)}").render()


def request(name: str) -> None:
    """For callbacks, which cannot switch page themselves."""
    st.session_state["requested_page"] = name


def follow_request(current: StreamlitPage) -> None:
    """A request stands until its page runs, because the run that switches can be interrupted."""
    name = st.session_state.get("requested_page")
    if name is None:
        return
    if name != _get_name(current) and not state.is_history_navigation():
        st.switch_page(page(name))
    del st.session_state["requested_page"]
