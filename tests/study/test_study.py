import numpy as np
import pytest
from cases import TWO, TWO_LOG_LIKELIHOOD, mix
from scipy.stats import binomtest

import gmm_core as gmm
from pages.experiment.dataset import load_dataset
from pages.experiment.presets import PRESETS


def preset_data(name):
    return load_dataset(PRESETS[name].experiment).observations


@pytest.fixture(scope="module")
def trap():
    return gmm.study_starts(preset_data("trap"), 3, 30)


def test_the_trap_has_several_optima_and_strategies_that_differ(trap):
    assert (trap.optima_table()["runs"] > 5).sum() >= 3
    assert np.ptp(trap.strategies_table()["share"]) > 0.5
    assert trap.verdict.startswith("The start matters")
    assert trap.optima_table()["log_likelihood"][0] == pytest.approx(gmm.fit(preset_data("trap"), 3).log_likelihood)


def test_on_heights_nearly_every_start_agrees():
    study = gmm.study_starts(preset_data("heights"), 2, 30)
    assert (study.table()["optimum"] == 1).mean() > 0.95
    assert not study.approximate
    replay = gmm.run_em(preset_data("heights"), study.starts[0])
    assert replay.log_likelihoods[-1] == pytest.approx(study.table()["log_likelihood"][0], abs=1e-6)
    assert gmm.study_starts(mix(0, (30_000, 0, 1)), 1, 1).approximate


@pytest.mark.parametrize(("data", "k"), [(TWO, 2), (TWO[::20], 4), (gmm.load_sample("faithful"), 3)])
def test_replaying_any_run_matches_its_row(data, k):
    study = gmm.study_starts(data, k, 5, seed=3, max_iter=150)
    assert len(study.table()) == 6 * 5 + 1
    for start, row in zip(study.starts, study.table().itertuples(), strict=True):
        assert gmm.draw_start(data, k, row.strategy, row.seed).means == pytest.approx(start.means, abs=1e-12)
        run = gmm.run_em(data, start, 150)
        assert (run.iterations, run.status) == (row.iterations, row.status)
        assert run.log_likelihoods[-1] == pytest.approx(
            row.log_likelihood, abs=1e-3 if "collapsed" in row.status else 1e-8
        )


def test_failed_runs_are_counted_and_are_not_optima():
    table = gmm.study_starts(TWO[::25], 4, 40, max_iter=40).table()
    assert "iteration limit" in set(table["status"])
    assert (table.loc[table["status"].str.contains("collapsed"), "outcome"] == "collapsed").all()
    assert ((table["outcome"] == "collapsed") <= (table["optimum"] == 0)).all()
    assert table.notna().all().all()


def test_slow_runs_are_not_new_optima():
    study = gmm.study_starts(mix(1, (1600, 0, 1), (400, 2.5, 1)), 2, 20, ["kmeans++"], tol=1e-3)
    assert np.ptp(study.table().query("optimum > 0")["log_likelihood"]) > 0.005
    assert len(study.optima) == 1


def test_a_spike_is_shown_and_marked():
    optima = gmm.study_starts(preset_data("collapse"), 3, 100).optima_table()
    assert optima["spike"].any()
    assert (optima["spike"] == (optima["gap"] > 0)).all()
    assert optima.loc[optima["spike"], "why"].str.contains("times narrower").all()


def test_strategy_figures(trap):
    table = trap.strategies_table(PRESETS["trap"].experiment.truth()).set_index("strategy")
    row = table.loc["random"]
    wilson = binomtest(round(row["share"] * 30), 30).proportion_ci(method="wilson")
    assert (row["low"], row["high"]) == pytest.approx(tuple(wilson))
    assert (1 - row["share"]) ** row["restarts"] <= 0.01 < (1 - row["share"]) ** (row["restarts"] - 1)
    assert table["error"].idxmin() == table["share"].idxmax()
    assert {"start_mean_3", "end_sd_1"} <= set(trap.full_table())


@pytest.mark.parametrize("axes", [("mean 1", "mean 2"), ("weight 1", "sd 2")])
def test_a_map_cell_ends_where_the_map_says(axes):
    study = gmm.study_starts(TWO[::2], 2, 3)
    basins = study.basin_map(axes, study.starts[0])
    for cell, row in basins.table().iloc[::257].iterrows():
        start, run = basins.starts[cell], gmm.run_em(TWO[::2], basins.starts[cell])
        assert row["x"] < (start.means if axes[0] == "mean 1" else start.weights)[0] < row["x2"]
        assert (run.iterations, run.log_likelihoods[-1]) == pytest.approx((row["iterations"], row["log_likelihood"]))
        end = gmm.run_em(TWO[::2], start, 20_000, 1e-11).log_likelihoods[-1]
        assert (row["outcome"] == "optimum 1") == (abs(end - study.optima_table()["log_likelihood"][0]) < 1e-3)


def test_each_tolerance_stops_where_the_table_says():
    study = gmm.study_starts(TWO, 2, 1, ["random"])
    table = study.tolerance_table()
    assert len(table) == 10
    for row in table[:8].itertuples():
        run = gmm.run_em(TWO, study.starts[0], tol=row.tolerance)
        assert run.iterations == row.iteration
        assert run.log_likelihoods[-1] + row.shortfall == pytest.approx(TWO_LOG_LIKELIHOOD, abs=1e-3)
    assert table["mean_error"].is_monotonic_decreasing


def test_progress_can_abandon_a_study():
    def impatient(share):
        if share > 0.1:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        gmm.study_starts(TWO, 2, progress=impatient)


@pytest.mark.parametrize(
    ("sample", "column", "k"), [("iris", "petal_length", 3), ("galton", 0, 2), ("faithful", "waiting", 2)]
)
def test_the_verdict_is_the_same_at_any_limit_and_tolerance(sample, column, k):
    table = gmm.load_sample(sample)
    data = table.iloc[:, 0] if column == 0 else table[column]
    studies = [
        gmm.study_starts(data, k, 10, max_iter=limit, tol=tol)
        for limit, tol in [(1_000, 1e-6), (5, 1e-6), (2_000, 0), (500, 0.1)]
    ]
    assert len({study.verdict for study in studies}) == 1
    assert studies[1].strategies_table().set_index("strategy")["share"]["kmeans"] > 0.8
    assert set(studies[1].table()["iterations"]) <= set(range(6))


def test_runs_lead_where_the_study_says_and_need_about_so_long(trap):
    tops = trap.optima_table()["log_likelihood"]
    for start, row in list(zip(trap.starts, trap.table().itertuples(), strict=True))[::7]:
        if row.optimum and row.needed < np.inf:
            path = gmm.run_em(trap.data, start, 20_000, 1e-12).log_likelihoods
            assert path[-1] == pytest.approx(tops[row.optimum - 1], abs=1e-3)
            assert row.needed == pytest.approx(np.argmax(path > path[-1] - 0.01), rel=0.06, abs=1)


def test_a_held_value_is_no_axis():
    study = gmm.study_starts(TWO, 2, 1, fixed={"means": [None, 3], "weights": [0.4, None]})
    assert study.basin_axes == ["mean 1", "sd 1", "sd 2"]
