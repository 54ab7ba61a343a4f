"""Real keystrokes, the Back button, and links through frames and proxies."""

import re
from dataclasses import replace

import pandas as pd
import pytest
from browsing import HOLD_TIME, downloaded, go_to, iterations, press, read_shared_link, upload
from cases import WAITING
from dashboard import link, serving, settle, wait_for_style
from playwright.sync_api import expect
from proxy import ROUND_TRIP_SECONDS, connect_to, relay, serve_connections

from pages.experiment.experiment import Experiment
from pages.experiment.presets import GALLERY, PRESETS


def across(page, *cells):
    for cell in cells:
        page.keyboard.type(cell)
        page.keyboard.press("Tab")


def shared(page):
    wait_for_style(page)
    page.get_by_role("button", name="Share").click(delay=HOLD_TIME)
    return read_shared_link(page)


@pytest.mark.parametrize("delay", [0, 120])
def test_a_textbook_start_is_typed_down_the_columns(visit, slow_address, delay):
    page = visit(link(slow_address, "em", Experiment(k=3, n=500)))
    page.get_by_role("combobox", name="Start").click()
    page.get_by_role("option", name="Typed values").click()
    page.get_by_label("Weight of component 1").click()
    page.keyboard.type("0.2\n0.3\n0.5\n175\n155\n1.65e2\n2,5\n4\n1/2\n", delay=delay)
    page.wait_for_url(re.compile("start_weights=0.2_0.3_0.5&start_means=175_155_165&start_sds=2.5_4_0.5"))
    page.keyboard.press("Escape")
    settle(page)
    assert iterations(visit(shared(page))).iloc[0, 1:7].tolist() == [0.2, 175, 2.5, 0.3, 155, 4]


def test_a_mixture_is_typed_across_mended_and_extended(visit, slow_address):
    page = visit(link(slow_address, "data", Experiment(seed=5)))
    page.get_by_label("Mean of component 1").click()
    across(page, "190", "0")
    expect(page.get_by_text("The sd of component 1 is 0")).to_be_visible()
    across(page, "2", "abc")
    expect(page.get_by_text("Mean of component 2 is “abc”")).to_be_visible()
    page.get_by_label("Sd of component 1").click()
    page.keyboard.type("4\n")
    page.get_by_label("Mean of component 2").click()
    page.keyboard.type("150")
    page.get_by_role("button", name="Add a component").click()
    page.wait_for_url(re.compile("weights=0.4_2_2&means=190_150_150&sds=4_3_3&seed=5"))
    expect(page.get_by_text("rescaled to 0.0909, 0.455, 0.455")).to_be_visible()
    page.get_by_role("button", name="Remove component 1").click()
    page.wait_for_url(re.compile("means=150_150&"))


def test_an_emptied_number_keeps_its_value(visit, slow_address):
    page = visit(link(slow_address, "em", Experiment(k=3)))
    page.get_by_label("Components").click()
    for key in ("ControlOrMeta+a", "Backspace", "Enter"):
        page.keyboard.press(key)
    settle(page)
    expect(page.get_by_label("Components")).to_have_value("3")


def test_one_back_undoes_one_step(visit, slow_address):
    page = visit(slow_address)
    steps = [page.url]
    for act in (
        lambda: press(page, GALLERY["faithful"].title),
        lambda: go_to(page, "Data"),
        lambda: press(page, "Watch EM fit it"),
        lambda: page.get_by_label("Components").fill("3") or page.keyboard.press("Enter") or settle(page),
    ):
        act()
        steps.append(page.url)
    for earlier in reversed(steps[:-1]):
        page.evaluate("history.back()")
        settle(page)
        assert page.url == earlier


@pytest.mark.parametrize("name", ["a\\", "two\nlines", "wait\x1b[0m", "constructor"])
def test_any_column_name_is_drawn_and_downloaded(visit, address, name):
    page = visit(f"{address}/data")
    upload(page, pd.DataFrame({name: WAITING}).to_csv(index=False))
    for title in ("Data", "Starting points", "Best fit"):
        go_to(page, title)
        expect(page.locator(".stVegaLiteChart").first.locator("canvas, .role-mark path").first).to_be_attached()
    page.get_by_role("tab", name="Take it away").click()
    assert downloaded(page, "Figure, PNG").startswith(b"\x89PNG")


def cloud(app):
    """A stand-in for Community Cloud: any page is a frame round /~/+/ and that page, which a proxy passes on."""

    def handle_connection(client):
        if not (head := client.recv(65_536)):
            return
        path = head.split()[1]
        if not path.startswith(b"/~/+/"):
            frame = b'<iframe src="/~/+%s" style="width: 100%%; height: 900px"></iframe>' % path.removeprefix(
                b"/course"
            )
            client.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + frame)
            return
        with connect_to(app) as server:
            server.sendall(head.replace(b"/~/+", b"", 1).replace(b"keep-alive", b"close"))
            relay(client, server, ROUND_TRIP_SECONDS / 2)

    return serve_connections(handle_connection)


@pytest.mark.parametrize("outer", ["", "/course"], ids=["as Cloud frames it", "framed by another page"])
def test_a_link_is_right_through_a_frame_and_a_proxy(browser, address, outer):
    with cloud(address) as host, browser.new_page() as page:
        page.goto(f"{host}{outer}/best_fit?entry=faithful&v=1")
        frame = page.frame_locator("iframe")
        expect(frame.get_by_text("Two groups: 36% near 54.6")).to_be_visible()
        assert shared(frame) == f"{host}/best_fit?entry=faithful&v=1"


def test_a_link_is_right_under_a_base_path(visit):
    with serving(options=["--server.baseUrlPath", "gmm-em"], base="/gmm-em") as (address, _):
        page = visit(link(address, "em", replace(PRESETS["far"].experiment, seed=3)))
        assert shared(page) == page.url
        page.keyboard.press("Escape")
        go_to(page, "Home")
        assert shared(page).rstrip("/") in (f"{address}?v=1", f"{address}/?v=1")
