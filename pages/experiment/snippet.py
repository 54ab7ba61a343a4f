"""A few lines of Python that reproduce a best fit or a run."""

import pandas as pd

from gmm_core import Fit, Groups, Mixture
from gmm_core.files import Reading, guarded

from .dataset import Dataset
from .experiment import Experiment, as_fixed

SAVED_AS = "data.csv"
# How the Data page's download is written.
_SAVED = Reading(decimal=".", header=1, separator=",", encoding="utf-8")


def python_snippet(experiment: Experiment, dataset: Dataset, found: Fit | Groups, file_name: str | None) -> str:
    """With no `file_name`, the visitor's own data are read from the Data page's download."""
    kind = (found.fit if isinstance(found, Groups) else found).covariance
    options = _arguments(covariance=None if kind == "full" else kind)
    if isinstance(found, Groups):
        name, function, options = "groups", "find_groups", _arguments(count=experiment.best_k) + options
    else:
        name, function = "best", "fit"
        options = f", {found.mixture.k}{options}{_arguments(fixed=as_fixed(experiment.best_held), log=found.log)}"
    if (dataset.clean and not dataset.undone) or experiment.classes:
        data, options = "data", options + _about_rows(experiment, dataset, file_name)
    else:
        data = _observations(experiment, dataset, file_name)
    lines = [
        *_data_lines(experiment, dataset, file_name),
        f"{name} = gmm.{function}({data}{options})",
        f"print({name})",
    ]
    return "\n".join(["import gmm_core as gmm", "", *lines])


def run_snippet(experiment: Experiment, dataset: Dataset, start: Mixture, file_name: str | None) -> str:
    """As `python_snippet`, for the EM page's run."""
    e, lines = experiment, _data_lines(experiment, dataset, file_name)
    data = _observations(e, dataset, file_name)
    if e.added:  # They are few, and so are the others.
        fitted = dataset.with_points(e.added)
        kind = "counts" if fitted.row_weights is None else "weights"
        lines, data = [f"data = {fitted.points.T.tolist()}"], f"gmm.observe(data, {kind}={fitted.amounts.tolist()})"
    first = (
        _mixture(start)
        if e.start == "typed" or e.start_weights
        else f"gmm.draw_start(data, {e.k}, {e.start!r}, seed={e.start_seed})"
    )
    options = _arguments(covariance=None if e.covariance == "full" else e.covariance, fixed=as_fixed(e.held))
    lines += [
        f"data = {data}",
        f"start = {_mixture(start) if e.added else first}",
        f"run = gmm.run_em(data, start, max_iter={e.max_iter}, tol={e.tol!r}, stop={e.rule!r}{options})",
        "print(run.table())",
    ]
    return "\n".join(["import gmm_core as gmm", "", *lines])


def _observations(experiment: Experiment, dataset: Dataset, file_name: str | None) -> str:
    about_rows = _about_rows(experiment, dataset, file_name)
    if dataset.clean:
        return f"gmm.prepare(data{about_rows}{_arguments(undo=list(dataset.undone))})"
    return f"gmm.observe(data{about_rows})"


def _about_rows(experiment: Experiment, dataset: Dataset, file_name: str | None) -> str:
    has_rows = dataset.table and not experiment.classes
    roles = {"counts": experiment.count, "weights": experiment.weight} if has_rows else {}
    columns = {option: _named(column, experiment, file_name) for option, column in roles.items() if column}
    return "".join(f", {option}=table[{name!r}].fillna(0)" for option, name in columns.items()) + _arguments(
        within=dataset.within
    )


def _named(column: str, experiment: Experiment, file_name: str | None) -> str:
    """The download guards its header against formulas, too."""
    return guarded(pd.Series([column], dtype=str))[0] if experiment.source == "own" and not file_name else column


def _mixture(mixture: Mixture) -> str:
    parts = ("weights", "means", "sds" if mixture.d == 1 else "covariances")
    return f"gmm.Mixture({', '.join(f'{name}={getattr(mixture, name).tolist()}' for name in parts)})"


def _data_lines(experiment: Experiment, dataset: Dataset, file_name: str | None) -> list[str]:
    values = dataset.values
    if truth := dataset.truth:
        return [
            f"truth = {_mixture(truth)}",
            f"data = gmm.generate(truth, {experiment.n}, seed={experiment.seed}, counts={experiment.counts!r}).values",
        ]
    if values.is_histogram and values.ranges is not None and values.counts is not None:
        edges = str([*values.ranges[0].tolist(), float(values.ranges[1, -1])]).replace("inf", 'float("inf")')
        options = _arguments(total=experiment.total, name=values.names[0])
        return [f"edges = {edges}", f"data = gmm.Histogram(edges, {values.counts.tolist()}{options})"]
    if experiment.source == "own":
        reading = experiment.reading if file_name else _SAVED
        options = "".join(f", {name}={value!r}" for name, value in reading.options().items())
        table = f"read_table({file_name or SAVED_AS!r}{options})"
    else:
        table = f"load_sample({experiment.source!r})"
    columns = [_named(name, experiment, file_name) for name in values.names]
    return [f"table = gmm.{table}", f"data = table[{columns!r}]"]


def _arguments(**given: object) -> str:
    return "".join(f", {name}={value!r}" for name, value in given.items() if value)
