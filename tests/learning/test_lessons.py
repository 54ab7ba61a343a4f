import shutil
import subprocess
from itertools import pairwise

import numpy as np
import pytest
from cases import mix

import gmm_core as gmm
from gmm_core.learning.by_hand import ALONG, WorkedStep, lower_bound, staircase
from gmm_core.learning.mistakes import MISTAKES, compare
from gmm_core.learning.textbook import textbook_code

X = mix(0, (300, 20, 15), (700, 70, 8))


START = gmm.Mixture([0.4, 0.6], [5, 90], [20, 12])


@pytest.mark.parametrize("name", MISTAKES)
def test_each_mistake_hides_on_one_example_and_shows_on_the_other(name):
    assert compare(MISTAKES[name].hides_on, [name]).sentence == "It looks right here."
    assert compare(MISTAKES[name].shows_on, [name]).sentence != "It looks right here."
    assert compare(MISTAKES[name].shows_on, []).sentence == "It looks right here."


@pytest.mark.parametrize("along", ALONG)
def test_the_bound_touches_lies_below_and_tops_out_at_the_m_step(along):
    bound = lower_bound(X[::100], START, along)
    assert bound.now["bound"] == pytest.approx(bound.now["log_likelihood"])
    assert (bound.curves["bound"] <= bound.curves["log_likelihood"] + 1e-12).all()
    assert bound.top["bound"] == bound.curves["bound"].max()


def test_the_worked_sums_give_the_m_step():
    after = gmm.run_em(X, START, 1).mixture
    mass, total, squares = WorkedStep(X, START, after).m_step_sums()
    assert np.r_[mass / len(X), total / mass, squares / mass] == pytest.approx(
        np.r_[after.weights, after.means, after.sds**2]
    )


def test_the_staircase_climbs_on_one_axis():
    bounds = staircase(X[::100], START, "mean 1", 4).bounds
    for bound, following in pairwise(bounds):
        assert following.now["value"] == bound.top["value"]
        assert following.now["bound"] >= bound.top["bound"] >= bound.now["bound"]
    assert len({(bound.curves["value"].min(), bound.curves["value"].max()) for bound in bounds}) == 1


def test_the_python_to_copy_is_em():
    exec(textbook_code("Python"), names := {})
    end = gmm.run_em(X, START).mixture
    assert np.ravel(names["em"](X, START.weights, START.means, START.sds)) == pytest.approx(
        np.r_[end.weights, end.means, end.sds], rel=1e-10
    )


@pytest.mark.skipif(not shutil.which("octave-cli"), reason="Octave is not installed")
def test_the_matlab_to_copy_is_em(tmp_path):
    (tmp_path / "em.m").write_text(textbook_code("MATLAB"))
    np.savetxt(tmp_path / "x.txt", X)
    call = "[w, m, s] = em(load('x.txt'), [.4 .6], [5 90], [20 12], 1e-6); printf('%.15g ', [w m s])"
    printed = subprocess.run(["octave-cli", "--eval", call], cwd=tmp_path, capture_output=True, text=True).stdout
    end = gmm.run_em(X, START).mixture
    assert list(map(float, printed.split())) == pytest.approx(np.r_[end.weights, end.means, end.sds], rel=1e-10)


def test_the_iterations_that_em_needs_are_its_own():
    example = MISTAKES["loose"].shows_on
    assert f"EM needs {gmm.run_em(example.data(), example.start).iterations}." in compare(example, ["loose"]).sentence
