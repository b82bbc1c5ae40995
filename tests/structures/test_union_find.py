import numpy as np

from validtree.structures.union_find import find, forest_edges, union


def test_sets_merge_under_their_lowest_node():
    first, second = np.random.default_rng(0).integers(40, size=(2, 60))
    parent, label, joined = np.arange(40), np.arange(40), []
    for a, b in zip(first, second, strict=True):
        joined.append(label[a] != label[b])
        label[np.isin(label, label[[a, b]])] = label[[a, b]].min()
        assert union(parent, a, b) == joined[-1]
        assert [find(parent, node) for node in range(40)] == label.tolist()
    assert forest_edges(first, second, 40).tolist() == joined
