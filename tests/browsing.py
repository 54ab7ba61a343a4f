"""What a visitor does in a browser."""

import io
import re

import pandas as pd
from dashboard import settle

HOLD_TIME = 100  # milliseconds for which a person holds the mouse button


def press(page, name, hold_time=HOLD_TIME):
    page.get_by_role("button", name=name).first.click(delay=hold_time)
    settle(page)


def choose(page, menu_label, option):
    page.get_by_role("combobox", name=menu_label).click(delay=HOLD_TIME)
    page.get_by_role("option", name=option).click(delay=HOLD_TIME)
    settle(page)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click(delay=HOLD_TIME)
    settle(page)


def read_shared_link(page):
    """Return the link in the open Share panel, once the browser has told the server its own address."""
    code = page.get_by_test_id("stPopoverBody").locator("code").first
    code.wait_for()
    code.page.wait_for_timeout(1_000)
    return code.inner_text()


def go_to(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click(delay=HOLD_TIME)
    settle(page)


def upload(page, text):
    page.locator("input[type=file]").set_input_files(
        {"name": "mine.csv", "mimeType": "text/csv", "buffer": text.encode()}
    )
    page.wait_for_url(re.compile("source=own"))
    settle(page)


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return download.value.path().read_bytes()


def iterations(page):
    return pd.read_csv(io.BytesIO(downloaded(page, "Every iteration")))
