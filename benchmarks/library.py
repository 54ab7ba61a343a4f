"""The library beside scikit-learn, gmmx and mclust, each timed in this one run.

python -m benchmarks.library [iteration] [fit] [choice] [study] [functions] [memory]
"""

import io
import tracemalloc
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.mixture import GaussianMixture

import gmm_core as gmm

from . import mclust
from .timing import in_turns, report, timed

ONE_VARIABLE = {
    "apart": gmm.Mixture([0.35, 0.65], [10, 16], [1.2, 1.6]),
    "overlapping": gmm.Mixture([0.7, 0.3], [50, 58], [3, 3.5]),
    "three groups": gmm.Mixture([0.25, 0.5, 0.25], [-3.5, 0, 4], [0.9, 1.2, 1]),
}


def scattered(d: int, k: int) -> gmm.Mixture:
    """Groups whose nearest neighbours are about four sds away."""
    stream = np.random.default_rng(100 * d + k)
    means = stream.normal(size=(k, d))
    gaps = np.linalg.norm(means[:, None] - means, axis=-1)[np.triu_indices(k, 1)]
    return gmm.Mixture(stream.uniform(1, 2, k), means * 4 / gaps.min(), stream.uniform(0.7, 1.4, (k, d)))


def scikit_learn(start: gmm.Mixture, **options: Any) -> GaussianMixture:
    return GaussianMixture(
        start.k,
        reg_covar=0,
        init_params="random_from_data",
        weights_init=start.weights,
        means_init=start.means.reshape(start.k, -1),
        precisions_init=np.linalg.inv(start.covariances),
        **options,
    )


def gmmx_run(x: Any, start: gmm.Mixture, iterations: int, tol: float) -> Any:
    """gmmx computes in single precision; the others in double."""
    import gmmx

    parts = (start.means.reshape(start.k, -1), start.covariances, start.weights)
    model = gmmx.GaussianMixtureModelJax.from_squeezed(*(part.astype(np.float32) for part in parts))
    result = gmmx.EMFitter(max_iter=iterations, tol=tol, reg_covar=0).fit(x, model)
    result.log_likelihood.block_until_ready()
    return result


def iteration() -> list[dict[str, Any]]:
    """Whole calls of a fixed number of iterations, divided by that number."""
    rows = []
    sizes = [(n, 1, k) for n in (300, 1_000, 10_000, 100_000, 1_000_000) for k in (2, 3)]
    for n, d, k in sizes + [(100_000, d, 3) for d in (2, 5, 10)]:
        x = gmm.generate(scattered(d, k), n, seed=7).values.reshape(n, d)
        start, count = gmm.draw_start(x, k, "random"), 200 if n <= 10_000 else 20
        gmmx_run(x, start, count, -1)  # Compiling is not counted.
        (ours, theirs, jitted), (run, model, result) = in_turns(
            partial(gmm.run_em, x, start, count, 0),
            partial(scikit_learn(start, tol=0, max_iter=count).fit, x),
            partial(gmmx_run, x, start, count, -1),
        )
        rows.append(
            {"n": n, "d": d, "K": k, "ms": 1e3 * ours / count, "× scikit-learn": theirs / ours, "× gmmx": jitted / ours}
            | {
                "LL": run.log_likelihoods[-1],
                "LL scikit-learn": model.score(x) * n,
                "LL gmmx": float(result.gmm.score(x)) * n,
            }
        )
    return rows


def fit() -> list[dict[str, Any]]:
    """A million values against scikit-learn's one default start; the rest against ten starts at tol=1e-8."""
    import gmmx

    cases = [(name, truth, n) for n in (300, 2_000, 10_000, 1_000_000) for name, truth in ONE_VARIABLE.items()]
    rows = []
    for name, truth, n in cases + [(f"{d} variables", scattered(d, 3), 100_000) for d in (2, 3, 5)]:
        x = gmm.generate(truth, n, seed=7).values.reshape(n, -1)
        effort = {} if n == 1_000_000 else {"n_init": 10, "tol": 1e-8, "max_iter": 1_000}
        ours, found = timed(partial(gmm.fit, x, truth.k))
        theirs, model = timed(partial(GaussianMixture(truth.k, random_state=0, **effort).fit, x))
        gmmx.GaussianMixtureSKLearn(truth.k).fit(x)
        jitted, other = timed(partial(gmmx.GaussianMixtureSKLearn(truth.k).fit, x))
        rows.append(
            {
                "data": name,
                "n": n,
                "ms": 1e3 * ours,
                "× scikit-learn": theirs / ours,
                "× gmmx, one start": jitted / ours,
            }
            | {"LL": found.log_likelihood, "LL scikit-learn": model.score(x) * n, "LL gmmx": float(other.score(x)) * n}
        )
    return rows


