"""A dashboard server and a Chromium to drive it, for the browser tests and the page benchmark."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

from pages.experiment.link import to_query

ROOT = Path(__file__).parent.parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(script="app.py", command=None, cwd=ROOT, options=(), base="", port=None):
    """Yields the address and the process of a server that has just started."""
    port = port or free_port()
    command = command or [sys.executable, "-m", "streamlit", "run", script, "--server.address", "127.0.0.1"]
    options = [*options, "--server.port", str(port), "--server.headless", "true"]
    process = subprocess.Popen([*command, *options], cwd=cwd, stdout=subprocess.DEVNULL)
    address = f"http://127.0.0.1:{port}{base}"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        for _ in range(3_000):
            try:
                direct.open(f"{address}/_stcore/health", timeout=1).close()
                break
            except OSError:
                assert process.poll() is None, "the server stopped"
                time.sleep(0.02)
        yield address, process
    finally:
        process.terminate()
        process.wait(30)


def system_chromium():
    """The CHROMIUM setting, or one on PATH. With None, Playwright uses its own."""
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return os.environ.get("CHROMIUM") or next(filter(None, found), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=system_chromium(), args=flags)


def link(address, path, experiment):
    return f"{address}/{path}?{urlencode(to_query(experiment))}"


def wait_for_style(page):
    """The app's style sheet loads by itself and moves the page, which would take a button from under the mouse."""
    page.locator(".st-key-heading").wait_for()
    page.locator(".st-key-unseen").wait_for(state="attached")
    page.locator("[data-testid=stLayoutWrapper]:has(> .st-key-unseen)").wait_for(state="hidden")


def settle(page):
    """Wait until the script has run and stays idle."""
    wait_for_style(page)
    for _ in range(2):
        page.wait_for_timeout(250)
        page.wait_for_selector("[data-test-script-state=notRunning]", timeout=120_000)
    assert not page.locator("[data-testid=stException]").all_inner_texts()
