"""What only a real browser can show: clicks on charts, uploads, and links opened cold."""

import io
import re
from dataclasses import replace

import pandas as pd
import pytest
from browsing import downloaded, go_to, iterations, press, upload
from cases import CRABS, WAITING, mix
from dashboard import link, serving, settle
from playwright.sync_api import expect

import gmm_core as gmm
from pages.experiment.presets import GALLERY, PRESETS


def drawn(page, kind):
    paths = page.locator(".stVegaLiteChart").first.locator(f".mark-{kind}.role-mark path")
    return paths.evaluate_all(
        "all => all.map(one => ['d', 'transform', 'fill'].map(name => one.getAttribute(name)).join())"
    )


def test_home_plays_by_itself_and_its_gallery_opens_the_penguins(visit, address):
    page = visit(address)
    expect(page.locator(".player output")).to_contain_text(re.compile(r"Iteration [1-9]"))
    page.locator(".st-key-card-penguins").click(position={"x": 30, "y": 30})
    expect(page.get_by_text("Three groups: 45%, 19% and 36% of the rows")).to_be_visible()
    page.get_by_role("tab", name="Against the truth").click()
    expect(page.get_by_text("98.5% of the points are put in their true class")).to_be_visible()


def test_a_shared_link_shows_the_same_table_on_a_server_that_has_just_started(visit, slow_address):
    page = visit(f"{slow_address}/em")
    page.get_by_label("Seed", exact=True).fill("41")
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("start_seed=41"))
    settle(page)
    table = iterations(page)
    press(page, "Share")
    expect(page.get_by_text("only on this computer")).to_be_visible()
    shared = page.get_by_test_id("stPopoverBody").locator("code").first.inner_text()
    assert "start_seed=41" in shared
    with serving() as (fresh, _):
        other = visit(shared.replace(slow_address, fresh))
        assert iterations(other).equals(table)
        go_to(other, "Data")
        go_to(other, "Fit with EM")
        assert other.url == shared.replace(slow_address, fresh)


def test_an_untidy_upload_reaches_the_right_fit_and_travels_only_when_asked(visit, address):
    page = visit(f"{address}/data")
    upload(
        page,
        "Geyser log, August\n\nNr;Wartezeit\n" + "\n".join(f"{at};{wait:.0f},0" for at, wait in enumerate(WAITING, 1)),
    )
    press(page, "Find the groups")
    answer = "Two groups: 36% near 54.6 and 64% near 80.1"
    expect(page.get_by_text(answer)).to_be_visible()
    expect(visit(page.url).get_by_text("does not carry")).to_be_visible()
    press(page, "Share")
    page.get_by_text("Put my data in the link").click()
    page.wait_for_url(re.compile("packed="))
    expect(visit(page.url).get_by_text(answer)).to_be_visible()
    page.keyboard.press("Escape")
    go_to(page, "Fit with EM")
    assert iterations(page)["log_likelihood"].iloc[-1] == pytest.approx(-1034.0017, abs=1e-4)


def test_a_map_cell_opens_its_start_on_the_em_page(visit, address):
    page = visit(link(address, "starts", replace(PRESETS["far"].experiment, n_starts=3)))
    chart = page.locator(".stVegaLiteChart canvas")
    chart.click(position={"x": 0.3 * chart.bounding_box()["width"], "y": 90})
    page.wait_for_url(re.compile("/em"))
    settle(page)
    start = iterations(page).iloc[0]
    assert start["mean_1"] < 20 < 70 < start["mean_2"]
    expect(page.get_by_text("Converged to the best fit")).to_be_visible()


def test_users_text_stays_text(visit, address):
    name = "**a.b[0]** <i>$x$</i> 'q\" \\ :red[r] :smile: www.example.com ![i](x) -> `c`"
    frame = pd.DataFrame({name: [*WAITING, "_n/a_ [x](y)"], "kind": ["=a.b", "<b>'\\"] * 136 + ["x"]})
    page = visit(f"{address}/data")
    upload(page, frame.to_csv(index=False))
    expect(page.locator(".stVegaLiteChart text", has_text="a.b[0]")).to_have_text(name)
    note = page.get_by_test_id("stCaptionContainer").filter(has_text="cell left out")
    assert name[:40] in note.inner_text().replace("\u2060", "")
    go_to(page, "Best fit")
    heading = page.locator(".st-key-heading [data-testid=stPageLink]")
    assert name in heading.inner_text().replace("\u2060", "")
    assert heading.locator("strong, em, img, code, .katex").count() == 0
    assert drawn(page, "line")


def test_every_download_of_the_best_fit(visit, address, tmp_path):
    page = visit(link(address, "best_fit", replace(GALLERY["faithful"].experiment, tab="Take it away")))
    assert pd.read_csv(io.BytesIO(downloaded(page, "Your rows")))["waiting"].equals(WAITING.astype(int))
    assert pd.read_csv(io.BytesIO(downloaded(page, "Parameters, CSV")))["median_se"][0] == pytest.approx(
        0.6997, abs=1e-4
    )
    (tmp_path / "p.json").write_bytes(downloaded(page, "Parameters, JSON"))
    assert gmm.read_parameters(tmp_path / "p.json").mixture.k == 2
    assert b"66.58" in downloaded(page, "Figure, SVG")
    assert downloaded(page, "Figure, PNG").startswith(b"\x89PNG")


