import base64
import bz2
import json
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import numpy as np
import pytest
from cases import assert_same, mix, with_changes

import gmm_core as gmm
from gmm_core.files.reading.table import load_table
from pages.experiment.changes import changed
from pages.experiment.dataset import load_dataset, opening_settings
from pages.experiment.experiment import KINDS, Experiment, as_fixed
from pages.experiment.link import from_query, to_query, to_text
from pages.experiment.packing import pack, unpack
from pages.experiment.presets import GALLERY, PRESETS

# Links that people may hold, with what they showed. Add to this file; never change an entry.
STORED = json.loads((Path(__file__).parents[2] / "stored" / "links_v1.json").read_text("utf-8"))


def run_of(e):
    data = load_dataset(e, unpack(e.packed) if e.packed else None).observations
    return gmm.run_em(
        data, e.start_for(data), e.max_iter, e.tol, e.rule, covariance=e.covariance, fixed=as_fixed(e.held)
    )


@pytest.mark.parametrize("name", STORED)
def test_stored_links_keep_their_numbers(name):
    query = dict(parse_qsl(STORED[name]["query"], keep_blank_values=True))
    experiment, problems = from_query(query)
    assert problems == []
    assert query.items() - {("v", "1")} <= {
        (name, kind.write(getattr(experiment, name))) for name, kind in KINDS.items()
    }
    table = run_of(experiment).table().drop(columns=["gain", "change"])
    assert table.iloc[[0, -1]].to_numpy() == pytest.approx(np.array(STORED[name]["first_and_last_rows"]), rel=1e-8)


def test_a_link_that_leaves_fields_out_keeps_its_meaning():
    assert from_query({"v": "1"}) == from_query(dict(parse_qsl(STORED["defaults"]["query"])))


@pytest.mark.parametrize(
    "experiment",
    [preset.experiment for preset in GALLERY.values()]
    + [Experiment(columns=("a_b, c&d=é", "身高"), mistakes=(), probe=1e22, held=(None, 0.1) * 3)],
)
def test_a_link_holds_the_whole_experiment(experiment):
    assert from_query(dict(parse_qsl(urlencode(to_query(experiment)), keep_blank_values=True))) == (experiment, [])


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("n", "1e12"),
        ("n", "1000000000000"),
        ("k", "0"),
        ("sds", "5_0"),
        ("tol", "nan"),
        ("rule", "x"),
        ("means", "1"),
        ("held", "1"),
        ("start", "typed"),
        ("v", "2"),
        ("entry", "step"),
        ("tab", "Converg"),
        ("along", "mean 3"),
        ("map_x", "mean"),
    ],
)
def test_a_damaged_field_is_named_and_the_rest_kept(field, text):
    experiment, problems = from_query(to_query(Experiment(seed=77)) | {field: text})
    assert experiment == Experiment(seed=77)
    assert len(problems) == 1
    assert f"“{field}”" in problems[0]


def test_a_link_cut_short_is_noticed():
    assert "cut short" in from_query(dict(parse_qsl(to_text(PRESETS["far"].experiment)[:90])))[1][0]
    assert from_query({"utm_source": "mail"})[1] == []


@pytest.mark.parametrize("seed", range(6))
def test_junk_links_give_results_or_data_errors(seed):
    rng = np.random.default_rng(seed)
    junk = [
        "",
        "0",
        "1",
        "3",
        "-1",
        "1e99",
        "1e-99_1",
        "x",
        "nan",
        "1_2",
        "1_2_3",
        "x_x_x_x_1_1",
        "typed",
        "tied",
        "own",
        "iris",
        "９",
        "a\tb",
        "9" * 5000,
    ]
    for _ in range(60):
        query = to_query(Experiment(n=40, max_iter=5)) | {name: rng.choice(junk) for name in rng.choice(list(KINDS), 8)}
        experiment, _ = from_query(query)
        assert from_query(to_query(experiment)) == (experiment, [])
        try:
            assert np.isfinite(run_of(experiment).table().to_numpy()).all()
        except gmm.DataError as error:
            assert str(error).endswith(".")


def test_two_thousand_values_travel_exactly():
    cells = [f"{value:.2f}".replace(".", ",") for value in mix(0, (2000, 170, 10))] + ["<140", "oops", "1,234"]
    table = load_table("secret;h\n" + "\n".join(f"name;{cell}" for cell in cells))
    packed = pack(table, ["h"])
    assert len(urlencode(to_query(Experiment(packed=packed)))) < 8_000
    assert list(unpack(packed).columns) == ["h"]
    assert unpack(packed).frame()["h"].equals(table.frame()["h"])
    assert pack(load_table("x\n" + "\n".join(map(str, mix(0, (2000, 0, 1))))), ["x"]) == ""


@pytest.mark.parametrize(
    "content",
    [b"0" * 30_000_000, b"[1]", b'{"x": [1]}', b'{"x": ["1"], "y": []}', b"[" * 100_000, b'{"x": ["\\ud800"]}'],
    ids=range(6),
)
def test_packed_data_that_are_huge_or_wrong_are_refused(content):
    with pytest.raises(gmm.DataError, match="packed"):
        unpack(base64.urlsafe_b64encode(bz2.compress(content, 1)).decode())


