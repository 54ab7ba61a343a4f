"""Every page through Streamlit's AppTest, entered by a link."""

import json
from dataclasses import replace
from itertools import product

import pandas as pd
import pytest
from cases import TWO, WAITING, with_changes
from dashboard import ROOT
from files.saving import workbook
from streamlit.testing.v1 import AppTest

from gmm_core.files.reading import encoding
from gmm_core.files.reading.table import load_table
from pages.experiment.dataset import opening_settings
from pages.experiment.experiment import Experiment
from pages.experiment.link import from_query, to_query
from pages.experiment.packing import pack
from pages.experiment.presets import GALLERY, PRESETS
from pages.ui import downloads, inbox, memory, work

FAITHFUL = GALLERY["faithful"].experiment
WAITING_CSV = WAITING.to_csv(index=False)


def visit(page, experiment=None, **fields):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=60)
    if page:
        app.switch_page(f"pages/{page}.py")
    app.query_params.update(to_query(experiment) | fields if experiment else {})
    return ran(app)


def ran(app):
    app = app.run()
    assert not app.exception
    return app


def words(app):
    kinds = (app.markdown, app.caption, app.success, app.info, app.warning, app.error)
    return " ".join(element.value for kind in kinds for element in kind).replace("\\", "").replace("\u2060", "")


def address_of(app):
    return from_query(
        {name: value[0] if isinstance(value, list) else value for name, value in app.query_params.items()}
    )[0]


def players(app):
    return [one for one in app.get("bidi_component") if one.proto.component_name == "player"]


def shown(app):
    """What the player was sent."""
    return json.loads(players(app)[0].proto.json)


def iterations(app):
    table = shown(app)["table"]
    return pd.DataFrame(table["rows"], columns=[column["label"] for column in table["columns"]])


def upload(app, content, name="data.csv"):
    content = content.encode() if isinstance(content, str) else content
    return ran(app.file_uploader[0].set_value((name, content, "text/csv")))


def carrying(text):
    table = load_table(text)
    return Experiment(**opening_settings("own", table), packed=pack(table, table.columns))


KINDS_OF_DATA = {
    "generated": PRESETS["far"].experiment,
    "one component": replace(FAITHFUL, k=1, best_k=1),
    "labelled, log scale": Experiment(source="iris", columns=("petal_length",), label="species", log=True, probe=3.0),
    "two variables": PRESETS["plane"].experiment,
    "four variables": replace(GALLERY["penguins"].experiment, covariance="diag", best_covariance="compare", max_k=3),
    "histogram": carrying("lower,upper,count\n-Inf,1,20\n1,2,60\n2,3,25\n3,4,30\n4,5,70\n5,6,44\n6,7,20\n7,Inf,9"),
    "limits and a code": carrying("x\n" + "\n".join(["-999"] * 30 + ["<-1" if v < -1 else f"{v:.3f}" for v in TWO])),
    "rounded": carrying("x\n" + "\n".join(f"{value:.0f}" for value in TWO)),
    "three values": carrying("x\n1.03\n2.71\n4.4"),
    "a mass, weights and a limit": replace(
        carrying("x,w\n" + "\n".join(f"{v:.3f},{1 + at % 3}" for at, v in enumerate([*TWO[TWO > -1], *[2.0] * 60]))),
        weight="w",
        seen_from=-1.0,
        probe=2.0,
    ),
    "missing cells": replace(
        carrying(
            "x,y\n" + "\n".join(f"{v:.3f},{'' if at % 5 == 0 else f'{TWO[-at]:.3f}'}" for at, v in enumerate(TWO))
        ),
        columns=("x", "y"),
    ),
}
TABS = {
    "data": [""],
    "em": ["", "Paths", "Responsibilities", "Take it away"],
    "starts": ["", "Every path", "More optima", "All runs"],
    "best_fit": [
        "Components",
        "Cut-offs",
        "Does it fit?",
        "Bootstrap",
        "Against the truth",
        "Shares by",
        "New rows",
        "Take it away",
    ],
    "learn": ["Check my implementation"],
}


