import pytest
from dashboard import chromium, serving, settle
from playwright.sync_api import expect
from proxy import add_latency

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def address():
    with serving() as (served, _):
        yield served


@pytest.fixture(scope="module")
def slow_address(address):
    """The same server, 120 ms away."""
    with add_latency(address) as proxied:
        yield proxied


@pytest.fixture
def visit(browser):
    """Each call is a new visitor. A script error in any of their pages fails the test."""
    contexts, errors = [], []

    def open_page(url, height=1000):
        contexts.append(browser.new_context(viewport={"width": 1366, "height": height}))
        page = contexts[-1].new_page()
        page.sent = []
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("websocket", lambda socket: socket.on("framesent", lambda frame: page.sent.append(frame)))
        page.goto(url)
        settle(page)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