def test_the_very_first_launch_says_why_it_waits(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    with serving() as (fresh, _), browser.new_page() as page:
        page.goto(f"{fresh}/best_fit?source=faithful&v=1")
        expect(page.get_by_text("is compiling EM")).to_be_visible()
        expect(page.get_by_text("Two groups: 36% near 54.6")).to_be_visible()
        expect(page.get_by_text("is compiling EM")).to_have_count(0)


def test_a_decision_is_undone_and_a_limit_typed_on_the_data_page(visit, address):
    sizes = mix(0, (600, 10, 2), (400, 20, 2)).round(2)
    page = visit(f"{address}/data")
    upload(page, "\n".join(["size", *map(str, sizes[sizes > 9]), *["999"] * 30, *["15"] * 70]))
    page.get_by_text("looks like a code").click()
    settle(page)
    expect(page.get_by_text("999 (30 times) repeats too often")).to_be_visible()
    page.get_by_text("looks like a code").click()
    settle(page)
    page.get_by_text("Values could only be seen between").click()
    page.get_by_label("Lowest").press_sequentially("9")
    page.keyboard.press("Enter")
    settle(page)
    expect(page.get_by_label("Highest")).to_be_visible()
    go_to(page, "Best fit")
    expect(page.get_by_role("heading", name=re.compile("6% exactly 15, and two groups: 5[4-8]% near"))).to_be_visible()
    expect(page.get_by_text("Set aside 999 (30 times)")).to_be_visible()
    assert "seen_from=9&" in page.url


def test_best_fit_opens_on_groups_and_an_old_link_on_components(visit, address):
    page = visit(f"{address}/data")
    upload(page, "\n".join(["minutes", *map(str, gmm.load_sample("faithful")["eruptions"])]))
    go_to(page, "Best fit")
    expect(page.get_by_role("heading", name="Two groups: 36% near 1.95")).to_be_visible()
    expect(page.get_by_text("Sorted by this cut-off")).to_be_visible()
    page.get_by_role("combobox", name="Shape").click()
    page.get_by_role("option", name="Normal", exact=True).click()
    expect(page.get_by_role("heading", name="Three components that form two groups")).to_be_visible()
    old = visit(f"{address}/best_fit?source=faithful&columns=eruptions&v=1")
    expect(old.get_by_role("heading", name="Three components that form two groups")).to_be_visible()


def test_the_other_reading_is_one_click_away(visit, address):
    page = visit(f"{address}/data")
    rows = zip(CRABS.edges[:-1], CRABS.edges[1:], CRABS.counts, strict=True)
    upload(page, "\n".join(["lower,upper,count", *(f"{a:.4f},{b:.4f},{n:.0f}" for a, b, n in rows)]))
    go_to(page, "Best fit")
    press(page, "See it as two groups")
    expect(page.get_by_role("heading", name="Two groups: 45% near 0.633")).to_be_visible()


def paste(page, text):
    page.get_by_text("Paste numbers instead").click()
    page.get_by_label("A column, a row, or cells").press_sequentially(text)
    press(page, "Use these numbers")


def test_pasted_classes_give_their_two_groups(visit, address):
    page = visit(f"{address}/data")
    paste(
        page, "".join(f"{10 * at}-{10 * at + 9} {n}\n" for at, n in enumerate([3, 18, 35, 20, 6, 12, 33, 45, 17, 4], 1))
    )
    expect(page.locator(".preview .used")).to_have_text(["class bounds", "count"])
    press(page, "Find the groups")
    expect(page.get_by_role("heading", name=re.compile(r"Two groups: 42% near 35 and 58% near 81"))).to_be_visible()


def test_a_wrong_header_row_is_mended_on_the_page(visit, address):
    page = visit(f"{address}/data")
    upload(page, "Run,Geyser\nNo,wait\n" + "\n".join(f"r{at},{wait}" for at, wait in enumerate(WAITING)))
    expect(page.locator(".preview thead")).to_contain_text("Geyser")
    page.get_by_text("Change how the file is read").click()
    page.get_by_label("Header row", exact=True).press_sequentially("999\n")
    expect(page.get_by_text("cannot be the header").first).to_be_visible()
    settle(page)
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("2\n")
    expect(page.locator(".preview thead")).to_contain_text("waitmeasurement")
    expect(page.get_by_text("272 rows of 2 columns")).to_be_visible()
    page.wait_for_url(re.compile("header=2"))


@pytest.mark.parametrize("click", ["Fit with EM", "Share"])
def test_an_upload_survives_a_click_while_it_is_read(visit, address, click):
    page = visit(f"{address}/data")
    lines = "".join(f'"{value:,.4f}"\n' for value in mix(0, (400_000, 5_000, 900)))
    page.locator("input[type=file]").set_input_files(
        {"name": "big.csv", "mimeType": "text/csv", "buffer": lines.encode()}
    )
    page.wait_for_selector("[data-test-script-state=running]")
    page.get_by_text(click, exact=True).first.click()
    page.wait_for_url(re.compile("source=own"))
    settle(page)
    expect(page.get_by_text("big.csv").first).to_be_visible()
