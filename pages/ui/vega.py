"""The library's charts, in the form that the browser redraws fastest and in the page's own colours."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from gmm_core.charts import INK, Spec

if TYPE_CHECKING:
    import altair as alt

_CONFIG = {"view": {"stroke": None}, "axis": {"titlePadding": 6, "labelPadding": 3, "labelFontSize": 13}}
_PADDING = {"left": 2, "top": 6, "right": 8, "bottom": 4}


class PageChart(NamedTuple):
    spec: Spec
    key: str  # what the marks mean. The page shows it as text, which can wrap.


def for_page(chart: alt.LayerChart, pick_field: str = "") -> PageChart:
    """With a `pick_field`, a click on a mark of the first layer selects its value, as "picked"."""
    spec = _with_limits_as_data(_with_named_data(chart))
    for layer in spec["layer"]:
        if layer["mark"].get("color") == INK:
            layer["mark"]["color"] = "currentColor"
    if pick_field:
        first = spec["layer"][0]
        first["params"] = [{"name": "picked", "select": {"type": "point", "fields": [pick_field], "toggle": False}}]
        first["mark"]["cursor"] = "pointer"
    key = spec.pop("title", {}).get("text", "")
    spec.pop("width", None)
    return PageChart(spec | {"config": _CONFIG, "padding": _PADDING}, key)


def _with_named_data(chart: alt.LayerChart) -> Spec:
    """The browser redraws new data in a fraction of the time that it takes to compile a new specification.

    Streamlit would name each table after its content, and so change the specification with it.
    """
    import altair as alt

    datasets = {}
    for number, part in enumerate([chart, *chart.layer]):
        if part.data is not alt.Undefined:
            datasets[f"table_{number}"] = (
                pd.DataFrame(part.data["values"]) if isinstance(part.data, dict) else part.data
            )
            part.data = {"name": f"table_{number}"}
    return chart.to_dict(validate=False) | {"datasets": datasets}


def _with_limits_as_data(spec: Spec) -> Spec:
    """The axes' limits change with the data, so they too stay out of the specification."""
    limits: list[float] = []
    for channel in "xy":
        encoding = spec["layer"][0]["encoding"][channel]
        scale = encoding["scale"]
        domain = scale.get("domain")
        if domain and encoding["type"] == "quantitative":
            scale["domain"] = [{"expr": f"data('limits')[{len(limits) + end}].value"} for end in (0, 1)]
            limits += domain
    if limits:
        spec["datasets"]["limits"] = pd.DataFrame({"value": limits})
        # Vega-Lite drops a table that no layer draws.
        spec["layer"].append({"data": {"name": "limits"}, "mark": {"type": "text", "aria": False}})
    return spec
