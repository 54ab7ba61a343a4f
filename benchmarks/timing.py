"""Timing that is fair to each of several libraries."""

import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd


def timed(work: Callable[[], Any], budget: float = 1.5) -> tuple[float, Any]:
    """The median time of as many runs as fit the budget, and the result. A slow call runs once."""
    time.sleep(0.2)  # Lets the previous library's idle threads stop spinning.
    times: list[float] = []
    while sum(times) < budget and len(times) < 15:
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return float(np.median(times[1:] or times)), result


def in_turns(*works: Callable[[], Any]) -> tuple[list[float], list[Any]]:
    """Each one's median over five rounds, so that a busy spell on the machine does not fall on one of them alone."""
    rounds = [[timed(work, 0.6) for work in works] for _ in range(5)]
    seconds = np.median([[took for took, _ in turns] for turns in rounds], axis=0)
    return seconds.tolist(), [result for _, result in rounds[-1]]


def report(*parts: Callable[[], list[dict[str, Any]]]) -> None:
    """Print each part's rows, or those of the parts named on the command line."""
    warnings.simplefilter("ignore")
    for part in parts:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            print(f"\n{part.__name__}: {part.__doc__}")
            print(pd.DataFrame(part()).to_string(index=False, float_format="{:,.2f}".format, na_rep=""), flush=True)
