"""The navigation, and what surrounds every page."""

from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from gmm_core import DataError
from pages.experiment.presets import GALLERY

from . import bindings, browser, controls, inbox, navigation, share, show, state, work

_STYLE = Path(__file__).with_name("style.css").read_text("utf-8")
_ALONE = """
    header[data-testid="stHeader"] { display: none; }
    .stMain [data-testid="stMainBlockContainer"] { padding: 0.6rem 0.8rem 0; }
    .stMain [data-testid="stVerticalBlock"] { gap: 0; }
"""


def main() -> None:
    """On a fresh server a link to /em runs pages/em.py instead of app.py, so every page calls this too."""
    bindings.apply_edits()
    state.read_address()
    st.set_page_config(page_icon="🔔", layout="wide")
    is_alone = st.query_params.get("alone") == "1"
    page = st.navigation(
        [navigation.page(name) for name in navigation.TITLES], position="hidden" if is_alone else "top"
    )
    st.set_page_config(page_title=f"{page.title} · Gaussian mixtures")
    st.html(f"<style>{_STYLE}{_ALONE if is_alone else ''}</style>")
    hidden = st.container(key="unseen", height=1, border=False)  # The style that hides it can load late.
    with hidden:
        browser.keep_history_short()
        browser.rerun_on_reconnect()
    work.tidy_up()
    with st.empty():
        inbox.take_in()
    navigation.follow_request(page)
    state.write_address()
    with bindings.track_run(hidden):
        _render_body(page, is_alone)
        with hidden:
            browser.defer_downloads()
    state.write_address()


def _render_body(page: StreamlitPage, is_alone: bool) -> None:
    if not is_alone:
        _heading(page)
    with st.container(key="notices"):  # Always there, so that the page below keeps its place and its charts.
        for notice in state.notices():
            st.warning(show.plain(notice))
    engine_status = st.empty()
    page_container = navigation.create_page_container(page)
    with engine_status:
        if page.url_path != "data":
            work.ready_engine()
    work.start_clock()
    try:
        with page_container:
            navigation.render_page(page)
    except DataError as error:
        show.problem(error)
        if page.url_path != "data":
            st.page_link(navigation.page("data"), label="Go to the data", icon=":material/arrow_forward:")
    except work.OutOfTime:
        work.ask_to_go_on()


def _heading(page: StreamlitPage) -> None:
    """An entry of the gallery brings its own title, caption and thing to try."""
    entry = GALLERY.get(state.experiment().entry)
    entry = entry if entry and entry.page == page.url_path else None
    title = entry.title if entry else page.title if page.url_path else "Gaussian mixtures, and the EM algorithm"
    with st.container(horizontal=True, vertical_alignment="center", key="heading"):
        st.subheader(title, anchor=False, width="content" if entry else "stretch")
        if entry:
            st.markdown(f"{entry.caption}  \n**Try this:** {entry.to_try}", width="stretch")
        if page.url_path not in ("", "data", "learn"):
            label = "Data" if entry else show.plain(state.data_title())
            st.page_link(navigation.page("data"), label=label, icon=":material/table:")
        controls.folded("Share", lambda: share.panel(page.url_path), icon=":material/link:")
