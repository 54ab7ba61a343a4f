"""No edit is lost: to a click that follows it at once, to a response that is late, or to a restart."""

import re
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import pytest
from browsing import choose, downloaded, go_to, iterations, open_tab, press, read_shared_link, upload
from cases import WAITING
from dashboard import free_port, link, serving, settle
from playwright.sync_api import expect
from proxy import add_latency

from pages.experiment.link import from_query
from pages.experiment.presets import PRESETS

HEIGHTS = replace(PRESETS["heights"].experiment, n=500)
FAR = PRESETS["far"].experiment
HOLD_TIMES = [0, 30, 90, 200]  # milliseconds between press and release; a tap has none


def parse_link(url):
    experiment, problems = from_query(dict(parse_qsl(urlsplit(url).query, keep_blank_values=True)))
    assert problems == []
    return experiment


def type_into(page, label, text):
    """Replace an input's text, and press neither Enter nor Tab."""
    page.get_by_label(label, exact=True).click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(text, delay=20)


@pytest.mark.parametrize("hold_time", HOLD_TIMES)
@pytest.mark.parametrize(
    ("label", "changes", "target", "path"),
    [
        ("Points", {"n": 170}, "Watch EM fit it", "/em"),
        ("Mean of component 1", {"means": (170, 160)}, "Find the groups", "/best_fit"),
        ("Mean of component 1", {"means": (170, 160)}, "Share", "/data"),
        ("Seed", {"seed": 170}, "Fit with EM", "/em"),
        ("Mean of component 1", {"means": (170, 160)}, "Best fit", "/best_fit"),
    ],
)
def test_a_typed_value_is_used_by_the_click_that_follows(visit, slow_address, label, changes, target, path, hold_time):
    page = visit(link(slow_address, "data", HEIGHTS))
    type_into(page, label, "170")
    page.get_by_text(target, exact=True).first.click(delay=hold_time)
    page.wait_for_url(re.compile(rf"{path}\?"))
    settle(page)
    experiment = parse_link(read_shared_link(page) if target == "Share" else page.url)
    assert {name: getattr(experiment, name) for name in changes} == changes
    assert urlsplit(page.url).path == path


@pytest.mark.parametrize("hold_time", HOLD_TIMES)
def test_a_start_value_is_used_after_a_click_outside_its_panel(visit, slow_address, hold_time):
    page = visit(link(slow_address, "em", HEIGHTS))
    press(page, "Start values")
    type_into(page, "Mean of component 1", "150")
    page.get_by_role("heading", name="Fit with EM").click(delay=hold_time)
    settle(page)
    expect(page.get_by_role("combobox", name="Start")).to_have_value("Typed values")
    assert iterations(page)["mean_1"][0] == 150


@pytest.mark.parametrize("hold_time", HOLD_TIMES)
def test_a_control_that_an_edit_resets_does_not_undo_it(visit, slow_address, hold_time):
    page = visit(link(slow_address, "em", FAR))
    type_into(page, "Components", "3")
    press(page, "Share", hold_time)
    experiment = parse_link(read_shared_link(page))
    assert (experiment.k, experiment.start) == (3, "kmeans++")
    page.keyboard.press("Escape")
    choose(page, "Start", "Typed values")  # The same value again, but this time an edit.
    assert parse_link(page.url).start == "typed"


@pytest.mark.parametrize("hold_time", HOLD_TIMES)
def test_a_download_straight_after_an_edit_holds_that_edit(visit, slow_address, hold_time):
    page = visit(link(slow_address, "data", HEIGHTS))
    downloads = []
    page.on("download", lambda download: downloads.append(download))
    for row_count in (700, 701):
        type_into(page, "Points", str(row_count))
        with page.expect_download() as download:
            page.get_by_role("button", name="Data as CSV").click(delay=hold_time)
        assert len(pd.read_csv(download.value.path())) == row_count
    type_into(page, "Points", "702\n")
    settle(page)
    assert len(downloads) == 2


@pytest.mark.parametrize("interval", [0, 100, 250])
def test_every_step_of_a_number_counts(visit, slow_address, interval):
    page = visit(link(slow_address, "data", HEIGHTS))
    page.get_by_label("Seed", exact=True).click()
    for key in ["ArrowUp"] * 8 + ["ArrowDown"] * 2:
        page.keyboard.press(key)
        page.wait_for_timeout(interval)
    settle(page)
    assert parse_link(page.url).seed == 6
    expect(page.get_by_label("Seed", exact=True)).to_have_value("6")


def test_back_restores_a_control_and_it_can_be_edited_to_the_same_value_again(visit, slow_address):
    page = visit(link(slow_address, "em", HEIGHTS))
    for _ in range(2):
        type_into(page, "Components", "3\n")
        settle(page)
        assert parse_link(page.url).k == 3
        page.go_back()
        settle(page)
        expect(page.get_by_label("Components")).to_have_value("2")
    page.go_forward()
    expect(page.get_by_label("Components")).to_have_value("3")


def test_a_value_that_back_replaced_can_be_typed_again_during_long_work(visit, slow_address):
    page = visit(link(slow_address, "starts", replace(HEIGHTS, n_starts=2)))
    type_into(page, "Starts of each kind", "500\n")
    page.wait_for_url(re.compile("n_starts=500"))
    type_into(page, "Components", "9\n")
    page.wait_for_url(re.compile("k=9"))
    type_into(page, "Components", "1\n")
    settle(page)
    page.go_back()
    expect(page.get_by_text("Running every start")).to_be_visible()
    expect(page.get_by_label("Components")).to_have_value("9")
    type_into(page, "Components", "1\n")
    settle(page)
    assert parse_link(page.url).k == 1


