"""Which settings stay when a file is read again with another sheet, header row, separator, decimal mark or encoding."""

from typing import Any, NamedTuple, Self

from gmm_core.files import Table

from .dataset import opening_settings
from .experiment import Experiment


class TableSchema(NamedTuple):
    """What is kept of a table once its cells are released."""

    digest: str
    sheet: str | None
    column_names: tuple[str, ...]
    default_columns: tuple[str, ...]  # those that are fitted unless the user chooses others

    @classmethod
    def from_table(cls, table: Table) -> Self:
        default_columns = opening_settings("own", table)["columns"]
        return cls(table.digest, table.reading.sheet, tuple(table.columns), default_columns)


def carry_over_settings(
    experiment: Experiment, previous: TableSchema, table: Table, defaults: dict[str, Any]
) -> dict[str, Any]:
    """Return the changes that move `experiment` from the `previous` table to `table`, whose own are `defaults`.

    The columns that the user chose keep their roles. If the same columns of the same sheet are fitted, every other
    setting stays too.
    """
    new_names = _match_columns(previous, table)
    changes = defaults | {"clean": experiment.clean}
    columns = tuple(new_names.get(name) for name in experiment.columns)
    is_chosen = experiment.columns != previous.default_columns and None not in columns
    if is_chosen or changes["columns"] == columns:
        changes |= {"columns": columns, "classes": experiment.classes, "place": experiment.place}
    if not changes["classes"]:
        for role in ("label", "count", "weight", "by"):
            changes[role] = new_names.get(getattr(experiment, role), defaults.get(role, ""))
    if changes["columns"] == columns and table.reading.sheet == previous.sheet:
        return vars(experiment) | changes | {"packed": ""}
    return changes


def _match_columns(previous: TableSchema, table: Table) -> dict[str, str]:
    """Map old names to new ones: by name, or else by position, since an encoding or a header row renames columns."""
    by_name = {name: name for name in table.columns}
    if table.reading.sheet != previous.sheet or len(table.columns) != len(previous.column_names):
        return by_name
    return dict(zip(previous.column_names, table.columns, strict=True)) | by_name
