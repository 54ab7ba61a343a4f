"""A result's table, with each interval beneath its estimate."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from gmm_core import Fit, Groups
from gmm_core.words import to_scale

from . import show


def of_components(table: pd.DataFrame, found: Fit, order: Sequence[int] = ()) -> None:
    """For one variable. `order` gives the components other colours than their own."""
    titles = {"weight": "Weight", "mean": "Mean", "sd": "Sd"}
    if found.log:
        titles = {"weight": "Weight", "median": "Median", "mean": "Mean of log", "sd": "Sd of log"}
    rows = [[_cell(row, name) for name in titles] for _, row in table[: found.mixture.k].iterrows()]
    for (_, row), mass in zip(table[found.mixture.k :].iterrows(), found.masses, strict=True):
        rows.append([_cell(row, "weight"), _mass_cell(mass.value), *[("", "")] * (len(titles) - 2)])
    show.estimates("No.", list(titles.values()), rows, order or found.colour_order)
    st.caption("Estimate ± standard error, with its 95% interval beneath.")


def of_variables(table: pd.DataFrame, order: Sequence[int]) -> None:
    """For several variables, from a table with the bootstrap's columns."""
    names = [name for name in table if f"{name}_se" in table and name.startswith(("weight", "mean", "sd"))]
    titles = [name[0].upper() + name[1:].replace("_", ": ", 1) for name in names]
    show.estimates("No.", titles, [[_cell(row, name) for name in names] for _, row in table.iterrows()], order)
    st.caption("Estimate ± standard error, with its 95% interval beneath. The download has the correlations too.")


def of_groups(found: Groups) -> None:
    table, names = found.table(), found.data.names
    if len(names) > 1:
        rows = [[_share_cell(row), *(_variable_cell(row, name) for name in names)] for _, row in table.iterrows()]
        show.estimates("Group", ["Share", *names], rows, range(found.count))
        st.caption("Each share with its 95% interval, and each mean with its sd.")
        return
    rows = [
        [_share_cell(row), _cell(row, "median", with_error=False), _range_cell(row)]
        for _, row in table[: found.count].iterrows()
    ]
    rows += [[_share_cell(row), _mass_cell(row["median"]), ("", "")] for _, row in table[found.count :].iterrows()]
    show.estimates("Group", ["Share", "Median", "95% of the group"], rows, range(found.count))
    st.caption("Beneath each estimate is its 95% interval.")


def _cell(row: pd.Series, name: str, with_error: bool = True) -> tuple[str, str]:
    error, low, high = (row[f"{name}_{part}"] for part in ("se", "low", "high"))
    if not 0 < error < np.inf:
        return f"{row[name]:.5g}", "not settled" if error else "fixed"
    value, error, low, high = (to_scale(number, error) for number in (row[name], error, low, high))
    return f"{value} ± {error}" if with_error else value, f"{low} to {high}"


def _share_cell(row: pd.Series) -> tuple[str, str]:
    if not 1e-9 < (error := row["share_se"]) < np.inf:
        return f"{row['share']:.0%}", "not settled" if np.isinf(error) else ""
    share, low, high = (to_scale(100 * row[name], 100 * error) for name in ("share", "share_low", "share_high"))
    return f"{share}%", f"{low} to {high}%"


def _range_cell(row: pd.Series) -> tuple[str, str]:
    ends, width = row[["lowest", "highest"]], row["highest"] - row["lowest"]
    return " to ".join(to_scale(end, min(width / 10, abs(end) or np.inf)) for end in ends), row["shape"]


def _variable_cell(row: pd.Series, name: str) -> tuple[str, str]:
    sd = row[f"sd_{name}"]
    return to_scale(row[f"mean_{name}"], sd), f"sd {to_scale(sd, sd)}"


def _mass_cell(value: float) -> tuple[str, str]:
    return f"exactly {value:z.10g}", "a point mass"
