import json
from pathlib import Path

import pytest

import gmm_core as gmm


def test_a_parameter_file_reloads_exactly(tmp_path):
    found = gmm.fit(gmm.load_sample("faithful"), 2)
    (path := tmp_path / "parameters.json").write_text(found.to_json(), "utf-8")
    assert gmm.read_parameters(path).mixture == found.mixture
    path.write_text(json.dumps({"format": "gmm-parameters", "version": 1}))
    with pytest.raises(gmm.DataError, match="weights"):
        gmm.read_parameters(path)


def test_a_version_2_parameter_file_still_opens():
    stored = gmm.read_parameters(Path(__file__).parents[1] / "stored" / "parameters_v2.json")
    assert (stored.members, stored.columns, stored.masses[0].value) == (((0, 1), (2,)), ("eruptions",), 0)
    assert stored.mixture.means == pytest.approx([1.8558, 2.1815, 4.2885], abs=1e-4)


def test_a_version_1_parameter_file_still_opens():
    stored = gmm.read_parameters(Path(__file__).parents[1] / "stored" / "parameters_v1.json")
    assert stored.mixture.means == pytest.approx([54.6149, 80.0911], abs=1e-4)
    assert (stored.columns, stored.log, stored.covariance, stored.n) == (("waiting",), False, "full", 272)
