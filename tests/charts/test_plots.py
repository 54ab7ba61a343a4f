"""Every chart, checked against Vega-Lite's schema and then drawn."""

import subprocess
import sys
from functools import cache

import altair as alt
import numpy as np
import pandas as pd
import pytest
from cases import SKEWED, START, TWO, WAITING
from dashboard import ROOT

import gmm_core as gmm
from gmm_core.charts import figure_file

IRIS = gmm.load_sample("iris")
SIZES = IRIS.drop(columns="species")
STEP = gmm.learning.WorkedStep(TWO[::50], START, gmm.run_em(TWO[::50], START, 1).mixture)


@cache
def study():
    return gmm.study_starts(TWO, 3, 60, max_iter=300)


def comparison():
    return gmm.learning.compare(gmm.learning.MISTAKES["stale"].shows_on, ["stale"])


# Each with text that its picture must hold.
CHARTS = {
    "run": (lambda: gmm.run_em(WAITING, 2).plot(), ["waiting", "log-likelihood −1,034.002", "Dashed: the estimate"]),
    "run, truth": (lambda: gmm.run_em(TWO, 2).plot(truth=START), ["Solid: the truth"]),
    "run, several": (lambda: gmm.run_em(SIZES, 3).plot(axes=("sepal_width", 0)), ["sepal_width", "petal_length"]),
    "run, logarithms": (lambda: gmm.run_em(gmm.observe(SKEWED, log=True), 2).plot(), ["log of x"]),
    "fit": (lambda: gmm.fit(WAITING, 2).plot(), ["waiting", "66.58", "Upright: the cut-offs"]),
    "fit, log": (lambda: gmm.fit(SKEWED, 2, log=True).plot(), ["Density"]),
    "fit, several": (lambda: gmm.fit(SIZES, 3).plot(), ["petal_width", "Each ellipse"]),
    "responsibilities": (lambda: gmm.fit(SKEWED, 2, log=True).plot_responsibilities(), ["Responsibility"]),
    "quantiles": (lambda: gmm.fit(WAITING, 2).plot_quantiles(), ["Q-Q plot"]),
    "counts": (lambda: gmm.fit(WAITING, 2).goodness_of_fit().plot(), ["Bars: observed"]),
    "choice": (lambda: gmm.choose_k(WAITING).plot(), ["BIC", "AIC"]),
    "study": (lambda: study().plot(), ["optimum 1", "runs among 361"]),
    "basins": (lambda: gmm.study_starts(WAITING, 2, 2).basin_map().plot(), ["Starting mean 2", "optimum 1"]),
    "basins, iterations": (lambda: gmm.study_starts(WAITING, 1, 2).basin_map().plot("iterations"), ["Starting sd 1"]),
    "data": (lambda: gmm.plot_data(IRIS["petal_length"], IRIS["species"]), ["setosa", "density estimate"]),
    "data, truth": (lambda: gmm.plot_data(TWO, truth=START), ["component 2", "Solid"]),
    "data, several": (lambda: gmm.plot_data(SIZES, IRIS["species"]), ["virginica"]),
    "E step": (STEP.plot_e_step, ["Responsibility"]),
    "M step": (STEP.plot_m_step, ["Density"]),
    "bound": (lambda: gmm.learning.staircase(STEP.points, START, "sd 1", 3).plot(1), ["Lower bound"]),
    "one step": (lambda: gmm.run_em(TWO, START).plot_step(2), ["Iteration 2", "split by responsibility"]),
    "convergence": (lambda: gmm.run_em(TWO, START).plot_convergence(2), ["tolerance 1e-06", "Gain in"]),
    "a path": (lambda: gmm.run_em(TWO, START).plot_path("sd"), ["Iteration", "Sd"]),
    "mistake": (lambda: comparison().plot(), ["Density"]),
    "mistake, sds": (lambda: comparison().plot_sds(), ["Iteration"]),
}


@pytest.mark.parametrize("name", CHARTS)
def test_a_chart_is_valid_altair_and_shows_its_key(name):
    plot, texts = CHARTS[name]
    chart = plot()
    assert isinstance(chart, alt.LayerChart | alt.VConcatChart)
    assert chart.to_dict(validate=True)["datasets"]
    svg = figure_file(chart, "svg").decode()
    assert [text for text in texts if text not in svg] == []


@pytest.mark.parametrize("name", ["constructor", "toString", "__defineGetter__", "if"])
def test_a_javascript_name_is_drawn_as_a_level_a_label_and_a_title(name):
    levels = np.where(np.arange(len(WAITING)) % 2, name, "other")
    shares = gmm.plot_shares(gmm.find_groups(WAITING).shares(levels))
    labelled = gmm.plot_data(WAITING, levels)
    titled = gmm.fit(WAITING.rename(name), 2).plot()
    player = gmm.run_em(SIZES.rename(columns={"petal_width": name}), 2).plot()
    for chart in (shares, labelled, titled, player):
        assert f">{name}</text>" in figure_file(chart, "svg").decode()


def test_levels_are_drawn_in_the_order_of_the_table():
    levels = pd.Categorical(np.resize(["pre", "post", "late"], len(WAITING)), ["pre", "post", "late"])
    svg = figure_file(gmm.plot_shares(gmm.find_groups(WAITING).shares(levels)), "svg").decode()
    assert svg.index(">pre<") < svg.index(">post<") < svg.index(">late<")


def test_charts_combine_as_altairs_do():
    found = gmm.fit(WAITING, 2)
    marked = found.plot() + alt.Chart().mark_rule().encode(x=alt.datum(70))
    combined = (marked | found.plot_quantiles()) & gmm.run_em(WAITING, 2).plot()
    assert combined.to_dict(validate=True)["params"]
    svg = figure_file(combined, "svg").decode()
    assert "Upright: the cut-offs" in svg
    assert "Q-Q plot" in svg


def test_a_table_longer_than_altairs_limit_is_drawn_whole():
    classes = gmm.Histogram(np.arange(6_001), 1 + np.arange(6_000) % 3)
    assert max(map(len, gmm.plot_data(classes).to_dict()["datasets"].values())) == 6_000


def test_altair_is_imported_on_first_use():
    script = "import sys, gmm_core as g; g.run_em([1, 2, 4, 8], 1).player(); print('altair' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True).stdout == "False\n"
