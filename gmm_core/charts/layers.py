"""The Altair pieces from which every chart but the player is put together.

Channels are given as objects, such as `alt.X("x:Q")`: Altair takes 7 ms to look up each one given as a string.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from . import style

if TYPE_CHECKING:
    import altair as alt

_ALTAIR_MOST_ROWS = 5_000  # It refuses a longer DataFrame, but not the same rows as records.


def drawn(table: pd.DataFrame) -> alt.Chart:
    """A chart of this table, with any columns named x, y, x2 and y2 on those channels."""
    import altair as alt

    data = table if len(table) <= _ALTAIR_MOST_ROWS else {"values": table.to_dict("records")}
    channels = {"x": alt.X, "y": alt.Y, "x2": alt.X2, "y2": alt.Y2}
    return alt.Chart(data).encode(*(channel(f"{name}:Q") for name, channel in channels.items() if name in table))


def across(field: str, title: str, domain: Sequence[float] | None = None, **options: Any) -> alt.X:
    import altair as alt

    return alt.X(**style.quantity(field, title, domain, **options))


def up(field: str, title: str, domain: Sequence[float] | None = None, **options: Any) -> alt.Y:
    import altair as alt

    return alt.Y(**style.quantity(field, title, domain, **options))


def by_name(field: str, names: Sequence[str], colours: Sequence[str] = style.PALETTE) -> alt.Color:
    import altair as alt

    return alt.Color(**style.category(field, names, colours, None, 3))


def by_component(k: int, order: Sequence[int] = (), title: str = "Component") -> alt.Color:
    import altair as alt

    return alt.Color(**style.components(k, order, title))


def tip(field: str, title: str, digits: str) -> alt.Tooltip:
    import altair as alt

    return alt.Tooltip(f"{field}:Q", title=title, format=digits)


def layered(layers: Sequence[alt.Chart], height: int, key: str = "") -> alt.LayerChart:
    """The first layer sets the axes. There is no top-level configuration, which would stop `|`, `&` and `+`."""
    import altair as alt

    for layer in layers:
        for name, value in style.EVERY_MARK.items():
            if layer.mark[name] is alt.Undefined:
                layer.mark[name] = value
    title = style.key_beneath(key) if key else alt.Undefined
    chart = alt.LayerChart(width=style.WIDTH, height=height, title=title, view={"stroke": None})
    chart.layer = list(layers)  # The constructor would print and copy a table that the layers share.
    return chart
