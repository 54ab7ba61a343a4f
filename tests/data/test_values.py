import io

import numpy as np
import pandas as pd
import pytest
from cases import START, TWO, TWO_BEST, assert_same

import gmm_core as gmm


@pytest.mark.parametrize("holder", [list, np.array, pd.Series, pd.DataFrame])
def test_missing_values_are_left_out_and_counted(holder):
    run = gmm.run_em(holder([*TWO, *[np.nan] * 10, *[None] * 10]), START, tol=1e-10)
    assert_same(run.mixture, TWO_BEST, 1e-4)
    assert "20" in run.notes[0]


@pytest.mark.parametrize(
    "call",
    [
        lambda x: gmm.fit(x, 3),
        lambda x: gmm.study_starts(x, 3),
        lambda x: gmm.run_em(x, gmm.Mixture([1] * 3, [1, 2, 3], [1] * 3)),
    ],
)
@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([1, 1, 2, 2], "more than the 2 distinct values"),
        ([5], "only one value"),
        ([3.0] * 30, "constant"),
        ([], "no values"),
        ([np.nan] * 4, "no values"),
        (["a", "b", "c"], "holds text"),
        ([[1, 2], [3]], "differ in length"),
        (TWO * 1e200, "other units"),
        (np.ones((30, 21)), "21 variables"),
        (pd.DataFrame({"a": TWO, "flat": 1}), "“flat” is constant"),
        (pd.DataFrame({"a": TWO, "b": TWO[::-1], "c": 2.54 * TWO}), "“c” repeats “a”"),
    ],
)
def test_unusable_data_get_their_cause(call, data, message):
    with pytest.raises(gmm.DataError, match=message):
        call(data)


@pytest.mark.parametrize("cell", ["<0.5", "≤0.5", "<= 0.5", " <  0,5", "＜0.5", "<5e-1"])
def test_a_limit_is_read_the_same_from_a_list_and_from_a_file(cell):
    from_file = gmm.read_table(io.StringIO(f"x;y\n1;1\n2;1\n{' '.join(cell.split())};1\n"))["x"]
    for data in ([1, 2, cell], from_file):
        assert gmm.observe(data).intervals.tolist() == [[-np.inf], [0.5]]


@pytest.mark.parametrize("cell", ["<1,234", "<5 mg", "<", "<1e999"])
def test_a_limit_that_could_mean_two_things_or_none_is_refused(cell):
    with pytest.raises(gmm.DataError, match="holds text"):
        gmm.observe([1, 2, cell])
