"""Taking in the visitor's file or pasted text.

A click stops a script at its next use of the session's state, and a stopped callback is not called again. So a file
waits here until some run has read it and adopted it, and what a stopped run has read is kept for the next.
"""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from gmm_core import DataError
from gmm_core.files import NoRoom, Table, load_table
from pages.experiment.dataset import opening_settings
from pages.experiment.experiment import Experiment, reading_settings
from pages.experiment.rereading import TableSchema, carry_over_settings

from . import memory, state, work
from .state import Brought

_LOGGER = logging.getLogger(__name__)
_SMALL = 2**20  # bytes. Such a file is read at once, within the memory below.
_SMALL_MEMORY = 50 * memory.MB


@dataclass
class Job:
    """One reading of one file. After an error, the data on show stay."""

    brought: Brought
    about: Table | None = None  # the file's last table, less its columns: its first rows and sheets help mend an error
    is_new: bool = True  # False for the same file with other choices
    schema: TableSchema | None = None  # of the file's last table that was adopted
    header_rows: dict[str | None, int | None] = field(default_factory=dict)  # typed for the file's other sheets
    is_read: bool = False
    table: Table | None = None  # until it is adopted
    error: DataError | None = None
    same_as_link: bool | None = None

    @property
    def is_waiting(self) -> bool:
        return not self.is_read or self.table is not None


@dataclass
class Inbox:
    file_id: str = ""
    pasted: str | None = None  # None until the text box is first drawn
    job: Job | None = None
    sent: Experiment | None = None  # a link's settings, while its own file has not been brought


def inbox() -> Inbox:
    return st.session_state.setdefault("inbox", Inbox())


def take_in() -> None:
    """On every page, since the click may have been on another's name."""
    box, e = inbox(), state.experiment()
    file = st.session_state.get("upload")  # After a restart it can be a DeletedFile.
    pasted = st.session_state.get("pasted", "")
    own = state.own_data()
    has_the_file = state.has_own_table() and own is not None and own.brought is not None
    if not (box.job and box.job.is_waiting) and not has_the_file:
        box.sent = e if e.source == "own" else None
    if isinstance(file, UploadedFile) and file.file_id != box.file_id:
        box.file_id, box.job = file.file_id, Job(Brought(file.name, file.getvalue()))
        box.pasted = pasted  # The file is the newer of the two.
        _forget_upload(file)
    elif box.pasted not in (None, pasted):
        box.pasted, box.job = pasted, Job(Brought(None, pasted)) if pasted.strip() else box.job
    if not (job := box.job):
        return
    if not job.is_read and len(job.brought.content) < _SMALL:
        _read(job, box.sent, _SMALL_MEMORY)
    elif not job.is_read:
        work.private().clear()
        if own:
            own.release()
        with st.spinner("Reading your file…"), memory.turn() as room:
            _read(job, box.sent, room)
    if box.job is job and (table := job.table):
        _adopt(job, table, box.sent)
        job.table, box.sent = None, None if job.same_as_link else box.sent


def read_again(**choices: Any) -> None:
    """Queue the last file with these fields of its Reading changed. A header row belongs to its sheet."""
    box = inbox()
    job = box.job
    assert job is not None
    reading = job.brought.reading
    if choices.get("sheet", reading.sheet) != reading.sheet:
        job.header_rows[reading.sheet] = reading.header
        if reading.sheet is None and job.schema:  # The automatic sheet can also be chosen by name.
            job.header_rows[job.schema.sheet] = reading.header
        choices["header"] = job.header_rows.get(choices["sheet"])
    brought = replace(job.brought, reading=replace(reading, **choices))
    box.job = Job(brought, job.about, is_new=False, schema=job.schema, header_rows=job.header_rows)


def note_text_box(text: str) -> None:
    """Text that a new session finds in the box is left from an earlier one. It is read only if own data are missing."""
    box = inbox()
    if box.pasted is None:
        box.pasted = "" if state.experiment().source == "own" else text


@contextmanager
def refuse_on_any_error() -> Iterator[None]:
    """Turn a fault of the reader's into a refusal. Uncaught, it would recur on every page while the file waits."""
    try:
        yield
    except DataError:
        raise
    except Exception as error:
        # The error's own text may quote a cell, so only its type and stack are logged.
        _LOGGER.error("%s in the reader:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
        raise DataError(
            f"This file cannot be read, because the reader failed with {type(error).__name__}. "
            "Save it again as “CSV UTF-8” or xlsx, with only the columns that you need."
        ) from None


def paste_again() -> None:
    inbox().pasted = ""


def use_own_data() -> None:
    own = state.own_data()
    assert own is not None
    reading = own.brought.reading if own.brought else None
    state.update(**state.get_table_settings("own", own.table, reading, digest=own.digest))


def _forget_upload(file: UploadedFile) -> None:
    """Streamlit would keep every file of the visit, once its uploader has left the page."""
    if (run := get_script_run_ctx()) and isinstance(run.uploaded_file_mgr, MemoryUploadedFileManager):
        run.uploaded_file_mgr.remove_file(run.session_id, file.file_id)


def _read(job: Job, sent: Experiment | None, room: int) -> None:
    if job.is_read:  # by a run that was stopped, while this one waited its turn
        return
    try:
        with refuse_on_any_error():
            table = _as_sent(job, sent, room) if sent and job.is_new else None
            table = table or load_table(job.brought.content, job.brought.reading, room)
            job.about = replace(table, columns={})
            opening_settings("own", table)
        job.table = table
    except NoRoom as error:  # No choice mends this, so the file is not kept.
        job.brought, job.error = replace(job.brought, content=b""), NoRoom(f"{error} {memory.REMEDY}")
    except DataError as error:
        error.__context__ = None  # Tracebacks would keep the half-read file alive.
        job.error = error.with_traceback(None)
    job.is_read = True


def _as_sent(job: Job, sent: Experiment, room: int) -> Table | None:
    """Read as a link's sender read theirs, if that gives the columns which the link names."""
    with suppress(DataError):
        if _suits(table := load_table(job.brought.content, sent.reading, room), sent):
            job.brought = replace(job.brought, reading=sent.reading)
            return table
    return None


def _suits(table: Table, sent: Experiment) -> bool:
    return set(sent.used_columns) <= set(table.columns)


def _adopt(job: Job, table: Table, sent: Experiment | None) -> None:
    job.same_as_link = table.digest == sent.digest if sent else None
    state.keep_own_data(state.OwnData(job.brought.name, table.digest, job.brought, table))
    # Once a reading of this file has taken the link's settings, the user's edits since then come first.
    has_sent_settings = sent and job.schema and set(sent.used_columns) <= set(job.schema.column_names)
    if sent and _suits(table, sent) and (job.same_as_link or not has_sent_settings):
        state.adopt(replace(sent, digest=table.digest, packed="", **reading_settings(job.brought.reading)))
    elif job.schema and job.schema.digest == state.experiment().digest:
        defaults = state.get_table_settings("own", table, job.brought.reading)
        state.update(**carry_over_settings(state.experiment(), job.schema, table, defaults))
    else:
        use_own_data()
    job.schema = TableSchema.from_table(table)