@pytest.fixture(autouse=True)
def patient_server(monkeypatch):
    monkeypatch.setattr(work, "LINK_SECONDS", 600)


@pytest.mark.parametrize("kind", KINDS_OF_DATA)
@pytest.mark.parametrize("page", TABS)
def test_every_page_and_tab_works_on_every_kind_of_data(page, kind):
    for tab, any_shape in product(TABS[page], [False, True] if page == "best_fit" else [False]):
        app = visit(
            page,
            replace(KINDS_OF_DATA[kind], tab=tab, any_shape=any_shape, n_starts=2, study_max_iter=40, resamples=20),
        )
        assert not app.error
        assert len(app.get("vega_lite_chart")) + len(players(app)) >= (page != "learn")


@pytest.mark.parametrize(("tab", "noun"), [("One iteration by hand", "Iteration"), ("Why it climbs", "Bound")])
def test_learning_steps_forward_and_back(tab, noun):
    app = visit("learn", Experiment(tab=tab))
    assert f"**{noun} 2**" in words(ran(app.button[1].click()))
    assert f"**{noun} 1**" in words(ran(app.button[0].click()))


def test_the_arithmetic_keeps_its_significant_digits():
    app = visit("learn", Experiment(guess=(0.5, 0.5, 5.0, 19.0, 2.0, 1.5)))
    formulas = " ".join(formula.value for formula in app.latex)
    assert "times 10^{-" in formulas
    assert "{0.000}" not in formulas


@pytest.mark.parametrize("kind", KINDS_OF_DATA)
@pytest.mark.parametrize("compared", ["kmeans", "gradient", "covariances", "sizes"])
def test_every_comparison_works_on_every_kind_of_data(kind, compared):
    app = visit(
        "em", replace(KINDS_OF_DATA[kind], compared=compared, max_iter=30, behind=("truth", "classes", "ghost"))
    )
    assert not app.error
    assert len(shown(app)["reels"]) in (1, {"covariances": 4, "sizes": 3}.get(compared, 2))


@pytest.mark.parametrize("name", GALLERY)
def test_a_gallery_entry_opens_with_its_caption_and_plays_from_the_start(name):
    entry = GALLERY[name]
    app = visit(entry.page, entry.experiment)
    assert f"{entry.caption}  \n**Try this:** {entry.to_try}" in words(app)
    assert entry.page != "em" or (shown(app)["plays"], shown(app)["position"]) == (True, 0)


def test_the_previous_run_stays_as_a_ghost():
    app = visit("em", replace(FAITHFUL, behind=("ghost",)))
    assert shown(app)["reels"][0]["lines"] == []
    ran(app.number_input(key="setting:k").set_value(3))
    assert [line["kind"] for line in shown(app)["reels"][0]["lines"]] == ["ghost"] * 2


def test_mistakes_and_the_checker():
    assert "wrong path" in words(visit("learn", Experiment(tab="Common mistakes", mistakes=("stale",))))
    rows = iterations(visit("em", PRESETS["far"].experiment)).drop(columns=["Log-lik.", "Gain"]).to_string(index=False)
    app = visit("learn", replace(PRESETS["far"].experiment, tab="Check my implementation"))
    assert "match EM" in words(ran(app.text_area[0].set_value(rows)))


def test_home_has_a_chart_and_a_button_for_each_experiment():
    app = visit("")
    assert shown(app)["plays"]
    assert {f"**{preset.title}**" for preset in GALLERY.values()} <= {button.label for button in app.button}


def test_old_faithful_needs_no_click_beyond_the_data():
    app = visit("data")
    ran(app.selectbox(key="source").select("faithful"))
    assert "Two groups: 36% near 54.6 and 64% near 80.1" in words(visit("best_fit", address_of(app)))


def test_an_upload_is_read_and_stays_out_of_the_link():
    app = upload(visit("data"), WAITING_CSV + "oops\n")
    assert app.dataframe[0].value["Mean"][0] == pytest.approx(WAITING.mean())
    assert "“oops” in row 273" in words(app)
    assert (address_of(app).source, address_of(app).packed) == ("own", "")


