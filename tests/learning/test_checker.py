from pathlib import Path

import numpy as np
import pytest
from cases import mix

import gmm_core as gmm

X = mix(0, (300, 20, 15), (700, 70, 8))


START = gmm.Mixture([0.4, 0.6], [5, 90], [20, 12])


def student_em(*faults, iterations=6):
    """Rows of weights, means, sds and the log-likelihood, from an EM written as tutorials write it."""
    w, mu, sd, x = START.weights, START.means, START.sds, X[:, None]
    for iteration in range(iterations):
        p = np.exp(-0.5 * ((x - mu) / sd) ** 2) * (1 if "weights" in faults else w) / (1 if "sigma" in faults else sd)
        r = p / p.sum(axis=1, keepdims=True)
        mass, old = r.sum(axis=0), mu
        w, mu = mass / len(x), (r * x).sum(axis=0) / mass
        squares = (r * (x - (old if "stale" in faults else mu)) ** 2).sum(axis=0)
        sd = np.sqrt(squares / (mass - ("bessel" in faults) - 30 * ("late" in faults and iteration >= 2)))
        yield w, mu, sd, np.log(gmm.Mixture(w, mu, sd).pdf(X)).sum()


def plain(rows):
    return "\n".join(" ".join(f"{value:.3f}" for value in np.r_[row[:3]]) for row in rows)


def matlab_matrix(rows):
    table = np.array([np.r_[i, w, mu, sd**2, height] for i, (w, mu, sd, height) in enumerate(rows, 1)]) / 1e3
    blocks = ("\n".join("".join(f"{value:10.4f}" for value in row) for row in part) for part in np.hsplit(table, [5]))
    return "history =\n\n   1.0e+03 *\n\n  Columns 1 through 5\n\n{}\n\n  Columns 6 through 8\n\n{}\n".format(*blocks)


def each(template):
    return lambda rows: "\n".join(template(i, *row) for i, row in enumerate(rows, 1))


STYLES = [
    plain,
    matlab_matrix,
    each(lambda i, w, mu, sd, ll: f"{i - 1} {w} {mu} {sd} {ll}"),
    each(lambda i, w, mu, sd, ll: f"iter {i}: ll={ll:.2f} mu={mu!r} var={sd**2!r} pi={w!r}"),
    each(
        lambda i, w, mu, sd, ll: (
            f"mu1={mu[0]:.4f}, sigma1={sd[0]:.4f}, mu2={mu[1]:.4f}, sigma2={sd[1]:.4f}, p1={w[0]:.4f}"
        )
    ),
    each(lambda i, w, mu, sd, ll: str([*w, *mu, *sd])),
    each(lambda i, w, mu, sd, ll: f"Iteration {i}\n  weights: {w}\n  means: {mu}\n  sigma^2 = {sd**2}"),
    each(
        lambda i, w, mu, sd, ll: (
            f"w =\n\n {w[0]:.4f} {w[1]:.4f}\n\nmu =\n\n {mu[0]:.4e} {mu[1]:.4e}\n\ns =\n\n {sd[0]:.4f} {sd[1]:.4f}\n"
        )
    ),
    lambda rows: f"Fitting 2 components\n{plain(rows)}\nDone after 6 iterations",
]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("faults", [(), ("weights",), ("sigma",), ("stale",), ("sigma", "stale")])
def test_the_checker_names_each_mistake_however_it_is_printed(style, faults):
    verdict = gmm.check_rows(X, START, style(student_em(*faults)))
    assert (verdict.matches, verdict.mistakes) == (not faults, faults), verdict


@pytest.mark.parametrize("style", [STYLES[0], STYLES[2], STYLES[3]])
@pytest.mark.parametrize(("fault", "row"), [("bessel", 1), ("late", 3)])
def test_an_unknown_fault_gets_its_first_bad_row_and_no_name(style, fault, row):
    verdict = gmm.check_rows(X, START, style(student_em(fault)))
    assert (verdict.matches, verdict.mistakes, verdict.first_bad_row) == (False, (), row)
    assert "sd 1" in verdict.message or "variance 1" in verdict.message


def test_a_wrong_column_is_not_explained_away():
    verdict = gmm.check_rows(X, START, plain((np.array([7.0, 9.0]), mu, sd) for _, mu, sd, _ in student_em()))
    assert (verdict.matches, verdict.first_bad_row) == (False, 1)
    assert "weight 1" in verdict.message


def test_the_dashboards_own_table_matches():
    table = gmm.run_em(X, START).table()
    assert gmm.check_rows(X, START, table.to_csv(index=False)).matches
    assert gmm.check_rows(X, START, table[::3].to_string(index=False)).matches


def test_the_log_likelihood_column_is_checked_too():
    def verdict(heights):
        return gmm.check_rows(
            X, START, STYLES[2]((*row[:3], height) for row, height in zip(student_em(), heights, strict=False))
        )

    heights = gmm.run_em(X, START, 6, 0).log_likelihoods
    assert "one step behind" in verdict(heights).message
    assert verdict([-np.inf] * 6).mistakes == ("product",)
    assert "log-likelihood in row 1" in verdict(heights[1:] + 900).message


@pytest.mark.parametrize("seed", range(40))
def test_junk_gets_a_verdict_or_a_message(seed):
    rng = np.random.default_rng(seed)
    text = "".join(
        rng.choice(
            ["1 ", "0.5 ", "1e999 ", "nan ", "-3 ", "\n", "=", "x", "99999999999 ", "Columns 4\n", "1.0e+03 *\n"], 40
        )
    )
    try:
        assert not gmm.check_rows(X, START, text).matches
    except gmm.DataError as error:
        assert str(error).endswith(".")


PRINTOUTS = Path(__file__).with_name("printouts")
HEIGHTS = gmm.generate(gmm.Mixture([0.4, 0.6], [180, 160], [5, 3]), 10_000, counts="fixed").values
FIRST = gmm.Mixture([0.3, 0.7], [181.5, 169.25], [10.5, 10.5])


@pytest.mark.parametrize("path", sorted(PRINTOUTS.glob("*.txt")), ids=lambda path: path.stem)
def test_what_python_r_and_octave_really_print(path):
    """Each file is named language.style.fault."""
    fault, verdict = path.stem.split(".")[2].replace("_", " "), gmm.check_rows(HEIGHTS, FIRST, path.read_text("utf-8"))
    assert verdict.matches == (fault in ("right", "loose")), verdict
    assert verdict.stopped_early == (fault == "loose")
    if fault != "loose":
        assert verdict.mistakes == (() if fault in ("right", "unknown") else (fault,)), verdict


def test_a_layout_that_is_not_understood_is_shown_and_not_blamed():
    with pytest.raises(gmm.DataError, match=r"cannot tell.*the first as 301, 699, 7100"):
        gmm.check_rows(X, START, "301.0 699.0 7100.5 49000.1 3e5 4e6\n302.0 698.0 7200.5 48900.1 3e5 4e6")
    with pytest.raises(gmm.DataError, match="only the start"):
        gmm.check_rows(X, START, "0.40 0.60 5.0 90.0 20.0 12.0")


def test_a_right_row_does_not_hide_a_wrong_one():
    first, _, third = student_em("late", iterations=3)
    assert not gmm.check_rows(X, START, plain([first, third])).matches
    assert not gmm.check_rows(X, START, "Initial: 0.40 0.60 5.0 90.0 20.0 12.0\nFinal: " + plain([third])).matches
