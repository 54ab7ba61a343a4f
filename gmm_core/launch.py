"""Starting up: compiling the EM step, and the `gmm-dashboard` command of the installed package."""

import runpy
import sys
from pathlib import Path

from .data.observations import Observations
from .data.preparation import observe
from .engine.layout import hidden_in
from .engine.runner import compiled
from .fitting.run import run_em


def engine_is_ready(data: Observations | None = None) -> bool:
    """Whether this process has compiled the EM step, or loaded it from disk.

    Parameters
    ----------
    data : Observations, optional
        Truncated data and incomplete rows need a fuller step, which is compiled by itself.
    """
    is_plain = data is None or hidden_in(data) is None
    return any((str(hidden) == "none") == is_plain for _, hidden, *_ in compiled().repeat.signatures)


def warm_up(data: Observations | None = None) -> None:
    """Make the EM step ready now, and not at the first fit.

    That takes some seconds after an install, and half a second in each later process.

    Parameters
    ----------
    data : Observations, optional
        As for `engine_is_ready`.
    """
    is_plain = data is None or hidden_in(data) is None
    run_em(observe([0.0, 1.0], within=None if is_plain else (-1, 2)), 1, max_iter=0)


def main() -> None:
    """Serve the dashboard on this computer alone. Further arguments go to `streamlit run`."""
    package = Path(__file__).parent
    # The wheel carries the dashboard inside the package; in a clone it lies beside it.
    app = next(path for path in (package / "dashboard" / "app.py", package.parent / "app.py") if path.exists())
    sys.argv[1:1] = ["run", str(app), "--server.address", "127.0.0.1"]
    runpy.run_module("streamlit", run_name="__main__")
