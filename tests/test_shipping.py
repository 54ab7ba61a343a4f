"""What a user gets: the wheel, and the examples in the docs."""

import os
import re
import subprocess
import sys
import zipfile

import pytest
from dashboard import ROOT, chromium, serving, settle
from playwright.sync_api import expect

from pages.experiment.experiment import KINDS

DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_wheel_gives_the_library_and_a_command_that_works_from_any_folder(tmp_path, monkeypatch):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT], check=True, capture_output=True
    )
    wheel, site = next(tmp_path.glob("*.whl")), tmp_path / "site"
    assert {name.split("/")[0].split("-")[0] for name in zipfile.ZipFile(wheel).namelist()} == {
        "gmm_core",
        "gmm_dashboard",
    }
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, wheel], check=True)
    monkeypatch.setenv("PYTHONPATH", os.fspath(site))
    probe = (
        "import sys, gmm_core; print(gmm_core.__file__, len(gmm_core.load_sample('iris')), 'streamlit' in sys.modules)"
    )
    printed = subprocess.run(
        [sys.executable, "-c", probe], cwd=tmp_path, check=True, capture_output=True, text=True
    ).stdout
    assert printed.strip() == f"{site / 'gmm_core' / '__init__.py'} 150 False"
    with serving(command=[site / "bin" / "gmm-dashboard"], cwd=tmp_path) as (address, _), chromium() as browser:
        page = browser.new_page()
        page.goto(f"{address}/data")
        settle(page)
        page.wait_for_selector(".stVegaLiteChart svg")
        expect(page.get_by_text("50MB per file")).to_be_visible()  # The packaged settings are in force.


@pytest.mark.parametrize(
    "path", [path for path in DOCS if "```python" in path.read_text("utf-8")], ids=lambda path: path.name
)
def test_the_examples_run_and_print_what_they_say(path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(re.findall(r"```python\n(.*?)```", path.read_text("utf-8"), re.DOTALL))
    exec(code, {})
    printed, promised = capsys.readouterr().out, re.findall(r"print\(.*# (.+)", code)
    assert promised
    assert [line for line in promised if line not in printed] == []


def test_the_docs_link_to_files_that_exist_and_name_every_field():
    for path in DOCS:
        for target in re.findall(r"\]\((?!http)([^)#]+)", path.read_text("utf-8")):
            assert (path.parent / target).exists(), (path.name, target)
    links = (ROOT / "docs" / "links.md").read_text("utf-8")
    assert [name for name in KINDS if f"`{name}`" not in links] == []