def choice() -> list[dict[str, Any]]:
    """`choose_k` beside mclust's `Mclust`, both for K = 1 to 6 with a covariance for each component."""
    three = ONE_VARIABLE["three groups"]
    cases = {
        "Old Faithful": gmm.load_sample("faithful")["waiting"].to_numpy(),
        "penguins, 4 variables": gmm.load_sample("penguins").iloc[:, :4].dropna().to_numpy(),
    }
    for n in (300, 2_000, 20_000):
        cases |= {
            f"{name}, {n:,}": gmm.generate(truth, n, 7).values
            for name, truth in (
                ("apart", ONE_VARIABLE["apart"]),
                ("three groups", three),
                ("3 variables", scattered(3, 3)),
            )
        }
    cases["20 variables, 20,000"] = gmm.generate(scattered(20, 3), 20_000, 7).values
    rows = []
    for name, x in cases.items():
        ours, found = timed(partial(gmm.choose_k, x))
        rows.append({"data": name, "ms": 1e3 * ours, "K": found.k})
        if mclust.is_installed():
            theirs, k, log_likelihood = mclust.choose(x)
            rows[-1] |= {
                "× mclust": theirs / ours,
                "K mclust": k,
                "LL at its K": found.fits[k].log_likelihood,
                "LL mclust": log_likelihood,
            }
    return rows


def study() -> list[dict[str, Any]]:
    """The same 100 starts, to the same tolerance."""

    def from_each(starts: tuple[gmm.Mixture, ...], x: Any) -> None:
        for start in starts:
            scikit_learn(start, tol=1e-6 / len(x), max_iter=1_000).fit(x)

    rows = []
    for name, n in (("apart", 300), ("apart", 1_000), ("apart", 2_000), ("three groups", 1_000), ("apart", 10_000)):
        x = gmm.generate(ONE_VARIABLE[name], n, seed=7).values[:, None]
        ours, result = timed(partial(gmm.study_starts, x, ONE_VARIABLE[name].k, 100, ["random"]))
        theirs, _ = timed(partial(from_each, result.starts, x))
        rows.append({"data": name, "n": n, "ms": 1e3 * ours, "× scikit-learn": theirs / ours})
    return rows


def functions() -> list[dict[str, Any]]:
    """Milliseconds for each public function."""
    truth, table = ONE_VARIABLE["three groups"], {}
    for n in (300, 10_000, 1_000_000):
        x = gmm.generate(truth, n, seed=7).values
        start, found = gmm.draw_start(x, 3), gmm.fit(x, 3)
        text = pd.DataFrame({"id": range(n), "x": x.round(4)}).to_csv(index=False).encode()
        printout = gmm.run_em(x, start, 5, 0).table().to_string(index=False)
        gmm.check_rows(x, start, printout)  # Compiling is not counted.
        calls = {
            "generate": partial(gmm.generate, truth, n),
            "read_table": lambda text=text: gmm.read_table(io.BytesIO(text)),
            "prepare": partial(gmm.prepare, x),
            "draw_start": partial(gmm.draw_start, x, 3),
            "run_em": partial(gmm.run_em, x, start),
            "fit, with its table": lambda x=x: gmm.fit(x, 3).table(),
            "choose_k": partial(gmm.choose_k, x),
            "study_starts": partial(gmm.study_starts, x, 3),
            "Fit.bootstrap": found.bootstrap,
            "Mixture.responsibilities": partial(truth.responsibilities, x),
            "check_rows": partial(gmm.check_rows, x, start, printout),
        }
        for name, call in calls.items():
            table.setdefault(name, {"function": name})[f"n = {n:,}"] = 1e3 * timed(call, 0.5)[0]
    faithful = gmm.fit(gmm.load_sample("faithful")["waiting"], 2)
    return [*table.values(), {"function": "Fit.bootstrap, Old Faithful", "n = 300": 1e3 * timed(faithful.bootstrap)[0]}]


def memory() -> list[dict[str, Any]]:
    """Ten million values. The peak is what `fit` allocates, beyond the data themselves."""
    rows, x = [], gmm.generate(ONE_VARIABLE["three groups"], 10_000_000, seed=7).values
    for name, values in (("all distinct", x), ("to 7 decimals", x.round(7)), ("to 2 decimals", x.round(2))):
        seconds, _ = timed(partial(gmm.fit, values, 3))
        tracemalloc.start()
        gmm.fit(values, 3)
        rows.append({"values": name, "seconds": seconds, "peak ÷ data": tracemalloc.get_traced_memory()[1] / x.nbytes})
        tracemalloc.stop()
    return rows


if __name__ == "__main__":
    report(iteration, fit, choice, study, functions, memory)