def test_a_table_left_without_a_redraw_shows_later_settings(visit, slow_address):
    page = visit(link(slow_address, "data", HEIGHTS))
    type_into(page, "Mean of component 1", "170")
    page.get_by_text("Home", exact=True).first.click()
    settle(page)
    press(page, "A local optimum")
    go_to(page, "Data")
    expect(page.get_by_label("Mean of component 1")).to_have_value("0")


def test_a_link_from_the_data_page_runs_em_as_its_sender_would(visit, slow_address):
    page = visit(link(slow_address, "data", HEIGHTS))
    press(page, "Add a component")
    type_into(page, "Mean of component 3", "140")
    press(page, "Share")
    recipient = visit(read_shared_link(page))
    page.keyboard.press("Escape")
    for visitor in (page, recipient):
        press(visitor, "Watch EM fit it")
    assert "mean_3" in iterations(recipient)
    assert iterations(recipient).equals(iterations(page))


def test_a_link_holds_the_users_values_only_while_the_page_says_so(visit, slow_address):
    page = visit(f"{slow_address}/data", height=768)
    levels = ["constructor", "north", "south"]
    sites = np.resize(levels, len(WAITING))
    upload(page, pd.DataFrame({"titre": WAITING / 100, "site": sites}).to_csv(index=False))
    go_to(page, "Best fit")
    type_into(page, "Which group is this value from?", "0.777")
    press(page, "Share")
    expect(page.get_by_text("It carries the settings only")).to_be_visible()
    assert "0.777" not in read_shared_link(page) + page.url
    expect(page.get_by_label("Which group is this value from?")).to_have_value("0.777")

    page.keyboard.press("Escape")
    open_tab(page, "Does it fit?")
    page.go_back()
    expect(page.get_by_label("Which group is this value from?")).to_have_value("0.777")

    press(page, "Share")
    page.get_by_text("Put my data in the link").click(delay=100)
    expect(page.get_by_text("and the value typed under Cut-offs")).to_be_visible()
    assert parse_link(read_shared_link(page)).probe == 0.777
    page.keyboard.press("Escape")
    open_tab(page, "Shares by")
    choose(page, "Compare by", "site")
    expect(page.get_by_text("The link no longer holds your data")).to_be_in_viewport()
    assert "packed" not in page.url
    for level in levels:
        expect(page.locator(".stVegaLiteChart text", has_text=level)).to_be_visible()
    assert downloaded(page, "Their chart, PNG").startswith(b"\x89PNG")


def wait_for_connection(page, state):
    page.wait_for_selector(f"[data-test-connection-state={state}]", timeout=90_000)


@pytest.mark.parametrize("is_idle", [False, True], ids=["during the first run", "after it"])
def test_a_preset_chosen_after_a_restart_is_that_preset(visit, is_idle):
    port = free_port()
    with add_latency(f"http://127.0.0.1:{port}") as slow_address:
        with serving(port=port):
            page = visit(link(slow_address, "data", HEIGHTS))
            upload(page, WAITING.to_csv(index=False))
            choose(page, "Data", "Generated: Heights")
            type_into(page, "Mean of component 1", "190\n")
            settle(page)
        wait_for_connection(page, "PINGING_SERVER")
        with serving(port=port):
            wait_for_connection(page, "CONNECTED")
            if is_idle:
                settle(page)
            choose(page, "Data", "Generated: Two groups, far start")
            expect(page.get_by_label("Mean of component 1")).to_have_value("20")
            type_into(page, "Sd of component 1", "12\n")
            settle(page)
            assert parse_link(page.url) == replace(FAR, sds=(12, 8))


def test_a_value_typed_while_the_server_is_down_is_used_and_buttons_work_afterwards(visit):
    port = free_port()
    with serving(port=port) as (address, _):
        page = visit(link(address, "data", HEIGHTS))
    wait_for_connection(page, "PINGING_SERVER")
    page.get_by_label("Mean of component 1").fill("190")
    page.get_by_label("Mean of component 1").press("Enter")
    with serving(port=port):
        page.wait_for_url(re.compile("means=190_160"), timeout=90_000)
        settle(page)
        press(page, "Watch EM fit it")
        page.wait_for_url(re.compile(r"/em\?.*means=190_160"))


def test_a_file_uploaded_again_after_a_restart_gets_its_settings_back(visit):
    port = free_port()
    content = pd.DataFrame({"first": WAITING / 7, "second": WAITING}).to_csv(index=False)
    with serving(port=port) as (address, _):
        page = visit(f"{address}/data")
        upload(page, content)
        choose(page, "Columns to fit", "second")
        page.keyboard.press("Escape")
        expected_url = page.url
    wait_for_connection(page, "PINGING_SERVER")
    with serving(port=port):
        expect(page.get_by_text("a reload does not keep")).to_be_visible(timeout=90_000)
        go_to(page, "Best fit")
        go_to(page, "Data")
        upload(page, content)
        expect(page.get_by_text("This is the same file")).to_be_visible()
        assert page.url == expected_url
