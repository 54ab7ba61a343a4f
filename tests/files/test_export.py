import io

import pandas as pd

from gmm_core.files.export import csv_bytes


def test_formulas_are_defused_and_numbers_are_not():
    cells = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", "-2.5", "plain"]
    written = pd.read_csv(io.BytesIO(csv_bytes(pd.DataFrame({"a": cells}))))["a"]
    assert written.tolist() == ["'" + cell for cell in cells[:5]] + cells[5:]
