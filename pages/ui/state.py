"""The visitor's one Experiment, kept in step with the address bar, and the file that they brought."""

from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from gmm_core import DataError
from gmm_core.files import SAMPLES, Reading, Table, load_table
from pages.experiment.changes import Shelf, changed, restore_column_roles
from pages.experiment.dataset import opening_settings
from pages.experiment.experiment import Experiment
from pages.experiment.link import from_query, is_short_enough, to_query
from pages.experiment.packing import unpack
from pages.experiment.presets import OPENING, PRESETS, preset_of


@dataclass(frozen=True, eq=False)
class Brought:
    """A file or pasted text, and the choices that the visitor made about reading it."""

    file_name: str | None  # None for pasted text
    content: bytes | str
    reading: Reading = field(default_factory=Reading)

    @property
    def name(self) -> str:
        return self.file_name or "Pasted numbers"


@dataclass
class OwnData:
    """Held in this visitor's session alone."""

    name: str
    digest: str  # for data that came in a link, that of the sender's whole file
    brought: Brought | None  # None for those data
    held: Table | None

    @property
    def table(self) -> Table:
        if self.held is None:
            assert self.brought is not None
            self.held = load_table(self.brought.content, self.brought.reading)
        return self.held

    def release(self) -> None:
        """Give up the table's memory. It is read again if it is needed."""
        if self.brought and self.held:
            self.held.columns.clear()  # The last page's widgets still refer to the table.
            self.held = None


def experiment() -> Experiment:
    return st.session_state.get("experiment", OPENING)


def adopt(new: Experiment) -> None:
    """The visitor's own doing, so the link they came by no longer limits or warns."""
    if new.packed and not is_short_enough(new):
        new = replace(new, packed="")
        notices = ["With these settings your data no longer fit in the link, so they were taken out of it."]
    elif experiment().packed and not new.packed:
        notices = ["The link no longer holds your data, because the data in use changed. Share can put them in."]
    else:
        notices = []
    st.session_state.update(from_link=False, notices=notices, experiment=new)


def _get_shelf() -> Shelf:
    return st.session_state.setdefault("shelf", {})


def get_table_settings(source: str, table: Table, reading: Reading | None = None, **overrides: Any) -> dict[str, Any]:
    """Return the settings that show `table`: as it opens, but with any roles that its columns were given before."""
    return restore_column_roles(opening_settings(source, table, reading) | overrides, table.columns, _get_shelf())


def preview_update(**changes: Any) -> Experiment:
    """Return the experiment that `update` would adopt."""
    return changed(experiment(), changes, _get_shelf())


def update(**changes: Any) -> None:
    adopt(preview_update(**changes))


def came_from_link() -> bool:
    return st.session_state.get("from_link", False)


def notices() -> list[str]:
    """What the visitor must be told about their link."""
    return st.session_state.get("notices", [])


def clear_notices() -> None:
    st.session_state["notices"] = []


def own_data() -> OwnData | None:
    return st.session_state.get("own_data")


def keep_own_data(own: OwnData) -> None:
    st.session_state["own_data"] = own


def has_own_table() -> bool:
    """Whether the visitor's table is the one that the experiment is about."""
    own = own_data()
    return bool(own and own.digest == experiment().digest)


def own_table() -> Table | None:
    own = own_data()
    return own.table if own and has_own_table() else None


def data_title() -> str:
    current, own = experiment(), own_data()
    if current.source == "generated":
        return PRESETS[preset].title if (preset := preset_of(current)) else "Your own mixture"
    if current.source in SAMPLES:
        title = SAMPLES[current.source].title
    else:
        title = own.name if own and own_table() else "A missing file"
    return f"{title}: {current.columns[0]}" if len(current.columns) == 1 else title


def is_history_navigation() -> bool:
    """Whether the browser asked for this run because Back or Forward was pressed."""
    run = get_script_run_ctx()
    return bool(run and run.is_history_navigation)


def read_address() -> None:
    """Adopt the address's experiment when a session begins, and after Back or Forward.

    The query of any other request is ignored: it may be older than the session's last edit.
    """
    query = st.query_params.to_dict()
    is_new_session = "experiment" not in st.session_state
    if query and (is_new_session or (is_history_navigation() and query != to_query(experiment()))):
        _adopt_link(query)
    elif is_new_session:
        st.session_state["experiment"] = OPENING


def _adopt_link(query: dict[str, str]) -> None:
    linked, problems = from_query(query)
    current = experiment()
    if linked.source == "own" and linked.probe is None and linked.key("data") == current.key("data"):
        linked = replace(linked, probe=current.probe)  # The address leaves it out, so Back must not clear it.
    if linked.packed:
        try:
            table = unpack(linked.packed)
            own = own_data()
            if not (own and own.digest == linked.digest and set(table.columns) <= set(own.table.columns)):
                keep_own_data(OwnData("Data from a link", linked.digest, None, table))
        except DataError as error:
            linked, problems = replace(linked, packed=""), [*problems, str(error)]
    told = [f"This link is damaged. {problem} Its other settings were kept." for problem in problems]
    st.session_state.update(from_link=True, notices=told, experiment=linked)


def write_address() -> None:
    """The request's query may match while an earlier write is still on its way, so that is compared too."""
    query = to_query(experiment())
    if not query == st.query_params.to_dict() == st.session_state.get("address"):
        st.query_params.from_dict(query)
    st.session_state["address"] = query
