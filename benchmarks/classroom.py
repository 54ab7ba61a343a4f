"""Thirty visitors at once on one link, and visitors with uploads who come and go.

python -m benchmarks.classroom [links] [uploads]
"""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from pages.experiment.presets import GALLERY
from tests.dashboard import chromium, serving, settle

from .timing import report

VISITORS = 30
LINKS = [(entry.page, f"entry={name}&v=1") for name, entry in GALLERY.items()]
LINKS += [(page, "n=1000000&any_shape=1&v=1") for page in ("data", "em", "starts", "best_fit")]


def gets_the_page(socket: ClientConnection, page: str, query: str) -> bool:
    """As a browser asks for it. Thirty real browsers would take the server's cores."""
    request = BackMsg()
    request.rerun_script.page_name, request.rerun_script.query_string = page, query
    socket.send(request.SerializeToString())
    is_whole = True
    while not (message := ForwardMsg.FromString(socket.recv())).HasField("script_finished"):
        element = message.delta.new_element
        is_whole &= element.button.label != "Compute it" and not element.HasField("exception")
    return is_whole


def links() -> list[dict[str, Any]]:
    """Each link in turn on one server: how many get their page with no button, the longest wait, and peak memory."""
    rows = []
    with serving() as (address, process), ThreadPoolExecutor(VISITORS) as pool:
        stream, server = f"ws{address.removeprefix('http')}/_stcore/stream", psutil.Process(process.pid)
        for page, query in LINKS:
            with ExitStack() as stack:
                sockets = [stack.enter_context(connect(stream, max_size=None, proxy=None)) for _ in range(VISITORS)]
                began, peak = time.perf_counter(), 0
                visits = [pool.submit(gets_the_page, socket, page, query) for socket in sockets]
                while not all(visit.done() for visit in visits):
                    peak = max(peak, server.memory_info().rss)
                    time.sleep(0.02)
                served, seconds = sum(visit.result() for visit in visits), time.perf_counter() - began
                rows.append({"link": f"{page}?{query}", "served": served, "seconds": seconds, "MB": peak / 1e6})
    return rows


def uploads() -> list[dict[str, Any]]:
    """Each visitor uploads 5 MB, finds its groups and leaves."""
    rows = []
    with serving() as (address, process), chromium() as browser:
        for visitor in range(1, 16):
            content = "\n".join(f"{value:.5f}" for value in np.random.default_rng(visitor).normal(170, 9, 500_000))
            with browser.new_page() as page:
                page.goto(f"{address}/data")
                page.locator("input[type=file]").set_input_files(
                    {"name": "a.csv", "mimeType": "text/csv", "buffer": content.encode()}
                )
                page.wait_for_url("**source=own**")
                page.get_by_role("button", name="Find the groups").click()
                settle(page)
            if visitor % 3 == 0:
                rows.append({"visitors": visitor, "MB": psutil.Process(process.pid).memory_info().rss / 1e6})
    return rows


if __name__ == "__main__":
    report(links, uploads)
