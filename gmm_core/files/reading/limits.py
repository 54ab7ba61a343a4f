"""How much is read. Each limit is checked before the work that it bounds."""

from gmm_core.basics import DataError

MAX_BYTES = 50 * 2**20
MAX_ROWS = 2_000_000
MAX_COLUMNS = 500
MAX_CELLS = 12_000_000
MAX_UNPACKED_BYTES = 250 * 2**20
# The table must begin within so many rows. Comments do not count.
HEAD_ROWS = 400
# Cells are converted so many at a time, which bounds the memory that their copies take.
BATCH_CELLS = 100_000


class NoRoom(DataError):
    """Reading would take more memory than the caller allows."""


def require_bytes(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise DataError(f"{what} more than the limit of {limit // 2**20} MB. Keep only the columns that you need.")


def require_shape(rows: int, columns: int) -> None:
    for count, limit, slack, noun in (
        (rows, MAX_ROWS, HEAD_ROWS, "rows"),
        (columns, MAX_COLUMNS, 0, "columns"),
        (rows * columns, MAX_CELLS, 0, "cells"),
    ):
        if count > limit + slack:
            raise DataError(f"The table spans {count:,} {noun}, and the limit is {limit:,}. Keep only what you need.")


def require_memory(needed: float, allowed: int | None, remedy: str) -> None:
    if allowed is not None and needed > allowed:
        raise NoRoom(
            f"Reading this file would take about {needed / 2**20:,.0f} MB of memory, and {allowed // 2**20:,} MB are "
            f"free here. {remedy}, or read it in Python with gmm_core.read_data."
        )
