"""The public names: what the pages may call, what `help` says of them, and how they show in a notebook."""

import importlib
import inspect
import re

import pytest
from cases import WAITING
from dashboard import ROOT

import gmm_core as gmm

PUBLIC = {name: getattr(gmm, name) for name in gmm.__all__}


def test_pages_reach_the_library_by_public_names_only():
    source = "\n".join(path.read_text("utf-8") for path in (ROOT / "pages").rglob("*.py"))
    used = set(re.findall(r"\bgmm\.(\w+)", source))
    assert len(used) > 10
    assert used <= PUBLIC.keys()


def test_the_manual_names_everything_public():
    manual = (ROOT / "docs" / "library.md").read_text("utf-8")
    assert [name for name in PUBLIC if not re.search(rf"[`.]{name}\b", manual)] == []


@pytest.mark.parametrize("name", [name for name, value in PUBLIC.items() if inspect.isfunction(value)])
def test_help_describes_every_parameter(name):
    described = inspect.getdoc(PUBLIC[name]).partition("Parameters\n----------\n")[2]
    headings = re.findall(r"(?m)^(\w[\w, ]*?)(?: :.*)?$", described)
    assert set(inspect.signature(PUBLIC[name]).parameters) <= set(", ".join(headings).split(", "))


@pytest.mark.parametrize("module_name", ["", ".charts", ".files", ".learning", ".words", ".sklearn"])
def test_every_public_callable_has_a_signature(module_name):
    """An annotation that names a lazily imported module raises NameError here, unless its file postpones it."""
    module = importlib.import_module(f"gmm_core{module_name}")
    values = [value for name, value in vars(module).items() if not name.startswith("_")]
    classes = [value for value in values if inspect.isclass(value) and not issubclass(value, Exception)]
    methods = [method for one_class in classes for _, method in inspect.getmembers(one_class, inspect.isroutine)]
    callables = [*filter(inspect.isfunction, values), *classes, *methods]
    own = [value for value in callables if (getattr(value, "__module__", "") or "").startswith("gmm_core")]
    assert own
    for value in filter(callable, own):
        assert isinstance(inspect.signature(value), inspect.Signature)


def test_results_show_as_tables_in_a_notebook_and_users_text_stays_text():
    both = gmm.load_sample("faithful").rename(columns={"waiting": "<b>wait</b>"})
    found, study = gmm.fit(WAITING, 2), gmm.study_starts(WAITING, 2, 2)
    results = [
        found, found.mixture, found.bootstrap(20), found.goodness_of_fit(), found.agreement(WAITING, ["<b>"] * 272),
        gmm.fit(both, 2), gmm.run_em(both, 2), gmm.choose_k(WAITING, 2), study, study.basin_map(),
    ]  # fmt: skip
    for result in results:
        assert "<table" in result._repr_html_()
        assert "<b>" not in result._repr_html_()
    assert found.sentence in found._repr_html_()
