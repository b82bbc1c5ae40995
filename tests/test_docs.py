"""The manual's Python examples run, and its links lead somewhere."""

import re
import runpy
import shutil
from pathlib import Path

import matplotlib
import pytest

import validtree as vt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_resolve(page, tmp_path, monkeypatch):
    text = page.read_text("utf-8")
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target

    matplotlib.use("agg")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "manual"}
    for block in re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        exec(compile(block, page.name, "exec"), namespace)


def test_the_api_page_is_current_and_complete():
    maker = runpy.run_path(str(ROOT / "docs" / "make_api.py"))
    listed = {name for names in maker["SECTIONS"].values() for name in names}
    assert listed == {name for name in vt.__all__ if callable(getattr(vt, name))}
    assert (ROOT / "docs" / "api.md").read_text("utf-8") == maker["page"]()
