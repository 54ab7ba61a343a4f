import pytest
from cases import SKEWED, WAITING, with_changes
from files.saving import workbook

import gmm_core as gmm
from gmm_core.files import Reading, csv_bytes, load_table
from pages.experiment.dataset import load_dataset, opening_settings
from pages.experiment.experiment import Experiment, as_fixed
from pages.experiment.presets import GALLERY, PRESETS
from pages.experiment.snippet import SAVED_AS, python_snippet, run_snippet

OWN = "size 'x'\n" + "\n".join(map(str, SKEWED.round(4)))


SURVEY = "size,w,n\n9999,1,30\n5,,\n" + "\n".join(f"{x:.4f},{1 + at % 4 / 2},{at % 3}" for at, x in enumerate(SKEWED))


CLASSES = "lower,upper,count\n-Inf,1,20\n1,2,60\n2,3,25\n3,4,30\n4,5,70\n5,6,44\n6,Inf,9"


@pytest.mark.parametrize(
    ("experiment", "text"),
    [
        (PRESETS["far"].experiment, None),
        (PRESETS["plane"].experiment, None),
        (
            with_changes(
                GALLERY["faithful"].experiment,
                best_k=2,
                best_covariance="tied",
                best_held=(None, None, 55.0, None, None, None),
            ),
            None,
        ),
        (Experiment(log=True), OWN),
        (Experiment(), CLASSES),
        (Experiment(total=900.0), CLASSES),
        (Experiment(count="n", weight="w", seen_from=0.1), SURVEY),
        (Experiment(count="n", undone=("code",), log=True), SURVEY),
        (Experiment(weight="w", clean=False), SURVEY),
    ],
)
@pytest.mark.parametrize("any_shape", [False, True])
def test_the_python_lines_reproduce_the_result(any_shape, experiment, text, tmp_path):
    table = load_table(text) if text else None
    if text:
        (tmp_path / "data.csv").write_text(text)
        kept = {
            name: getattr(experiment, name)
            for name in ("log", "total", "count", "weight", "seen_from", "undone", "clean")
        }
        experiment = with_changes(experiment, **opening_settings("own", table) | kept)
    dataset = load_dataset(experiment, table)
    if any_shape:
        covariance, names = experiment.best_covariance, {}
        found = gmm.find_groups(dataset.observations, experiment.best_k or None, covariance=covariance)
        exec(python_snippet(experiment, dataset, found, str(tmp_path / "data.csv")), names)
        assert names["groups"].sentence == found.sentence
        return
    data = dataset.logarithms if experiment.log else dataset.observations
    found, names = gmm.fit(data, 2, covariance=experiment.best_covariance, fixed=as_fixed(experiment.best_held)), {}
    exec(python_snippet(experiment, dataset, found, str(tmp_path / "data.csv")), names)
    assert names["best"].log_likelihood == pytest.approx(found.log_likelihood, abs=1e-7)
    assert names["best"].mixture.means == pytest.approx(found.mixture.means, abs=1e-6)


MINUTES = [f"{value:.3f}" for value in gmm.load_sample("faithful")["eruptions"]]
COMMAS = [cell.replace(".", ",") for cell in MINUTES]


@pytest.mark.parametrize(
    ("content", "reading"),
    [
        ("\n".join(COMMAS), Reading(decimal=",")),
        ("\n".join(COMMAS), Reading(decimal=".")),
        ("\n".join(["=x;y", *(f"{cell};{cell}" for cell in COMMAS)]), Reading()),
        (
            "\n".join(["Title,2", "7,8", *(f"{a},{b}" for a, b in zip(MINUTES, WAITING, strict=True))]),
            Reading(header=2),
        ),
        ("\n".join(["x", *MINUTES]), Reading(header=0, separator="")),
        ("\n".join(["Größe", *MINUTES]).encode("mac-roman"), Reading(encoding="macintosh")),
        (workbook(a=[[wait] for wait in WAITING], b=[[float(cell)] for cell in MINUTES]), Reading(sheet="b")),
        ("10-19 4\n20-29 45\n30-39 8\n40-49 3\n50-59 30\n60-69 22\n70+ 2", Reading()),
    ],
    ids=["commas", "thousands", "formula", "header", "no header", "encoding", "sheet", "ranges"],
)
@pytest.mark.parametrize("way", ["uploaded", "pasted or in a link"])
def test_the_python_lines_read_the_same_numbers_however_they_came(content, reading, way, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = load_table(content, reading)
    experiment = Experiment(**opening_settings("own", table, reading))
    dataset, names = load_dataset(experiment, table), {}
    (tmp_path / "mine").write_bytes(content if isinstance(content, bytes) else content.encode())
    (tmp_path / SAVED_AS).write_bytes(csv_bytes(dataset.rows(slice(None), experiment.columns)))
    found = gmm.fit(dataset.observations, 2)
    exec(python_snippet(experiment, dataset, found, "mine" if way == "uploaded" else None), names)
    assert names["best"].mixture.means == pytest.approx(found.mixture.means)


@pytest.mark.parametrize(
    "experiment",
    [
        *(entry.experiment for entry in GALLERY.values() if entry.page == "em"),
        with_changes(PRESETS["collapse"].experiment, start="random", added=(6.5, 9.0), covariance="tied"),
    ],
)
def test_the_python_lines_reproduce_the_run(experiment):
    dataset, e, names = load_dataset(experiment), experiment, {}
    start = e.start_for(dataset.complete)
    data = dataset.with_points(e.added) if e.added else dataset.complete
    run = gmm.run_em(data, start, e.max_iter, e.tol, e.rule, covariance=e.covariance)
    exec(run_snippet(e, dataset, start, None), names)
    assert names["run"].log_likelihoods == pytest.approx(run.log_likelihoods)