@pytest.mark.parametrize(
    ("text", "verdict"), [(WAITING_CSV.replace("\n", "\r\n"), "the same file"), (WAITING_CSV + "70\n", "not the file")]
)
def test_a_link_without_its_data_asks_for_the_file(text, verdict):
    sent = with_changes(address_of(upload(visit("data"), WAITING_CSV)), k=3)
    assert "does not carry" in words(visit("best_fit", sent))
    app = upload(visit("data", sent), text)
    assert verdict in words(app)
    assert address_of(app).k == 3


def test_an_ambiguous_file_is_settled_by_one_control():
    app = upload(visit("data", FAITHFUL), "1,234\n2,345\n3,456\n")
    assert "ambiguous" in app.error[0].value
    assert address_of(app).source == "faithful"
    ran(app.radio(key="decimal").set_value("comma"))
    assert app.dataframe[0].value["Mean"][0] == pytest.approx(2.345)


def test_without_the_detector_a_code_page_is_settled_by_one_control(monkeypatch):
    monkeypatch.setattr(encoding, "HAS_DETECTOR", False)
    monkeypatch.setattr(memory, "LIMIT", 2**40)  # The server's process is pytest's, which earlier tests have grown.
    content = WAITING.rename("ความสูง").to_csv(index=False).encode("cp874")
    app = upload(visit("data", FAITHFUL), content)
    assert "is not Unicode" in app.error[0].value
    assert address_of(app) == FAITHFUL
    assert not ran(app.selectbox(key="encoding").select("windows-874")).error
    assert (address_of(app).columns, address_of(app).encoding) == (("ความสูง",), "windows-874")

    app = upload(visit("best_fit", replace(FAITHFUL, tab="New rows")), content)
    assert "is not Unicode" in app.error[0].value
    assert "Of these 272 rows" in words(ran(app.selectbox(key="new rows' encoding").select("windows-874")))


def test_a_fault_in_the_reader_refuses_the_file_and_leaves_the_pages_working(monkeypatch):
    app = visit("data", FAITHFUL)
    with monkeypatch.context() as patch:
        patch.setattr(inbox, "load_table", lambda *arguments: 1 / 0)
        assert "ZeroDivisionError" in upload(app, "x\n1\n2\n").error[0].value
    assert address_of(app) == FAITHFUL
    assert address_of(upload(app, WAITING_CSV)).source == "own"


def test_chosen_columns_and_settings_outlast_another_reading():
    rows = "".join(f"{index % 7}.5;{value:.2f};{'ab'[index % 2]}\n" for index, value in enumerate(TWO))
    app = upload(visit("data"), f"first;Größe;site\n{rows}")
    ran(app.multiselect(key="setting:columns").set_value(["Größe"]))
    ran(app.selectbox(key="setting:label").select("site"))
    chosen = address_of(ran(app.number_input(key="setting:seen_from").set_value(-20)))
    assert (chosen.columns, chosen.label, chosen.seen_from) == (("Größe",), "site", -20)
    assert address_of(ran(app.radio(key="decimal").set_value("point"))) == replace(chosen, decimal="point")
    assert address_of(ran(app.radio(key="decimal").set_value("comma"))).columns == ("Größe",)
    assert address_of(ran(app.radio(key="decimal").set_value(""))) == chosen
    renamed = address_of(ran(app.selectbox(key="encoding").select("windows-1252")))
    assert (renamed.columns, renamed.label, renamed.seen_from) == (("GrÃ¶ÃŸe",), "site", -20)


def test_edits_made_after_a_link_outlast_another_reading():
    frame = pd.DataFrame({"a": WAITING / 7, "b": WAITING})
    sent = address_of(upload(visit("data"), frame.to_csv(index=False)))
    app = upload(visit("data", sent), frame[1:].to_csv(index=False))
    ran(app.multiselect(key="setting:columns").set_value(["b"]))
    edited = address_of(ran(app.toggle(key="setting:clean").set_value(False)))
    assert address_of(ran(app.radio(key="decimal").set_value("point"))) == replace(edited, decimal="point")


