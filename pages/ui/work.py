"""Run long work with a progress bar, once for each setting, and within a limit when a link asked for it."""

import time
from collections.abc import Callable, Hashable

import streamlit as st

import gmm_core as gmm
from gmm_core import Observations, Progress

from . import bindings, memory, state
from .store import Store

LINK_SECONDS = 4.0  # of the visitor's own thread, so that nobody is charged for waiting on others
_QUIET_SECONDS, _REDRAW_SECONDS = 0.4, 0.15
_PUBLIC = Store(100 * memory.MB)  # results of generated and sample data, for everyone
_PRIVATE_BYTES = 10 * memory.MB  # Results of the data on show stay, whatever they take.


class OutOfTime(Exception):
    """A link has had its share of the server, and its reader has pressed nothing."""


def start_clock() -> None:
    st.session_state["run_began"] = time.thread_time()


def ready_engine(data: Observations | None = None) -> None:
    """Compile the step that these data need, if this process has not. A link's time starts after that."""
    if not gmm.engine_is_ready(data):
        why = (
            "The app has just started, and is" if data is None else "For truncated data and incomplete rows, the app is"
        )
        with st.spinner(f"{why} compiling EM for this computer. This happens once."):
            gmm.warm_up(data)
        start_clock()


def ask_to_go_on() -> None:
    st.info("This link asks for more than a few seconds of work.")
    st.button("Compute it", type="primary", on_click=state.update)


def private() -> Store:
    """For this visitor's own data and text."""
    return st.session_state.setdefault("results", Store(_PRIVATE_BYTES))


def tidy_up() -> None:
    """Note what this visitor holds, and free what those who have left were holding."""
    own, results = state.own_data(), private()
    memory.note_visitor(results, own)
    memory.sweep()


def kept[T](name: str, key: Hashable, compute: Callable[[], T], is_private: bool = False) -> T:
    """Computed once for this `key` and the present data."""
    e = state.experiment()
    store = private() if is_private or e.source == "own" else _PUBLIC
    # Using the session's state is where Streamlit breaks off a run whose controls have changed.
    return store.get(e.key("data"), (name, key), compute, waiting=state.experiment)


def remembered[T](
    name: str, key: Hashable, compute: Callable[[Progress], T], doing: str = "Working", is_private: bool = False
) -> T:
    """As `kept`, for work that may take long."""
    place = st.empty()

    def with_progress() -> T:
        bindings.draw_early_checkpoint()
        next_redraw, has_drawn = time.monotonic() + _QUIET_SECONDS, False
        deadline = st.session_state["run_began"] + LINK_SECONDS if state.came_from_link() else float("inf")

        def progress(share: float) -> None:
            nonlocal next_redraw, has_drawn
            if time.thread_time() > deadline:
                raise OutOfTime
            if (now := time.monotonic()) > next_redraw:
                place.progress(min(share, 1.0), f"{doing}…")
                next_redraw, has_drawn = now + _REDRAW_SECONDS, True

        try:
            return compute(progress)
        finally:
            if has_drawn:
                place.empty()

    return kept(name, key, with_progress, is_private)
