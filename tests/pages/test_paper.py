"""An analysis finished in the browser alone."""

import io

import numpy as np
import pandas as pd
from browsing import downloaded, go_to, open_tab, press, upload
from dashboard import settle
from playwright.sync_api import expect


def test_a_file_gives_a_cutoff_shares_by_site_a_test_new_rows_and_a_paragraph(visit, address):
    stream = np.random.default_rng(0)
    is_positive = stream.random(600) < np.repeat([0.2, 0.7], 300)
    titre = np.where(is_positive, stream.normal(80, 12, 600), stream.normal(20, 5, 600)).round(2)
    page = visit(f"{address}/data")
    upload(page, pd.DataFrame({"titre": titre, "site": np.repeat(["north", "south"], 300)}).to_csv(index=False))
    go_to(page, "Best fit")

    open_tab(page, "Cut-offs")
    rule = pd.read_csv(io.BytesIO(downloaded(page, "The cut-offs"))).iloc[1]
    assert rule["low"] < 35 < rule["high"]

    open_tab(page, "Shares by")
    page.get_by_role("combobox", name="Compare by").click()
    page.get_by_role("option", name="site").click()
    settle(page)
    shares = pd.read_csv(io.BytesIO(downloaded(page, "The shares"))).query("group == 2")
    np.testing.assert_allclose(shares["share"], is_positive.reshape(2, -1).mean(axis=1), atol=0.01)

    open_tab(page, "Components")
    press(page, "Test it")
    expect(page.get_by_text("from 999 resamples")).to_be_visible()

    open_tab(page, "New rows")
    page.locator("input[type=file]").set_input_files(
        {"name": "new.csv", "mimeType": "text/csv", "buffer": b"id,titre\na,18.5\nb,90.1\nc,22.2\n"}
    )
    assert pd.read_csv(io.BytesIO(downloaded(page, "The new rows")))["group"].tolist() == [1, 2, 1]

    open_tab(page, "Take it away")
    expect(page.get_by_text("We analysed 600 observations")).to_be_visible()
    assert downloaded(page, "Figure, PNG").startswith(b"\x89PNG")
