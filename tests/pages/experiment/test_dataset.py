import io

import pandas as pd
import pytest
from cases import TWO

import gmm_core as gmm
from gmm_core.files.export import csv_bytes
from gmm_core.files.reading.table import load_table
from pages.experiment.dataset import load_dataset, opening_settings
from pages.experiment.experiment import Experiment


def test_rows_come_back_in_order_with_all_their_columns():
    cells = [f"{value:.3f}".replace(".", ",") for value in TWO] + ["oops", "<-2", "999"]
    table = load_table("id;=name;x\n" + "\n".join(f"{at:04};@{at};{cell}" for at, cell in enumerate(cells)))
    dataset = load_dataset(Experiment(**opening_settings("own", table)), table)
    found = gmm.fit(dataset.observations, 2)
    content = csv_bytes(dataset.memberships(found, rows) for rows in [slice(200), slice(200, None)])
    back = pd.read_csv(io.BytesIO(content), dtype={"id": str})
    assert list(back) == ["id", "'=name", "x", "component", "probability_1", "probability_2"]
    assert back.iloc[7, :2].tolist() == ["0007", "'@7"]
    assert back["x"][:500].tolist() == cells[:500]
    assert back["x"][500:].tolist() == ["oops", "<-2", "999"]
    assert back["component"][500:].fillna(0).tolist() == [0, 1, 0]
    assert back["probability_2"][:500].tolist() == pytest.approx(found.responsibilities(TWO.round(3))[:, 1])


def test_every_cell_comes_back_as_written():
    odd = ["1.10", "1E10", "+4915112345678009", "0009.01", "1,50", 'say "hi", twice', "NA", "身高"]
    frame = pd.DataFrame({f"id {at}": cell for at, cell in enumerate(odd)} | {"x": [f"{value:.4f}" for value in TWO]})
    table = load_table(frame.to_csv(index=False))
    dataset = load_dataset(Experiment(**opening_settings("own", table)), table)
    found = gmm.fit(dataset.observations, 2)
    content = csv_bytes(dataset.memberships(found, rows) for rows in dataset.batches())
    assert content.startswith(b"\xef\xbb\xbf")
    assert pd.read_csv(io.BytesIO(content), dtype=str, na_filter=False)[list(frame)].equals(frame)
