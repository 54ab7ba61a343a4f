"""How a result shows in a notebook."""

from collections.abc import Iterable
from html import escape

import pandas as pd

_MOST_ROWS = 20


def _number(value: float) -> str:
    """Large values keep their decimals, in which two means on a far offset may differ."""
    return f"{value:.4f}" if 100 <= abs(value) < 1e12 else f"{value:.6g}"


def as_html(headline: str, table: pd.DataFrame, notes: Iterable[str] = ()) -> str:
    parts = [
        f"<p><strong>{escape(headline)}</strong></p>",
        table.to_html(index=False, max_rows=_MOST_ROWS, float_format=_number),
        *(f"<p>{escape(note)}</p>" for note in notes),
    ]
    # These classes keep MathJax from reading a $ in a column's name as the start of a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