def test_the_role_of_a_histograms_column_outlasts_another_reading():
    app = upload(visit("data"), "length,count\n1,5\n2,9\n3,20\n4,7\n")
    ran(app.selectbox(key="role: lower").select("length"))
    assert address_of(ran(app.radio(key="decimal").set_value("point"))).place == "lower"


def test_two_decisions_undone_in_one_request_are_both_undone():
    app = upload(visit("data"), "\n".join(["x", *map(str, TWO.round(3)), *["999"] * 30, *["2"] * 70]))
    assert len(app.checkbox) == 2
    for box in app.checkbox:
        box.uncheck()
    assert len(address_of(ran(app)).undone) == 2


def test_chosen_columns_come_back_after_another_sheet_or_a_preset():
    rows = [[value / 7, value, "ab"[index % 2]] for index, value in enumerate(TWO.tolist())]
    content = workbook(A=[["first", "second", "site"], *rows], B=[["x", "y", "z"], *rows[1:]])
    app = upload(visit("data"), content, "data.xlsx")
    ran(app.multiselect(key="setting:columns").set_value(["second"]))
    ran(app.selectbox(key="setting:label").select("site"))
    chosen = address_of(ran(app.number_input(key="setting:seen_from").set_value(-20)))
    assert address_of(ran(app.selectbox(key="sheet").select("B"))).columns == ("x",)
    assert address_of(ran(app.selectbox(key="sheet").select(""))) == chosen
    assert address_of(ran(app.selectbox(key="source").select("far"))) == PRESETS["far"].experiment
    restored = address_of(ran(app.selectbox(key="source").select("own")))
    assert (restored.columns, restored.label, restored.seen_from) == (("second",), "site", -20)


def test_a_typed_header_row_belongs_to_its_sheet():
    rows = [[value] for value in TWO.tolist()]
    app = upload(visit("data"), workbook(A=[["Survey"], ["old"], ["length"], *rows], B=[["mass"], *rows]), "data.xlsx")
    ran(app.number_input(key="header").set_value(3))
    second = address_of(ran(app.selectbox(key="sheet").select("B")))
    assert (second.header, second.columns, app.number_input(key="header").value) == (None, ("mass",), None)
    assert f"{len(TWO)} rows" in words(app)
    first = address_of(ran(app.selectbox(key="sheet").select("A")))
    assert (first.header, first.columns) == (3, ("length",))


def test_a_control_changes_the_result_and_the_address():
    app = visit("em", FAITHFUL)
    ran(app.number_input(key="setting:k").set_value(3))
    assert "μ₃" in iterations(app)
    assert address_of(app) == replace(FAITHFUL, k=3)


def test_too_many_components_get_a_message_and_the_controls_stay():
    app = visit("em", replace(KINDS_OF_DATA["three values"], k=5, start_seed=9))
    assert "3 distinct values" in app.error[0].value
    assert not ran(app.number_input(key="setting:k").set_value(1)).error
    assert address_of(app).start_seed == 9


def test_messages_about_weights_links_and_short_runs():
    assert "rescaled to 0.25, 0.75" in words(visit("data", Experiment(weights=(1.0, 3.0))))
    assert "The field “n” is “1e12”" in words(visit("em", Experiment(), n="1e12"))
    assert "Stuck at a local optimum" in words(visit("em", PRESETS["trap"].experiment))


def test_a_costly_link_waits_for_its_reader(monkeypatch):
    monkeypatch.setattr(work, "LINK_SECONDS", 0)
    app = visit("em", replace(FAITHFUL, start_seed=4321))  # Nobody has asked for it before.
    assert not app.dataframe
    assert ran(next(button for button in app.button if button.label == "Compute it").click()).dataframe


def test_the_senders_settings_wait_through_a_wrong_file():
    sent = with_changes(address_of(upload(visit("data"), WAITING_CSV)), k=3)
    app = upload(visit("data", sent), "other\n1\n2\n4\n")
    assert "not the file" in words(app)
    assert "the same file" in words(upload(app, WAITING_CSV))
    assert address_of(app) == sent


