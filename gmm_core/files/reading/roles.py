"""Which of a table's columns is the measurement."""

import numpy as np

from gmm_core.basics import DataError
from gmm_core.words import quoted, sentences

from . import names
from .column import Column
from .table import Table

_MEASUREMENT, _DOUBTFUL, _NUMBERING = range(3)
_JUDGED = 5_000  # rows


def first_measurement(table: Table) -> str:
    """The first number column that is not an identifier or a short list of codes."""
    first, *others = table.columns.values()
    if not table.number_columns:
        raise DataError(sentences(f"No column holds numbers; the first begins {quoted(first.text[0])}.", *table.notes))
    has_row_names = first.name == "column 1" and any(not other.name.startswith("column ") for other in others)
    return min(
        table.number_columns,
        key=lambda name: _NUMBERING if has_row_names and name == first.name else _rank(table.columns[name]),
    )


def _rank(column: Column) -> int:
    assert column.numbers is not None
    head = column.numbers[np.isfinite(column.numbers)][:_JUDGED]
    distinct, is_whole, steps = len(np.unique(head)), bool((head == np.rint(head)).all()), np.diff(head)
    is_padded = column.part(slice(200)).cells.str.fullmatch(r"0[0-9]+").any()
    if (
        distinct < 2
        or is_padded
        or names.IDENTITY.search(column.name)
        or (is_whole and names.NUMBERING.search(column.name))
    ):
        return _NUMBERING
    if not is_whole:
        is_ruler = len(steps) > 5 and (steps > 0).all() and np.mean(np.isclose(steps, steps.min(), 1e-3, 0)) > 0.8
        return _NUMBERING if is_ruler else _MEASUREMENT
    counts_up = (steps > 0).all() or np.ptp(head) + 1 == len(head) == distinct
    # 1, 1, 1, 2, 2, 3, … numbers the subjects, not a measurement of them.
    if len(steps) > 2 and (counts_up or (head[0] <= 1 and np.isin(steps, (0, 1)).all())):
        return _NUMBERING
    is_serial = (
        distinct == len(head) >= 10
        and head.min() >= 1e4
        and len({*np.log10(head).astype(int)}) == 1
        and (head % 10).any()
    )
    return _DOUBTFUL if is_serial or distinct <= min(10, len(head) // 4) else _MEASUREMENT
