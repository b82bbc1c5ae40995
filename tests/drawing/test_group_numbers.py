"""A group has one number in tables and pictures, whatever the order of the data's rows."""

import base64
import gzip
import json
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import validtree as vt
from validtree.cli.main import main
from validtree.drawing.page import page_html

from figure_probes import lines, plotted, texts

SIZES = [3, 4, 5]
"""Those of groups 0, 1 and 2, as the tree lists them. The data lists them backwards."""


@pytest.fixture
def star():
    items = np.split(np.arange(12), np.cumsum(SIZES)[:-1])
    return vt.Tree.from_clusters(items, labels=list("abcdefghijkl"))


@pytest.fixture
def backwards(star):
    return pd.DataFrame({"x": 100.0 * star.groups() + np.arange(12)}, star.labels)[::-1]


def sizes_in_figure(ax):
    rows = np.array([text.get_position()[1] for text in texts(ax, "label")])
    by_color = {
        to_hex(box.get_edgecolor()).upper(): int(((rows > y.min()) & (rows < y.max())).sum())
        for line, box in lines(ax, "groups")
        for y in [line[:, 1]]
    }
    return [by_color[color] for color in vt.PALETTE[:3]]


def sizes_on_page(html, tree):
    packed = max(re.findall(r"H4sI[\w+/=]+", html), key=len)
    (level,) = json.loads(gzip.decompress(base64.b64decode(packed)))["levels"]
    return tree.size[np.frombuffer(base64.b64decode(level["nodes"]["base64"]), "<i4")].tolist()


@pytest.mark.parametrize("verb", ["bootstrap", "robust", "finest"])
def test_the_default_groups(star, backwards, verb, tmp_path):
    values = {"bp": np.ones(star.n_nodes)} if verb == "bootstrap" else {}
    tree = star.replace(values=values, info={"verb": verb})
    vt.write(tree, tmp_path / "items.csv", data=backwards)
    assert np.bincount(pd.read_csv(tmp_path / "items.csv")["group"]).tolist() == SIZES
    assert vt.describe(tree, backwards)["size"].tolist() == SIZES
    assert sizes_on_page(page_html(tree, backwards), tree) == SIZES
    if verb != "finest":  # whose figure numbers no groups
        assert sizes_in_figure(plotted(tree, backwards)) == SIZES


def test_a_cut_by_count(star, backwards, tmp_path):
    tree = star.replace(height=1.0 + (star.size == 12))
    assert np.bincount(tree.cut(3)).tolist() == SIZES
    assert sizes_in_figure(plotted(tree, backwards, color=3)) == SIZES
    saved, data, page = (str(tmp_path / name) for name in ("tree.json", "data.csv", "tree.html"))
    vt.write(tree, saved)
    backwards.to_csv(data)
    CliRunner().invoke(main, ["plot", saved, "--data", data, "--color", "3", "-o", page])
    assert sizes_on_page((tmp_path / "tree.html").read_text("utf-8"), tree) == SIZES


def test_a_count_that_gives_marked_groups_keeps_their_names():
    X = np.array([[0, 0], [1, 0], [10, 9], [11, 9.0]])
    tree = vt.choose(vt.linkage(X), X, n_clusters=2).rename_groups({0: "low", 1: "high"})
    drawn = vt.heatmap(X, tree, row_groups=2, figure=Figure()).row_tree
    assert drawn.named_groups().tolist() == ["low", "low", "high", "high"]
