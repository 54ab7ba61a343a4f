"""Downloads with a line for each row of the data, which the server must hold whole."""

from collections.abc import Callable, Collection, Hashable

import pandas as pd
import streamlit as st

import gmm_core as gmm
from gmm_core.files import csv_bytes
from pages.experiment.dataset import Dataset

from . import memory, show, work

Part = Callable[[slice], pd.DataFrame]

_SMALL = 100_000  # cells of the data. Such a file needs no thought.
_SAMPLED = 200  # rows, from which a file's size is foretold
_COPIES = 3  # of a file, that the server holds while it sends it
_DECIMALS = 6


def rows(label: str, file_name: str, dataset: Dataset, plain: Collection[str]) -> None:
    _offer(label, file_name, dataset, None, {"": lambda which: dataset.rows(which, plain)})


def memberships(
    label: str, file_name: str, dataset: Dataset, result: gmm.Run | gmm.Fit | gmm.Groups, is_private: bool = False
) -> None:
    def exact(which: slice) -> pd.DataFrame:
        return dataset.memberships(result, which)

    def rounded(which: slice) -> pd.DataFrame:
        table = exact(which)
        return table.round(dict.fromkeys(table.columns[dataset.rows(slice(0)).shape[1] :], _DECIMALS))

    remark = f"Its probabilities have {_DECIMALS} decimals, so that the file fits in the server's memory."
    _offer(label, file_name, dataset, result, {"": exact, remark: rounded}, is_private)


def _offer(
    label: str, file_name: str, dataset: Dataset, key: Hashable, forms: dict[str, Part], is_private: bool = False
) -> None:
    """The first form of the file for which there is room, with its remark."""
    if len(dataset.values) * (len(dataset.table.columns) if dataset.table else 1) < _SMALL:
        show.download(label, file_name, lambda: forms[""](slice(None)))
        return

    def measure() -> dict[str, int]:
        step = len(dataset.values) // _SAMPLED + 1
        sizes = {remark: step * len(csv_bytes(part(slice(None, None, step)))) for remark, part in forms.items()}
        return {remark: _COPIES * size for remark, size in sizes.items()}

    needs = work.kept(f"size of {file_name}", (dataset, key), measure, is_private)
    room = memory.room(needs[""])
    if (remark := next((remark for remark in forms if needs[remark] <= room), None)) is None:
        st.caption(
            f"{label}: this download would take {min(needs.values()) // memory.MB:,} MB of memory, and "
            f"{room // memory.MB:,} MB are free here. {memory.REMEDY}"
        )
        return

    def content() -> bytes:
        with memory.turn() as room_now:
            if needs[remark] > room_now:
                raise MemoryError("Other visitors have taken the room for this download.")
            return csv_bytes(map(forms[remark], dataset.batches()))

    show.download(label, file_name, content)
    if remark:
        st.caption(remark)
