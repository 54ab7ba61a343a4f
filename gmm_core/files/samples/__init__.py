"""The real data sets that ship with the package."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import pandas as pd

from gmm_core.basics import require_one_of
from gmm_core.files.reading.table import Table, load_table


class RealSample(NamedTuple):
    title: str
    credit: str
    label: str = ""
    groups: int = 2


SAMPLES = {
    "faithful": RealSample(
        "Old Faithful",
        "Minutes between eruptions of the geyser, and their length. Azzalini and Bowman 1990; Härdle 1991. "
        "From R's datasets.",
    ),
    "galton": RealSample(
        "Galton's heights", "Heights of adult children, in inches. Galton 1886. From R's HistData.", "sex"
    ),
    "penguins": RealSample(
        "Palmer penguins", "Gorman, Williams and Fraser 2014, CC0. From R's palmerpenguins.", "species", 3
    ),
    "iris": RealSample("Iris", "Petals and sepals, in cm. Anderson 1935. From R's datasets.", "species", 3),
}


@cache
def sample_table(name: str) -> Table:
    require_one_of("The sample", name, SAMPLES)
    return load_table(files(__name__).joinpath(f"{name}.csv").read_text("utf-8"))


def load_sample(name: str) -> pd.DataFrame:
    """A real data set that ships with the package.

    Parameters
    ----------
    name : {"faithful", "galton", "penguins", "iris"}

    Returns
    -------
    DataFrame
    """
    return sample_table(name).frame()
