"""The pages in Chromium, beside a trivial app with the same Streamlit settings, in this one run.

python -m benchmarks.pages [launch] [controls] [loads] [play] [memory]
"""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

import pandas as pd
import psutil
from playwright.sync_api import Browser, Page

from pages.experiment.experiment import Experiment
from pages.experiment.presets import PRESETS
from tests.dashboard import chromium, link, serving, settle

TRIVIAL = "benchmarks/trivial_app.py"
CHART = ".stVegaLiteChart svg.marks, .stVegaLiteChart canvas, .player canvas"
_THREE = Experiment(
    weights=(0.25, 0.5, 0.25),
    means=(31.5, 35.0, 39.0),
    sds=(0.9, 1.2, 1.0),
    counts="random",
    seed=7,
    k=3,
    any_shape=True,
)
DATA = {f"{n:,}": replace(_THREE, n=n) for n in (300, 10_000, 1_000_000)} | {
    "10,000 × 2": replace(_THREE, means2=(5.0, 9.0, 4.0), sds2=(1.0, 1.0, 2.0), correlations=(0.5, 0.0, -0.3))
}

# From the key press or click to the frame after the first chart has been redrawn.
_WATCH = """() => {
  const player = [...document.querySelectorAll('.st-key-player *')].find(one => one.shadowRoot)?.shadowRoot
  const drawn = () => player ? player.querySelector('.stage').textContent
    : [...document.querySelector('.stVegaLiteChart')?.querySelectorAll('.role-mark path') ?? []]
      .map(path => path.getAttribute('d') + path.getAttribute('transform')).join()
  const before = drawn()
  let began
  for (const kind of ['keydown', 'click']) addEventListener(kind, event => { began = event.timeStamp }, true)
  window.repainted = new Promise(done => {
    setTimeout(() => done(null), 4000)  // Two seeds can give one start.
    const look = () => drawn() && drawn() !== before
      ? setTimeout(() => done(performance.now() - began)) : requestAnimationFrame(look)
    look()
  })
}"""


def visit(browser: Browser, url: str) -> Page:
    page = browser.new_context(viewport={"width": 1366, "height": 768}).new_page()
    page.goto(url)
    finish(page)
    return page


def finish(page: Page) -> None:
    settle(page)
    if (button := page.get_by_role("button", name="Compute it")).count():
        button.click()
        settle(page)


def repaint_ms(page: Page, act: Callable[[Page, int], None], times: int = 7) -> float:
    found = []
    for turn in range(times):
        page.evaluate(_WATCH)
        act(page, turn)
        found.append(page.evaluate("window.repainted"))
        settle(page)
    return median([ms for ms in found if ms] or [float("nan")])


def typing(label: str, value: Callable[[int], int] = lambda turn: turn + 11) -> Callable[[Page, int], None]:
    def act(page: Page, turn: int) -> None:
        page.get_by_label(label, exact=True).fill(str(value(turn)))
        page.keyboard.press("Enter")

    return act


def move_bins(page: Page, turn: int) -> None:
    page.get_by_role("slider").first.press("ArrowRight")


def choose_groups(page: Page, turn: int) -> None:
    page.get_by_label("Groups", exact=True).click()
    page.get_by_role("option", name=str(2 + turn % 3), exact=True).click()


def switch_shape(page: Page, turn: int) -> None:
    page.get_by_role("combobox", name="Shape").click()
    page.get_by_role("option", name=("Normal", "Any")[turn % 2], exact=True).click()


CONTROLS = {
    "Data: seed": ("data", typing("Seed")),
    "Data: bins": ("data", move_bins),
    "EM: start seed": ("em", typing("Seed")),
    "EM: components": ("em", typing("Components", lambda turn: 2 + turn % 2)),
    "Best fit: groups": ("best_fit", choose_groups),
    "Best fit: shape": ("best_fit", switch_shape),
}


def launch(browser: Browser) -> list[dict[str, Any]]:
    """Seconds from starting the server to the first chart; the median of five. The very first launch compiles."""
    seconds: dict[str, list[float]] = {TRIVIAL: [], "app.py": [], "the very first": []}
    for name in [*seconds] * 5:
        page, began = browser.new_context().new_page(), time.perf_counter()
        with (
            TemporaryDirectory() as empty,
            mock.patch.dict(os.environ, {"NUMBA_CACHE_DIR": empty} if name == "the very first" else {}),
            serving(TRIVIAL if name == TRIVIAL else "app.py") as (address, _),
        ):
            page.goto(address)
            page.wait_for_selector(CHART)
            seconds[name].append(time.perf_counter() - began)
            page.context.close()
    return [
        {"app": name, "seconds": median(times), "× trivial": median(times) / median(seconds[TRIVIAL])}
        for name, times in seconds.items()
    ]


