"""Widgets that show a value and pass on its edits. Those that take a setting's `name` edit the Experiment."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.experiment.experiment import KINDS, TABS
from pages.experiment.kinds import Real, Whole

from . import bindings, state


def render_menu(
    key: str,
    label: str,
    labels: Mapping[Any, str],
    value: Any,
    on_edit: Callable[[Any], object],
    widget: Callable[..., Any] = st.selectbox,
    **options: Any,
) -> None:
    """Draw a choice among the keys of `labels`, with `value` chosen."""

    def choose(received: Any) -> None:
        if received in labels:  # The browser sends a label, which may have been reworded since.
            on_edit(received)

    binding = bindings.bind(key, value, choose, default=value, label=labels[value])
    widget(label, list(labels), list(labels).index(value), format_func=labels.__getitem__, **binding, **options)


def render_switch(
    key: str,
    label: str,
    value: bool,
    on_edit: Callable[[bool], object],
    widget: Callable[..., Any] = st.toggle,
    **options: Any,
) -> None:
    widget(label, value, **bindings.bind(key, value, on_edit, default=value), **options)


def _update_setting(name: str, value: Any) -> None:
    state.update(**{name: tuple(value) if isinstance(value, list) else value})


def _bind_setting(name: str, value: Any, default: Any) -> dict[str, Any]:
    return bindings.bind(f"setting:{name}", value, partial(_update_setting, name), default)


def number(name: str, label: str, **options: Any) -> None:
    kind = KINDS[name]
    assert isinstance(kind, Whole | Real)
    value = getattr(state.experiment(), name)
    default = None if kind.optional else value  # An emptied input returns to its default.
    options |= _bind_setting(name, value, default)
    if isinstance(kind, Whole):
        st.number_input(label, kind.low, kind.high, default, **options)
    else:
        st.number_input(label, float(kind.low), float(kind.high), default, format="%.10g", **options)


def tolerance(name: str, label: str) -> None:
    values = sorted(
        {0.0, *(float(f"1e-{power}") for power in range(11)), getattr(state.experiment(), name)}, reverse=True
    )
    choice(name, label, {value: f"{value:g}" if value else "0: never stop early" for value in values})


def slider(name: str, label: str, **options: Any) -> None:
    kind = KINDS[name]
    assert isinstance(kind, Whole)
    value = getattr(state.experiment(), name)
    st.slider(label, kind.low, kind.high, value, **_bind_setting(name, value, default=value), **options)


def choice(
    name: str,
    label: str,
    labels: Mapping[Any, str],
    widget: Callable[..., Any] = st.selectbox,
    fallback: int = 0,
    **options: Any,
) -> Any:
    value = getattr(state.experiment(), name)
    value = value if value in labels else list(labels)[min(fallback, len(labels) - 1)]
    render_menu(f"setting:{name}", label, labels, value, partial(_update_setting, name), widget, **options)
    return value


def several(
    name: str, label: str, labels: Mapping[str, str], widget: Callable[..., Any] = st.multiselect, **options: Any
) -> tuple[str, ...]:
    values = [value for value in dict.fromkeys(getattr(state.experiment(), name)) if value in labels]
    options |= _bind_setting(name, values, default=values)
    widget(label, list(labels), default=values, format_func=labels.__getitem__, **options)
    return tuple(values)


def toggle(name: str, label: str, **options: Any) -> None:
    value = getattr(state.experiment(), name)
    render_switch(f"setting:{name}", label, value, partial(_update_setting, name), **options)


def stepper(name: str, noun: str, last: int) -> None:
    """Back and Forward through a setting that counts from 0."""
    step = getattr(state.experiment(), name)
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        st.button(
            "Back", icon=":material/arrow_back:", disabled=not step, on_click=state.update, kwargs={name: step - 1}
        )
        st.markdown(f"**{noun} {step + 1}**", width="content")
        st.button(
            "Forward",
            icon=":material/arrow_forward:",
            type="primary",
            disabled=step >= last,
            on_click=state.update,
            kwargs={name: step + 1},
        )


def axes(names: Sequence[str]) -> None:
    """The pair of variables to draw. Two variables need no choosing."""
    if len(names) > 2:
        with st.container(horizontal=True):
            choice("across", "Across", dict(enumerate(names)))
            choice("up", "Up", dict(enumerate(names)), fallback=1)


def unfold(label: str) -> None:
    st.session_state[f"folded:{label}"] = True


def folded(label: str, draw: Callable[[], object], width: int = 440, **options: Any) -> None:
    """A button that opens a panel. The panel costs nothing while it is shut."""
    if (panel := st.popover(label, key=f"folded:{label}", on_change="rerun", **options)).open:
        with panel, st.container(width=width):
            draw()


def open_tab(page: str, titles: Sequence[str], usual: str = "") -> tuple[str, DeltaGenerator]:
    """The open tab and its container. Only that tab is computed, and the link holds which it is."""
    assert set(titles) <= set(TABS), "A link would report a tab that is missing from TABS as damaged."
    linked = state.experiment().tab
    title = linked if linked in titles else usual or titles[0]
    key = f"tabs:{page}:{':'.join(titles)}"  # With other titles it is another widget.
    tabs = st.tabs(titles, **bindings.bind(key, title, partial(_update_setting, "tab"), default=titles[0]))
    return title, tabs[list(titles).index(title)]
