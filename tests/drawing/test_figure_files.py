"""Figures as files."""

import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib as mpl
import pytest

import validtree as vt
from validtree.drawing.pictures import picture_bytes

from figure_probes import labels, new_figure

LINE = vt.Points([[0], [1], [4], [10], [20], [20.5]], labels=list("abcdef"))


@pytest.mark.parametrize(
    ("suffix", "start"),
    [(".png", b"\x89PNG"), (".svg", b"<?xml"), (".pdf", b"%PDF"), (".html", b"<!doctype")],
)
def test_files_are_reproducible_and_small_for_deep_and_large_trees(suffix, start, chain, tmp_path):
    path = tmp_path / f"tree{suffix}"
    vt.write(vt.finest(LINE), path, data=LINE)
    assert path.read_bytes().startswith(start)
    assert path.read_bytes() == picture_bytes(vt.finest(LINE), suffix[1:], LINE)
    vt.write(chain(100_000), path)
    assert path.stat().st_size < 5e6


def test_threads_that_draw_at_once_get_the_same_files_and_change_nothing_global():
    tree = vt.finest(LINE)

    def draw(format):
        if format == "axes":
            return labels(vt.plot(tree, ax=new_figure()))
        return picture_bytes(tree, format)

    formats = ["svg", "axes", "pdf", "axes", "png", "svg"]
    alone = list(map(draw, formats))
    settings, filters, interval = mpl.rcParams.copy(), warnings.filters[:], sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(draw, 2 * formats)) == 2 * alone
    finally:
        sys.setswitchinterval(interval)
    assert dict.__eq__(mpl.rcParams, settings)  # a plain comparison would choose a back end
    assert warnings.filters == filters


def test_writing_a_file_undoes_no_setting_that_is_made_meanwhile():
    class Title:
        def __str__(self):
            mpl.rcParams["lines.linewidth"] = 7
            return "A title"

    with mpl.rc_context():
        picture_bytes(vt.finest(LINE), "svg", title=Title())
        assert (mpl.rcParams["lines.linewidth"], mpl.rcParams["svg.fonttype"]) == (7, "path")