def test_consent_to_carry_data_ends_when_the_data_change():
    shared = Experiment(source="own", digest="a", columns=("x",), packed="data")
    assert with_changes(shared, k=3).packed == "data"
    assert [
        with_changes(shared, **change).packed for change in ({"digest": "b"}, {"columns": ("y",)}, {"label": "z"})
    ] == [""] * 3


@pytest.mark.parametrize(("name", "tolerance"), [("heights", 0.15), ("far", 1.2)])
def test_the_classic_presets_recover_their_truth(name, tolerance):
    run = run_of(experiment := PRESETS[name].experiment)
    assert run.status == "converged"
    assert_same(run.mixture, experiment.truth(), tolerance)


def test_the_other_presets_show_what_their_captions_say():
    assert run_of(PRESETS["overlap"].experiment).iterations > 200
    assert run_of(PRESETS["collapse"].experiment).status == "component 2 collapsed"
    trapped = run_of(PRESETS["trap"].experiment)
    assert trapped.status == "converged"
    assert trapped.log_likelihoods[-1] < gmm.fit(trapped.data, 3).log_likelihood - 10
    claw = PRESETS["claw"].experiment
    assert gmm.choose_k(load_dataset(claw).observations, claw.max_k).k == 6
    assert run_of(replace(claw, max_iter=1)).start.k == 6


def test_a_value_typed_under_cut_offs_is_private_until_the_users_data_are_in_the_link():
    private = Experiment(source="own", digest="0123456789ab", probe=0.777)
    for page in (None, "data", "best_fit"):
        assert "probe" not in to_query(private, page)
        assert to_query(replace(private, packed="data"), page)["probe"] == "0.777"
        assert to_query(replace(private, source="faithful"), page)["probe"] == "0.777"
    assert from_query({"source": "own", "probe": "0.777", "v": "1"})[0].probe == 0.777


def test_a_link_holds_only_what_differs_and_what_its_reader_needs():
    e = Experiment(source="faithful", columns=("waiting",), any_shape=True, k=3, n_starts=5, n=50, points=(1.0, 2.0))
    for page in ("data", "em", "starts", "best_fit"):
        assert to_text(e, page) == "source=faithful&columns=waiting&k=3&n_starts=5&any_shape=1&v=1"
    assert to_text(e, "") == "v=1"
    assert to_text(e, "learn") == "points=1_2&v=1"
    for name, entry in GALLERY.items():
        assert to_text(entry.experiment, entry.page) == f"entry={name}&v=1"


def test_what_short_links_leave_out_never_changes():
    stored = json.loads((Path(__file__).parents[2] / "stored" / "link_bases_v1.json").read_text("utf-8"))
    for entry, fields in stored.items():
        experiment = from_query({"entry": entry, "v": "1"})[0]
        assert {name: KINDS[name].write(getattr(experiment, name)) for name in stored[""]} == stored[""] | fields


@pytest.mark.parametrize(
    ("sds", "used", "said"),
    [
        ("1_0_2", (1, 1, 2), "sd 2 is 0; it must be above 0"),
        ("4_x_2", (4, 1, 2), "sd 2 is “x”"),
        ("4_2", (1, 1, 1), "“sds” does not fit"),
    ],
)
def test_a_bad_sd_leaves_the_weights_and_means(sds, used, said):
    e, (problem,) = from_query({"weights": "2_3_5", "means": "7_8_9", "sds": sds, "v": "1"})
    assert (e.weights, e.means, e.sds) == ((2, 3, 5), (7, 8, 9), used)
    assert said in problem


@pytest.mark.parametrize(
    ("kept", "away", "back"),
    [
        (PRESETS["far"].experiment, {"k": 3}, {"k": 2}),
        (Experiment(held=(None, None, 55.0, None, None, None)), {"k": 3}, {"k": 2}),
        (PRESETS["heights"].experiment, {"start": "random"}, {"start": "normal"}),
        (PRESETS["far"].experiment, {"start": "random"}, {"start": "typed"}),
        (PRESETS["claw"].experiment, {"source": "faithful"}, {"source": "generated"}),
    ],
)
def test_what_no_longer_applies_comes_back_when_it_does(kept, away, back):
    shelf = {}
    assert from_query(to_query(elsewhere := changed(kept, away, shelf))) == (elsewhere, [])
    assert changed(elsewhere, back, shelf) == kept


@pytest.mark.parametrize(("sample", "k"), [("faithful", 2), ("galton", 2), ("penguins", 3), ("iris", 3)])
@pytest.mark.parametrize("before", ["claw", "heights"])
def test_a_sample_gets_a_run_that_suits_it(before, sample, k):
    e = changed(PRESETS[before].experiment, opening_settings(sample, gmm.files.sample_table(sample)))
    assert (e.k, run_of(e).status) == (k, "converged")
