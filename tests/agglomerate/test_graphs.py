import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import squareform

import validtree as vt
from validtree.agglomerate.lance_williams import CODES
from validtree.agglomerate.matrix.linkage import link_matrix
from validtree.agglomerate.sparse import link_graph

from linkage_oracles import PLAIN, assert_same


@pytest.mark.parametrize("method", PLAIN)
def test_separate_components_join_above_all_else(method):
    graph = sparse.coo_array(([1.0, 2, 3], ([0, 2, 4], [1, 3, 5])), shape=(6, 6))
    Z = vt.linkage(vt.Distances(graph + graph.T), method)
    assert Z.tolist() == [[0, 1, 1, 2], [2, 3, 2, 2], [4, 5, 3, 2], [6, 7, 6, 4], [8, 9, 6, 6]]


@pytest.mark.parametrize(
    ("kind", "method"),
    [(vt.Distances, method) for method in PLAIN[1:]]
    + [(vt.Similarities, method) for method in ("complete", "average")],
)
@pytest.mark.parametrize("tied", [False, True])
def test_a_sparse_matrix_merges_as_the_full_one(kind, method, tied):
    random = np.random.default_rng(11)
    for n in random.integers(2, 70, 40):
        y = random.integers(1, 4, n * (n - 1) // 2) if tied else random.random(n * (n - 1) // 2)
        y = y * (random.random(len(y)) < random.random() ** 2)
        Z = link_graph(kind(sparse.csr_array(squareform(y))).source, CODES[method])
        if tied and method == "average":  # which rounds in another way
            if kind is vt.Similarities:
                assert Z[:, :2].tolist() == exact_average_merges(squareform(y))
            continue
        full = kind(np.where(y, y, np.inf) if kind.sign > 0 else y)
        assert_same(Z, link_matrix(full.source, CODES[method]))


@pytest.mark.parametrize("method", PLAIN)
@pytest.mark.parametrize("kind", [vt.Distances, vt.Similarities])
def test_a_matrix_with_few_entries_gives_the_full_ones_heights(kind, method):
    random, n = np.random.default_rng(17), 400
    y = random.random(n * (n - 1) // 2) * (random.random(n * (n - 1) // 2) < 0.01)
    Z = vt.linkage(kind(sparse.csr_array(squareform(y))), method)
    assert_same(Z, vt.linkage(kind(np.where(y, y, np.inf) if kind.sign > 0 else y), method))


def exact_average_merges(S):
    """The most similar pair each time, and the first of equals, in whole numbers."""
    n = len(S)
    S, size, node, merges = S.copy(), np.ones(n), list(range(n)), []
    for row in range(n - 1):
        live = np.flatnonzero(size)
        a, b = live[np.array(np.triu_indices(len(live), 1))]
        best = (S[a, b] / (size[a] * size[b])).argmax()
        a, b = a[best], b[best]
        merges.append(sorted([node[a], node[b]]))
        S[a] = S[:, a] = S[a] + S[b]
        size[a], size[b], node[a] = size[a] + size[b], 0, n + row
    return merges


def test_a_huge_hub_takes_in_its_spokes_in_order():
    n = 100_000
    weights = 1 + np.random.default_rng(12).random(n - 1)
    spokes = sparse.coo_array((weights, (np.zeros(n - 1, int), np.arange(1, n))), (n, n))
    Z = vt.linkage(vt.Similarities(spokes + spokes.T), "average")
    np.testing.assert_array_equal(Z[1:, 0], 1 + np.argsort(-weights)[1:])
