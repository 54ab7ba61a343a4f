"""A table of numbers for a report, as Markdown or LaTeX. Names stay text in both."""

import re
from collections.abc import Mapping

import pandas as pd

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


def markdown_table(table: pd.DataFrame, formats: Mapping[str, str]) -> str:
    """`formats` has one such as ".3f" for each column."""
    names = [re.sub(r"[\\`*_\[\]<>|$~&]", r"\\\g<0>", name) for name in table]
    lines = [names, ["--:"] * len(names), *_cells(table, formats)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def latex_table(table: pd.DataFrame, formats: Mapping[str, str]) -> str:
    """As `markdown_table`. It needs no package."""
    names = [re.sub(r"[\\~^#$%&_{}]", lambda sign: _LATEX.get(sign[0], f"\\{sign[0]}"), name) for name in table]
    rows = [[f"${cell}$" if "e" not in cell and cell else cell for cell in row] for row in _cells(table, formats)]
    head, *body = (" & ".join(line) + r" \\" for line in (names, *rows))
    lines = [
        rf"\begin{{tabular}}{{{'r' * len(names)}}}",
        r"\hline",
        head,
        r"\hline",
        *body,
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _cells(table: pd.DataFrame, formats: Mapping[str, str]) -> list[list[str]]:
    columns = [["" if pd.isna(cell) else format(cell, formats[name]) for cell in table[name]] for name in table]
    return [list(row) for row in zip(*columns, strict=True)]
