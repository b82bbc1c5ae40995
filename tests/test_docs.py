"""The manual's examples run, print what it shows and write the pictures that it shows.

`UPDATE_PICTURES=1 pytest tests/test_docs.py` copies those pictures into the manual.
"""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import matplotlib
import pytest
from PIL import Image

import validtree as vt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```\n(?:\n?```text\n(.*?)^```)?", re.M | re.S)
COMMAND = re.compile(r"^\$ ((?:.*[\\|]\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
PICTURE = re.compile(r"!\[[^]]*\]\(([^)]+)\)")

by_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def check_shown(shown, printed, code):
    for line in shown.splitlines():
        assert line.strip() == "..." or line in printed, f"{line}\nis not from\n{code}\n{printed}"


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
        check_shown(shown, done.stdout, command)


@by_page
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    matplotlib.use("agg")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for script in (ROOT / "docs" / "examples").glob("*.py"):
        shutil.copy(script, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)

    text, namespace = page.read_text("utf-8"), {"__name__": "manual"}
    for language, block, shown in BLOCK.findall(text):
        if language == "console":
            run_console(block)
        else:
            exec(compile(block, page.name, "exec"), namespace)
            check_shown(shown, capsys.readouterr().out, block)

    for picture in PICTURE.findall(text):
        written = tmp_path / Path(picture).name
        assert written.exists(), f"No example on the page writes {picture}."
        if os.environ.get("UPDATE_PICTURES"):
            image = Image.open(written).convert("RGB")
            if written.stat().st_size > 200_000:  # 256 colours make a third of the bytes
                image = image.quantize(dither=Image.Dither.NONE)
            image.save(page.parent / picture, optimize=True)


@by_page
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_api_page_has_every_public_name():
    listed = re.findall(r"^\.\. (?:auto\w+|data):: (\w+)", (ROOT / "docs/api.md").read_text(), re.M)
    assert sorted(listed) == sorted(set(vt.__all__) - {"__version__"})
