"""The one large picture of Home, the EM page and Learn. Its script draws reels, and reports what the visitor does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

import streamlit as st

from gmm_core import Mixture
from gmm_core.charts import Reel, Spec

_FOLDER = Path(__file__).parent
_SCRIPT = "\n".join((_FOLDER / name).read_text("utf-8") for name in ("picture.js", "table.js", "player.js"))
_STYLE = (_FOLDER / "player.css").read_text("utf-8")
END = 10**9


@dataclass(frozen=True, eq=False)
class Film:
    """Runs to play side by side, and the first one's table. Keep it between reruns, or the player restarts."""

    reels: Sequence[Reel]
    table: Spec | None = None
    id: str = field(default_factory=lambda: uuid4().hex)

    @cached_property
    def spec(self) -> Spec:
        return {"id": self.id, "reels": [reel.spec() for reel in self.reels], "table": self.table}


def position_of(iteration: int, before_e: bool) -> int:
    """The player counts half steps."""
    return 2 * iteration + (not before_e)


def show(
    film: Film,
    height: str,
    position: int = END,
    *,
    has_controls: bool = True,
    plays: bool = False,
    loops: bool = False,
    on_stop: Callable[[int, bool], None] | None = None,
    on_drag: Callable[[Mixture], None] | None = None,
    on_click: Callable[[list[float]], None] | None = None,
) -> None:
    """`on_stop` gets the iteration and whether its E step is still to come; `on_click`, a place in the data's units."""

    def act() -> None:
        gesture: dict[str, Any] = st.session_state["player"]["gesture"] or {}
        if gesture.get("id") != film.id:  # It was made on a picture that has since been replaced.
            return
        if gesture["kind"] == "stop" and on_stop:
            on_stop(gesture["position"] // 2, gesture["position"] % 2 == 0)
        elif gesture["kind"] == "drag" and on_drag:
            on_drag(film.reels[0].moved(*(gesture[name] for name in ("iteration", "component", "centre", "spread"))))
        elif gesture["kind"] == "click" and on_click:
            on_click(film.reels[0].place(*gesture["place"]).tolist())

    abilities = {"reportsPosition": bool(on_stop), "canDrag": bool(on_drag), "canClick": bool(on_click)}
    manner = {"height": height, "position": position, "hasControls": has_controls, "plays": plays, "loops": loops}
    component = st.components.v2.component("player", html="<div class='player'></div>", css=_STYLE, js=_SCRIPT)
    component(key="player", data=film.spec | abilities | manner, on_gesture_change=act)