def controls(browser: Browser) -> list[dict[str, Any]]:
    """Milliseconds from a control to the repaint of the page's first chart, and the ratio to the trivial app."""
    rows = []
    for name, collect in (("trivial app, Streamlit's default garbage collection", "true"), ("trivial app", "false")):
        with serving(TRIVIAL, options=["--runner.postScriptGC", collect]) as (address, _):
            trivial = repaint_ms(page := visit(browser, address), typing("Seed"), 11)
            page.context.close()
        rows.append({"control": name, "300": f"{trivial:.0f}"})
    with serving() as (address, _):
        for name, (path, act) in CONTROLS.items():
            rows.append({"control": name})
            for size, experiment in DATA.items():
                if not (experiment.means2 and act in (move_bins, switch_shape)):
                    ms = repaint_ms(page := visit(browser, link(address, path, experiment)), act, 5)
                    rows[-1][size] = f"{ms:.0f} ({ms / trivial:.1f}×)"
                    page.context.close()
    return rows


def loads(browser: Browser) -> list[dict[str, Any]]:
    """On switching to a page with nothing computed: seconds to its first chart and to its end, and kB sent."""
    classics = {name: PRESETS[name].experiment for name in ("heights", "far")}
    rows = []
    with serving() as (address, _):
        for title in ("Home", "Data", "Fit with EM", "Starting points", "Best fit", "Learn"):
            rows.append({"page": title})
            for size, experiment in (DATA | classics).items():
                page, sizes = browser.new_context(viewport={"width": 1366, "height": 768}).new_page(), []
                page.on(
                    "websocket",
                    lambda socket, sizes=sizes: socket.on(
                        "framereceived", lambda frame: sizes.append((time.perf_counter(), len(frame)))
                    ),
                )
                page.goto(link(address, "data" if title in ("Home", "Learn") else "learn", experiment))
                settle(page)
                page.evaluate(
                    "document.querySelectorAll('.stVegaLiteChart svg').forEach(old => old.classList.remove('marks'))"
                )
                page.locator(".player canvas").evaluate_all("all => all.forEach(old => old.remove())")
                sizes.clear()
                began = time.perf_counter()
                page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()
                page.wait_for_selector(CHART, timeout=60_000)
                first = time.perf_counter() - began
                finish(page)
                rows[-1][size] = (
                    f"{first:.1f} / {max(sizes[-1][0] - began, first):.1f} / {sum(n for _, n in sizes) / 1e3:.0f}"
                )
                page.context.close()
    return rows


def play(browser: Browser) -> list[dict[str, Any]]:
    """Frames a second while the slider moves on every frame, and messages sent to the server meanwhile."""
    scrub = """async slider => {
      const began = performance.now()
      for (let frame = 0; frame < 120; frame++) {
        slider.value = frame % slider.max
        slider.dispatchEvent(new Event('input', {bubbles: true}))
        await new Promise(requestAnimationFrame)
      }
      return 120e3 / (performance.now() - began)
    }"""
    rows = []
    with serving() as (address, _):
        for size, experiment in DATA.items():
            page, sent = browser.new_context(viewport={"width": 1366, "height": 768}).new_page(), []
            page.on("websocket", lambda socket, sent=sent: socket.on("framesent", lambda _: sent.append(1)))
            page.goto(link(address, "em", experiment))
            finish(page)
            sent.clear()
            rows.append(
                {
                    "data": size,
                    "frames a second": page.locator(".player [type=range]").evaluate(scrub),
                    "messages": len(sent),
                }
            )
            page.context.close()
    return rows


def memory(browser: Browser) -> list[dict[str, Any]]:
    """Server memory: ten visitors see every page; one has a million values, and then changes the seed."""
    with serving() as (address, process):

        def row(moment: str) -> dict[str, Any]:
            return {"moment": moment, "MB": psutil.Process(process.pid).memory_info().rss / 1e6}

        pages = [
            visit(browser, link(address, "data", replace(DATA["1,000,000" if at == 0 else "10,000"], seed=at)))
            for at in range(10)
        ]
        for title in ("Fit with EM", "Starting points", "Best fit", "Data"):
            for page in pages:
                page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()
            for page in pages:
                finish(page)
        rows = [row("ten visitors")]
        for turn in range(40):
            pages[0].evaluate(_WATCH)
            typing("Seed")(pages[0], turn)
            pages[0].evaluate("window.repainted")
            rows += [row(f"{turn + 1} seeds later")] if turn % 20 == 19 else []
        return rows


if __name__ == "__main__":
    with chromium() as shared:
        for part in (launch, controls, loads, play, memory):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                print(f"\n{part.__name__}: {part.__doc__}")
                print(
                    pd.DataFrame(part(shared)).to_string(index=False, float_format="{:,.2f}".format, na_rep=""),
                    flush=True,
                )
