"""Keep each widget and the value that it edits in step, over a slow connection and through interrupted runs.

The browser sends every widget's value with every request, and Streamlit stops a run, callbacks included, when the next
request arrives. Three rules follow.

- An edit counts as applied only once its handler has returned. `apply_edits` applies any other in the next run.
- A widget is sent a value only when something else has changed it. An echo would overwrite a newer edit.
- Until the browser has drawn a value that it was sent, its requests carry the previous one, which is not an edit.
  Its requests also carry the last checkpoint that it drew: a hidden widget with the time at which that was sent.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

_EARLY_CHECKPOINT = "checkpoint before long work"
_FINAL_CHECKPOINT = "checkpoint at the end"
_CHECKPOINTS = (_EARLY_CHECKPOINT, _FINAL_CHECKPOINT)


@dataclass
class _Binding:
    on_edit: Callable[[Any], object]
    value: Any  # the last one that was applied or drawn
    label: str = ""
    sent_at: float = 0  # by `time.time`, since a browser may return a checkpoint from another process
    stale_values: list[Any] = field(default_factory=list)  # that the widget held before


@dataclass
class _Run:
    hidden: DeltaGenerator
    acknowledged_at: float  # The browser has drawn every value that was sent until then.
    undrawn_checkpoints: list[str]


def _get_bindings() -> dict[str, _Binding]:
    return st.session_state.setdefault("bindings", {})


def _read_checkpoints() -> float:
    return max(st.session_state.get(key, 0) for key in _CHECKPOINTS)


def bind(key: str, value: Any, on_edit: Callable[[Any], object], default: Any, label: str = "") -> dict[str, Any]:
    """Make the widget `key` show `value`, and return its `key` and `on_change` arguments.

    `on_edit` gets each edited value, and must be idempotent. `default` is the initial value that the widget is given:
    `value`, wherever the widget allows that. `label` is the text of `value` in a menu, by which the browser knows it.
    """
    bindings = _get_bindings()
    if key not in st.session_state or key not in bindings:
        bindings[key] = _Binding(on_edit, value, label)
    binding = bindings[key]
    held = st.session_state.get(key, default)
    if held != value or binding.label != label:
        if key in st.session_state:
            binding.stale_values.append(held)
        binding.sent_at = time.time()
    # An interrupted run may have delivered nothing, so the value is sent until it is acknowledged.
    if binding.sent_at > st.session_state["tracked run"].acknowledged_at:
        st.session_state[key] = value
    binding.on_edit = on_edit
    binding.value = value
    binding.label = label
    return {"key": key, "on_change": apply_edits}


def watch(key: str, on_edit: Callable[[Any], object]) -> Callable[[], None]:
    """Return the callback of a component whose state only the browser sets. `on_edit` gets that state."""
    _get_bindings()[key] = _Binding(on_edit, st.session_state.get(key))
    return apply_edits


def apply_edits() -> None:
    """Call the handler of each widget whose value the user has changed."""
    bindings = _get_bindings()
    for key, binding in list(bindings.items()):
        if key not in st.session_state:
            del bindings[key]
            continue
        if binding.sent_at <= _read_checkpoints():
            binding.stale_values.clear()
        received = st.session_state[key]
        if received != binding.value and received not in binding.stale_values:
            binding.on_edit(received)
            binding.value = received
            binding.stale_values.clear()


@contextmanager
def track_run(hidden: DeltaGenerator) -> Iterator[None]:
    """Wrap the drawing of every bound widget, and then draw the checkpoints in `hidden`.

    A session's first run draws them first, so that no request lacks them. If the browser then returns other times, the
    page has outlived its session. No widget was registered to handle that request, so the script runs again.
    """
    is_first_run = _FINAL_CHECKPOINT not in st.session_state
    start_time = time.time()
    run = _Run(hidden, _read_checkpoints(), [] if is_first_run else list(_CHECKPOINTS))
    st.session_state["tracked run"] = run
    if is_first_run:
        for key in _CHECKPOINTS:
            hidden.number_input(key, value=start_time, key=key)
    is_resumed = is_first_run and _read_checkpoints() != start_time
    yield
    while run.undrawn_checkpoints:
        _draw_checkpoint(run)
    if is_resumed:
        st.rerun()


def draw_early_checkpoint() -> None:
    """Call before long work, so that the widgets drawn so far need not wait for the run's end to be acknowledged."""
    run: _Run = st.session_state["tracked run"]
    has_unacknowledged = any(binding.sent_at > run.acknowledged_at for binding in _get_bindings().values())
    if has_unacknowledged and _EARLY_CHECKPOINT in run.undrawn_checkpoints:
        _draw_checkpoint(run)


def _draw_checkpoint(run: _Run) -> None:
    key = run.undrawn_checkpoints.pop(0)
    st.session_state[key] = time.time()
    run.hidden.number_input(key, key=key)