def test_the_way_a_file_was_read_outlasts_a_look_at_a_sample():
    app = upload(visit("data"), "1,234\n2,345\n3,456\n")
    ran(app.radio(key="decimal").set_value("comma"))
    ran(app.selectbox(key="source").select("faithful"))
    assert address_of(app).decimal == ""
    assert address_of(ran(app.selectbox(key="source").select("own"))).decimal == "comma"


def test_a_histograms_columns_get_their_roles_by_name():
    app = upload(visit("data"), "k,b,a\n5,2,1\n9,3,2\n20,4,3\n7,5,4\n")
    assert address_of(app).columns == ("a", "b", "k")
    ran(app.selectbox(key="role: lower").select(""))
    assert (address_of(app).columns, address_of(app).place) == (("b", "k"), "upper")
    ran(app.selectbox(key="role: midpoint").select("a"))
    assert (address_of(app).columns, address_of(app).place) == (("a", "k"), "midpoint")


def test_a_file_too_large_for_the_server_is_refused_and_the_data_stay(monkeypatch):
    monkeypatch.setattr(inbox, "_SMALL_MEMORY", 1_000)
    app = upload(visit("data", FAITHFUL), WAITING_CSV)
    assert "of memory" in words(app)
    assert address_of(app) == FAITHFUL


@pytest.mark.parametrize(("most", "said"), [(1_500_000, "have 6 decimals"), (100_000, "MB are free")])
def test_a_long_download_is_rounded_or_refused(monkeypatch, most, said):
    monkeypatch.setattr(memory, "room", lambda wanted: 3 * most)
    monkeypatch.setattr(downloads, "_SMALL", 1_000)
    assert said in words(visit("best_fit", Experiment(n=30_000, best_k=2, tab="Take it away")))


def test_a_column_that_was_the_label_can_be_fitted():
    app = visit("data", replace(FAITHFUL, label="eruptions"))
    assert app.error
    assert not ran(app.multiselect(key="setting:columns").select("eruptions")).error


def test_an_edited_mixture_and_a_second_variable_come_back():
    edited = replace(PRESETS["plane"].experiment, means=(1.0, 2.0, 3.0))
    app = visit("data", edited)
    ran(app.toggle(key="two_variables").set_value(False))
    assert address_of(ran(app.toggle(key="two_variables").set_value(True))) == edited
    ran(app.selectbox(key="source").select("faithful"))
    ran(app.selectbox(key="source").select("claw"))
    assert address_of(ran(app.selectbox(key="source").select("edited"))) == edited


def test_a_typed_start_takes_no_value_of_a_file_into_the_link():
    app = visit("em", carrying("x\n" + "\n".join(f"{value:.4f}" for value in TWO)))
    ran(app.selectbox(key="start_menu").select("random"))
    e = address_of(ran(app.selectbox(key="start_menu").select("typed")))
    assert (e.start, len(e.start_means)) == ("typed", 2)
    assert not set(e.start_means) & set(TWO.round(4))


def test_data_from_a_link_say_that_other_columns_are_missing():
    assert "holds only the columns in use" in words(visit("data", KINDS_OF_DATA["rounded"]))


def test_generated_results_are_shared_and_uploaded_ones_are_not():
    assert shown(visit("em", FAITHFUL))["id"] == shown(visit("em", FAITHFUL))["id"]
    assert shown(visit("em", KINDS_OF_DATA["rounded"]))["id"] != shown(visit("em", KINDS_OF_DATA["rounded"]))["id"]


def test_the_em_pages_own_table_passes_the_checker_on_coarse_data():
    e = KINDS_OF_DATA["rounded"]
    rows = iterations(visit("em", e)).to_csv(index=False, sep="\t", float_format="{:,}".format)
    assert "match EM" in words(
        ran(visit("learn", replace(e, tab="Check my implementation")).text_area[0].set_value(rows))
    )


def test_an_error_on_the_study_page_points_to_its_control():
    assert "See Strategies" in words(visit("starts", Experiment(strategies=())))
    assert "See Components" in words(visit("starts", replace(KINDS_OF_DATA["three values"], k=5)))
