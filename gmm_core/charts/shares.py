"""Each level's shares of the groups."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from .layers import across, by_component, drawn, layered
from .style import INK

if TYPE_CHECKING:
    import altair as alt


def plot_shares(shares: pd.DataFrame) -> alt.LayerChart:
    """A dot for each level's share of each group, on its 95% interval.

    Parameters
    ----------
    shares : DataFrame
        From `Groups.shares`.

    Returns
    -------
    altair.LayerChart
    """
    import altair as alt

    table = (
        shares[["group", "share", "low", "high"]]
        .rename(columns={"group": "component"})
        .assign(level=shares["level"].astype(str))
    )
    levels, groups = table["level"].unique().tolist(), table["component"].max()
    each = alt.Y(
        "level:N", title=None, scale={"paddingInner": 0.5, "domain": levels}, axis={"labelLimit": 200, "ticks": False}
    )
    given = drawn(table.dropna()).encode(each, alt.YOffset("component:N"), by_component(groups, title="Group"))
    moved = drawn(
        table[table["share"].isna()].drop_duplicates("level")[["level"]].assign(text="no share: its groups have moved")
    )
    layers = [
        given.mark_circle(size=90, opacity=1, clip=False).encode(across("share", "Share", (0, 1), format="%")),
        given.mark_rule(strokeWidth=2.5).encode(alt.X("low:Q"), alt.X2("high:Q")),
        moved.mark_text(color=INK, align="left", x=8).encode(each, alt.Text("text:N")),
    ]
    return layered(layers, 110 + (16 + 16 * groups) * len(levels), "Lines: 95% intervals.")
