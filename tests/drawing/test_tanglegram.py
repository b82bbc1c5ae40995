"""`plot(a, against=b)`, against crossings that are counted from the drawn lines."""

from itertools import combinations

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

import validtree as vt

from figure_probes import assert_apart, labels, legend_texts, lines, new_figure, plotted, texts


def crossings(ax):
    ends = [line[[0, -1], 1] for line, _ in lines(ax, "links")]
    return sum(np.prod(one - other) < 0 for one, other in combinations(ends, 2))


@pytest.mark.parametrize("seed", range(6))
def test_lines_join_equal_labels_and_every_cluster_stays_together(seed, random_tree):
    rng = np.random.default_rng(seed)
    names = [f"item {item}" for item in range(rng.integers(3, 25))]
    a = random_tree(rng, len(names)).replace(labels=names)
    b = random_tree(rng, len(names)).replace(labels=rng.permutation(names))
    ax = plotted(a, against=b)
    left, right = map(labels, ax.child_axes)
    links = [line[[0, -1], 1].astype(int) for line, _ in lines(ax, "links")]
    assert sorted(left[i] for i, j in links if left[i] == right[j]) == sorted(names)
    for tree, shown in (a, left), (b, right):
        for members in tree.clusters():
            assert np.ptp([shown.index(tree.labels[item]) for item in members]) == len(members) - 1
    assert legend_texts(ax)[2].split()[0] == str(crossings(ax))
    assert_apart([text for side in ax.child_axes for text in texts(side, "label")])


@pytest.mark.parametrize("seed", range(4))
def test_trees_that_one_order_suits_get_no_crossing(seed):
    X = np.random.default_rng(seed).random((30, 1))  # on a line, all clusters are runs
    assert crossings(plotted(linkage(X, "single"), against=linkage(X, "complete"))) == 0


def test_shared_clusters_are_solid_in_both_trees():
    a = vt.Tree.from_clusters([[0, 1, 2], [0, 1], [3, 4]], 6)
    b = vt.Tree.from_clusters([[0, 1, 2], [1, 2], [4, 5]], 6)
    ax = plotted(a, against=b)
    assert legend_texts(ax)[0] == "In both trees: 1 cluster"
    for side in ax.child_axes:
        drawn = lines(side, "branches")
        solid = [line[1, 0] for line, patch in drawn if patch.get_edgecolor()[3] == 1]
        assert solid == pytest.approx([2, 2])  # its height, at the end of each child's branch


def test_large_trees_draw_some_of_their_lines(chain):
    ax = plotted(chain(20_000), against=chain(20_000))
    assert len(lines(ax, "links")) == 400
    assert legend_texts(ax)[2:] == ["0 crossings", "One line in 50 is drawn"]


@pytest.mark.parametrize("parent", [[0], [2, 2, 2]])
def test_tiny_trees_in_a_given_axes(parent):
    ax = new_figure().add_subplot()
    assert vt.plot(vt.Tree(parent), ax=ax, against=vt.Tree(parent)) is ax
    assert len(lines(ax, "links")) == vt.Tree(parent).n_items


@pytest.mark.parametrize(
    ("other", "options", "message"),
    [
        (vt.Tree([3, 3, 3, 3]), {}, "have 2 and 3 items"),
        (vt.Tree([2, 2, 2], labels=["a", "c"]), {}, "'b' is in the first tree"),
        (vt.Tree([2, 2, 2]), {"color": 2, "flip": True}, "no use for color or flip"),
    ],
)
def test_mistakes_are_named(other, options, message):
    with pytest.raises(vt.InputError, match=message):
        plotted(vt.Tree([2, 2, 2], labels=["a", "b"]), against=other, **options)
