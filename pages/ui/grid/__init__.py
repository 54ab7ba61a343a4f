"""An editable table of numbers. Streamlit's own loses its focus, and the next keys, whenever the page reruns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd
import streamlit as st

from gmm_core import DataError
from gmm_core.files import typed_number
from gmm_core.words import quoted
from pages.experiment.experiment import KINDS
from pages.ui import bindings, show, state

_SCRIPT, _STYLE = (Path(__file__).with_name(f"grid.{kind}").read_text("utf-8") for kind in ("js", "css"))


@dataclass
class _Typed:
    """What is in the boxes. It stays as typed, valid or not, until the table is changed from elsewhere."""

    id: str = field(default_factory=lambda: uuid4().hex)  # The browser also sends edits made in an earlier session.
    serial: int = 0
    cells: list[list[str]] | None = None
    error: str = ""
    table: pd.DataFrame | None = None  # the settings' own, when these cells were last shown
    changes: dict[str, Any] | None = None  # that these cells made since then

    def is_outdated(self, table: pd.DataFrame) -> bool:
        """Whether something other than these cells has changed the settings, which now give `table`."""
        if self.changes is not None:
            return not self.changes.items() <= vars(state.experiment()).items()
        return self.table is not None and not self.table.equals(table)


def edit(
    name: str,
    table: pd.DataFrame,
    settings: Callable[[pd.DataFrame], dict[str, Any]],
    noun: str = "component",
    most: int = 0,
    placeholder: str = "",
) -> None:
    """`settings` turns the table into settings, or raises DataError. With `most`, rows can be added up to so many."""
    key = f"grid: {name}"
    typed: _Typed = st.session_state.setdefault(f"{key}, typed", _Typed())

    def store(component_state: dict[str, Any]) -> None:
        sent = component_state.get("typed")
        if not sent or sent["id"] != typed.id or sent["serial"] <= typed.serial:
            return
        typed.cells, typed.error = sent["cells"], ""
        try:
            changes = _allowed(settings(_numbers(sent["cells"], list(table), noun)))
            state.update(**changes)
            typed.changes = changes
        except DataError as error:
            typed.error = str(error)
        typed.serial = sent["serial"]

    if typed.is_outdated(table):
        typed.cells, typed.error = None, ""
    typed.table = table
    typed.changes = None
    cells = typed.cells or [
        ["" if np.isnan(value) else f"{value:.10g}" for value in row] for row in table.to_numpy(float)
    ]
    about = {"columns": list(table), "noun": noun, "most": most, "placeholder": placeholder}
    component = st.components.v2.component("grid", html="<div class='grid'></div>", css=_STYLE, js=_SCRIPT)
    contents = {"id": typed.id, "serial": typed.serial, "cells": cells}
    component(key=key, data=about | contents, on_typed_change=bindings.watch(key, store))
    with st.container():
        if typed.error:
            show.problem(DataError(typed.error))


def rescaling(weights: tuple[float, ...]) -> None:
    """Weights stay as they were typed, so say when others are used."""
    if weights and abs(sum(weights) - 1) > 1e-6:
        used = ", ".join(f"{weight / sum(weights):.3g}" for weight in weights)
        st.caption(f"The weights sum to {sum(weights):g}, so they are rescaled to {used}.")


def _numbers(cells: list[list[str]], columns: list[str], noun: str) -> pd.DataFrame:
    """NaN for an empty cell."""
    table = pd.DataFrame([list(map(typed_number, row)) for row in cells], columns=columns, dtype=float)
    for row, column in np.argwhere(table.isna()):
        if text := cells[row][column].strip():
            raise DataError(
                f"{columns[column]} of {noun} {row + 1} is {quoted(text)}. Type a number, such as 2.5 or 1e-3."
            )
    return table


def _allowed(changes: dict[str, Any]) -> dict[str, Any]:
    for name, value in changes.items():
        try:
            KINDS[name].read(KINDS[name].write(value))
        except ValueError:
            raise DataError(f"The {name.replace('_', ' ')} must be {KINDS[name].wanted}.") from None
    return changes
