import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import gmm_core as gmm
from pages.ui.store import Store


def test_a_result_is_computed_once_and_whoever_waits_takes_over_from_one_who_gives_up():
    store, calls = Store(10**6), []

    def compute():
        calls.append(1)
        time.sleep(0.05)
        if len(calls) == 1:
            raise InterruptedError
        return object()

    with ThreadPoolExecutor(8) as pool:
        asked = [pool.submit(store.get, "data", "fit", compute, lambda: None) for _ in range(8)]
    assert len({one.result() for one in asked if not one.exception()}) == 1
    assert len(calls) == 2


def test_the_oldest_data_leave_when_the_bytes_run_out():
    store = Store(2_000_000)

    def fetch(seed):
        return store.get(
            seed, "data", lambda: gmm.observe(np.random.default_rng(seed).normal(size=100_000)), lambda: None
        )

    first, second = fetch(1), fetch(2)
    assert fetch(1) is first
    fetch(3)
    assert 1_600_000 < store.size < 2_000_000
    assert fetch(1) is first
    assert fetch(2) is not second


def test_a_result_that_grew_after_it_was_kept_counts_in_full():
    store = Store(5_000_000)
    store.get("first", "result", list, waiting=tuple).append(np.zeros(1_000_000))
    store.get("second", "result", list, waiting=tuple)
    assert store.get("first", "result", list, waiting=tuple) == []
