"""The player in a real browser: its steps, its gestures, and the link that follows it."""

import io
import re
from dataclasses import replace

import pytest
from browsing import downloaded, go_to, iterations, press
from dashboard import link, settle
from PIL import Image
from playwright.sync_api import expect

from pages.experiment.experiment import Experiment
from pages.experiment.presets import GALLERY, PRESETS


def picture(page):
    page.wait_for_timeout(900)
    return page.locator(".player canvas").first.evaluate("canvas => canvas.toDataURL()")


def handles(page):
    return page.locator(".handle").evaluate_all("all => all.map(one => one.style.translate)")


def drag(page, handle, across, up=0):
    box = page.locator(handle).first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + across, box["y"] + box["height"] / 2 - up, steps=5)


@pytest.mark.parametrize("name", ["heights", "steps"])
def test_the_e_step_recolours_and_the_m_step_moves(visit, address, name):
    page = visit(link(address, "em", replace(GALLERY[name].experiment, plays=False)), 768)
    table, grey, start = iterations(page), picture(page), handles(page)
    page.get_by_role("button", name="E step").click()
    assert picture(page) != grey
    assert handles(page) == start
    page.keyboard.press("m")
    expect(page.locator(".player .score")).to_have_text(f"log-likelihood −{-table['log_likelihood'][1]:,.2f}")
    expect(page.locator("tr[aria-current] td").first).to_have_text("1")
    page.wait_for_url(re.compile("iteration=1&plays=0"))
    assert handles(page) != start
    assert picture(visit(page.url, 768)) == picture(page)
    page.locator(".iterations tr", has=page.get_by_role("cell", name="5", exact=True)).click()
    page.get_by_role("tab", name="Responsibilities").click()
    expect(page.get_by_text("under the parameters of iteration 5")).to_be_visible()


def test_it_plays_with_no_message_to_the_server(visit, address):
    page = visit(link(address, "em", PRESETS["overlap"].experiment))
    page.sent.clear()
    page.keyboard.press("Space")
    expect(page.locator(".player output")).to_contain_text(re.compile(r"Iteration [2-9]\D"))
    expect(page.locator(".player output")).to_contain_text(re.compile(r"Iteration \d\d"))
    assert page.sent == []
    page.get_by_role("button", name="Pause").click()
    page.wait_for_url(re.compile(r"iteration=\d\d\d?&"))


def test_a_dragged_start_becomes_the_typed_one_and_escapes_the_trap(visit, address):
    page = visit(link(address, "em", replace(GALLERY["trap"].experiment, plays=False)))
    expect(page.get_by_text("Stuck at a local optimum")).to_be_visible()
    drag(page, ".handle.mean >> nth=1", 220)
    expect(page.locator(".player .score")).to_contain_text("≈")
    foretold = float(page.locator(".player .score").inner_text().rpartition("−")[2])
    page.mouse.up()
    expect(page.get_by_text("Converged to the best fit")).to_be_visible()
    start = iterations(page).iloc[0]
    assert 6 < start["mean_2"] < 10
    assert -start["log_likelihood"] == pytest.approx(foretold, abs=1)
    drag(page, ".handle.width", -40)
    page.mouse.up()
    page.wait_for_url(re.compile(r"start_sds=(0|1)\.\d+_2_2"))


def test_an_added_point_causes_a_collapse(visit, address):
    page = visit(link(address, "em", Experiment(n=30, seed=2, start="quantiles", k=3)))
    expect(page.get_by_text("collapsed after")).to_have_count(0)
    canvas = page.locator(".player canvas")
    canvas.click(position={"x": canvas.bounding_box()["width"] - 15, "y": 100})
    page.wait_for_url(re.compile("added="))
    settle(page)
    drag(page, ".handle.mean >> nth=2", 400)
    page.mouse.up()
    expect(page.get_by_text("Component 3 collapsed after")).to_be_visible()
    press(page, "Remove the 1 added point")
    assert "added=" not in page.url


def test_the_player_alone_fills_a_frame(visit, address):
    page = visit(link(address, "em", PRESETS["far"].experiment))
    press(page, "Share")
    page.set_content(page.get_by_test_id("stPopoverBody").locator("code").nth(1).inner_text())
    player = page.frame_locator("iframe").locator(".player")
    expect(player).to_be_visible()
    box = player.bounding_box()
    assert 700 < box["height"] < box["y"] + box["height"] < 775
    expect(page.frame_locator("iframe").get_by_text("Components")).to_have_count(0)


def test_the_scenes_can_be_handled(visit, address):
    page = visit(f"{address}/learn")
    labelled = picture(page)
    page.get_by_text("Hide the labels", exact=True).click()
    settle(page)
    assert picture(page) != labelled
    press(page, "Next: Average")
    before = page.locator(".player .parameters").inner_text()
    page.locator(".player canvas").click()
    expect(page.locator(".player .parameters")).not_to_have_text(before, use_inner_text=True)
    press(page, "Next: Bayes")
    drag(page, ".handle.mean", -300)
    page.mouse.up()
    page.wait_for_url(re.compile(r"lesson_guess=0.5_0.5_[23]\."))
    press(page, "Next: Alternate")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".player output")).to_contain_text("Iteration 1M step")
    go_to(page, "Home")
    press(page, "Check my own code")
    expect(page.get_by_text("Paste what it printed")).to_be_visible()


def test_handouts(visit, address):
    page = visit(link(address, "em", replace(PRESETS["far"].experiment, tab="Take it away", max_iter=2, iteration=1)))
    assert b"Iteration 1 " in downloaded(page, "This iteration, SVG")
    assert re.findall(rb">Iteration (\d) ", downloaded(page, "The strip, SVG")) == [b"0", b"1", b"2"]
    assert Image.open(io.BytesIO(downloaded(page, "Animation, GIF"))).n_frames == 6
    assert downloaded(page, "Table, Markdown").decode().splitlines()[2].startswith("| 0 | 0.5000 | 1.00 | 10.00 |")
    assert r"iteration & weight\_1" in downloaded(page, "Table, LaTeX").decode()
