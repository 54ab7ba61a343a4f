import pytest

import gmm_core as gmm

THREE = gmm.Mixture([0.7, 0.15, 0.15], [0, 8, 12], [2, 0.6, 0.6])
CLOSE = gmm.Mixture([0.6, 0.4], [0, 2.5], [1, 1])
ASIDE = gmm.Mixture([1, 1], [-2, 1], [1, 1])


@pytest.mark.parametrize(
    ("truth", "n", "start", "options", "headline", "cause"),
    [
        (THREE, 5_000, THREE, {}, "Converged to the best fit", ""),
        (
            THREE,
            5_000,
            gmm.Mixture([1, 1, 1], [-2, 2, 10], [2, 2, 2]),
            {"tol": 0.01},
            "Stuck at a local optimum",
            "start",
        ),
        (CLOSE, 20_000, ASIDE, {"max_iter": 3}, "Stopped after 3 iterations", "stopping"),
        (CLOSE, 20_000, ASIDE, {"tol": 20}, "Stopped after", "stopping"),
        (CLOSE, 60, CLOSE, {}, "Converged to the best fit", "sample"),
        (THREE, 5_000, gmm.Mixture([1, 1], [0, 10], [2, 2]), {}, "Converged to the best fit", "model"),
        (THREE, 5_000, THREE, {"covariance": "tied"}, "Converged to the best fit", "model"),
    ],
)
def test_a_run_says_where_it_ended_and_why_it_misses_the_truth(truth, n, start, options, headline, cause):
    values = gmm.generate(truth, n, seed=1).values
    run = gmm.run_em(values, start, **options)
    diagnosis = run.diagnosis(gmm.fit(run.data, start.k, covariance=options.get("covariance", "full")), truth)
    assert (diagnosis.headline[: len(headline)], diagnosis.cause) == (headline, cause)
    assert diagnosis.is_best == ("best fit" in headline)


def test_stopping_is_not_blamed_when_going_on_would_not_help():
    truth = gmm.Mixture([0.6, 0.4], [0, 2], [1, 1])
    run = gmm.run_em(gmm.generate(truth, 400).values, ASIDE, tol=0.01)
    assert run.diagnosis(gmm.fit(run.data, 2), truth).cause == "sample"


def test_a_run_that_stops_short_of_a_collapse_is_at_no_optimum():
    values = gmm.generate(gmm.Mixture([0.5, 0.5], [0, 4], [1, 1]), 30, seed=10).values
    run = gmm.run_em(values, gmm.Mixture([0.9, 0.1], [2, 7], [2, 1]), tol=0.01)
    assert "on its way to a collapse" in run.diagnosis().headline
