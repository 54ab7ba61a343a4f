"""What compiling and threads must not change."""

import os
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numba
import numpy as np
import pytest
from cases import TWO, mix, naive_step
from dashboard import ROOT
from scipy.stats import norm, truncnorm

import gmm_core as gmm
from gmm_core.engine import compiling, runner, threads
from gmm_core.engine.intervals import normal_within

LARGE = mix(0, (150_000, 0, 1), (100_000, 3, 1))


def python(script, cwd=ROOT, **environment):
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=cwd, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.stderr == ""
    return done.stdout.strip()


def test_exp_and_log_keep_double_precision():
    both = numba.njit(lambda x, y: (compiling.exp(x), compiling.log(y)))
    x, y = np.linspace(-500, 0, 4_001) ** 3 / 500**2, np.geomspace(1, 1e4, 4_001)
    ours = np.array([both(*pair) for pair in zip(x, y, strict=True)])
    assert (np.abs(ours[:, 0] / np.exp(x) - 1) <= 1e-15 + 3e-16 * -x).all()
    assert ours[:, 1] == pytest.approx(np.log(y), rel=1e-15, abs=1e-16)


@pytest.mark.parametrize(
    ("lower", "upper"), [(-1, 2), (-np.inf, 0.3), (4, np.inf), (29.9, 30.2), (30.1, 30.2), (-np.inf, -45), (200, 201)]
)
def test_an_interval_has_the_moments_of_a_truncated_normal(lower, upper):
    near, far = sorted(norm.logsf([lower, upper]) if lower > 0 else norm.logcdf([lower, upper]), reverse=True)
    mean, variance = truncnorm.stats(lower, upper)
    expected = (near + np.log1p(-np.exp(far - near)), mean, variance + mean**2)
    assert numba.njit(lambda a, b: normal_within(a, b))(float(lower), float(upper)) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("k", [15, 16, 40])
def test_many_alike_components_do_not_overflow(k):
    start = gmm.Mixture(np.ones(k), np.linspace(2, 2.001, k), np.full(k, 3))
    assert gmm.run_em(TWO, start, 0).log_likelihoods[0] == pytest.approx(naive_step(TWO[:, None], start)[1], rel=1e-13)


def results():
    study, found = gmm.study_starts(TWO, 3, 10, max_iter=200), gmm.fit(LARGE, 2)
    run = gmm.run_em(LARGE, 3, 5)
    return study.table()["log_likelihood"].tolist(), found.mixture, run.mixture, found.bootstrap(40).estimates.tolist()


def test_results_do_not_depend_on_the_threads_or_on_other_callers(monkeypatch):
    expected = results()
    for count in (1, 5):
        monkeypatch.setattr(threads, "cores", lambda count=count: count)
        assert results() == expected
    with ThreadPoolExecutor(4) as visitors:
        assert [visit.result() for visit in [visitors.submit(results) for _ in range(4)]] == [expected] * 4
    # The step is compiled once for data that lack nothing and once for the rest, whatever else differs.
    signatures = runner.compiled().repeat.signatures
    assert len({(rows, *others) for rows, _, *others in signatures}) == 1
    assert len(signatures) == len({str(hidden) == "none" for _, hidden, *_ in signatures})


def test_a_fit_can_be_made_after_the_main_thread_has_ended():
    script = """
import threading, numpy as np, gmm_core as gmm
x = np.random.default_rng(0).normal(size=(200_000, 2)) + 9 * (np.arange(200_000) % 2)[:, None]
threading.Thread(target=lambda: (threading.main_thread().join(), print(gmm.fit(x, 2).sentence))).start()
"""
    assert python(script) == "Two groups: 50% and 50% of the rows"


def test_importing_compiles_nothing():
    assert python("import sys, gmm_core; print('numba' in sys.modules)") == "False"


def test_an_install_with_nowhere_to_write_works(tmp_path):
    shutil.copytree(ROOT / "gmm_core", tmp_path / "gmm_core", ignore=shutil.ignore_patterns("__pycache__"))
    # A file in the folder's place stops even root.
    (blocked := tmp_path / "gmm_core" / "engine" / "__pycache__").touch()
    script = "import gmm_core as gmm; print(gmm.fit([1, 2, 6], 1).mixture.means, gmm.engine_is_ready())"
    assert python(script, tmp_path, XDG_CACHE_HOME=str(blocked), HOME=str(blocked), NUMBA_CACHE_DIR="") == "[3.] True"


def test_a_damaged_or_unwritable_cache_is_compiled_again(tmp_path):
    (tmp_path / "doubling.py").write_text(
        "from gmm_core.engine.compiling import compiled\n@compiled\ndef double(x):\n    return 2 * x\n"
    )
    cache_directory = tmp_path / "cache"
    script = "from doubling import double; print(double(4), sum(double.stats.cache_hits.values()))"
    run = partial(python, script, tmp_path, PYTHONPATH=str(ROOT), NUMBA_CACHE_DIR=str(cache_directory))
    compiled_output, cached_output = "8 0", "8 1"
    assert (run(), run()) == (compiled_output, cached_output)
    for pattern in ("*.nbi", "*.nbc"):
        (path,) = cache_directory.rglob(pattern)
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        assert (run(), run()) == (compiled_output, cached_output)
    for pattern in ("*.nbc", "*.nbi"):
        (path,) = cache_directory.rglob(pattern)
        path.unlink()
        path.mkdir()  # Not even root can read or replace it as a file.
        assert run() == compiled_output


def test_a_study_of_many_large_starts_keeps_little_in_memory():
    gmm.warm_up()
    tracemalloc.start()
    study = gmm.study_starts(np.random.default_rng(0).normal(size=(250, 20)), 12, 500, ["random", "normal"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(study.table()) == 1_000
    assert peak < 100e6
