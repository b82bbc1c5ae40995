"""The manual's Python and shell examples run, and its links lead somewhere."""

import os
import re
import runpy
import shutil
import subprocess
import sysconfig
from pathlib import Path

import matplotlib
import pytest

import validtree as vt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*[\\|]\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)

by_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run_console(block):
    """Each `$` command must succeed, and print the lines that are shown below it."""
    assert block.startswith("$ ")
    for command, shown in COMMAND.findall(block):
        done = subprocess.run(
            ["bash", "-c", command],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}"
        assert "Error: " not in done.stdout, command  # a pipe hides its first command's status
        for line in shown.splitlines():
            assert line.strip() == "..." or line in done.stdout, f"{command}\n{done.stdout}"


@by_page
def test_examples_run(page, tmp_path, monkeypatch):
    matplotlib.use("agg")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    namespace = {"__name__": "manual"}
    for language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(block, page.name, "exec"), namespace)
        else:
            run_console(block)


@by_page
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_api_page_is_current_and_complete():
    maker = runpy.run_path(str(ROOT / "docs" / "make_api.py"))
    listed = {name for names in maker["SECTIONS"].values() for name in names}
    assert listed == {name for name in vt.__all__ if callable(getattr(vt, name))}
    assert (ROOT / "docs" / "api.md").read_text("utf-8") == maker["page"]()
