"""The kinds of input that break clustering code. L is the points 0, 1, 4, 10 on a line."""

import importlib
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import validtree as vt
from validtree.data.matrix.dense import condensed_offsets

L = np.array([[0.0], [1], [4], [10]])
D = squareform(pdist(L))
L_TREE = [[0, 1], [0, 1, 2]]


def clusters(data, **settings):
    return [members.tolist() for members in vt.finest(data, **settings).clusters()]


def changed(matrix, place, value):
    matrix = matrix.copy()
    matrix[place] = value
    return matrix


@pytest.mark.parametrize(
    "bare", [D, D + 1e-15 * np.tri(4), pdist(L), pd.DataFrame(D), sparse.csr_array(D)]
)
def test_a_bare_matrix_is_never_points(bare):
    with pytest.raises(vt.InputError, match="Distances"):
        vt.finest(bare)


@pytest.mark.parametrize(
    "matrix", [changed(D, (0, 1), 1 + 1e-15), D + 1e-15 * np.eye(4), changed(D, (2, 2), np.nan)]
)
def test_rounding_and_the_diagonal_are_ignored(matrix):
    assert clusters(vt.Distances(matrix)) == L_TREE


@pytest.mark.parametrize("form", [np.array, np.asfortranarray, sparse.csr_array])
def test_asymmetry_is_named_or_settled(form):
    matrix = form([[0, 1, 5], [9, 0, 4], [5, 4, 0]])
    with pytest.raises(vt.InputError, match=r"'a' and 'b' is 1 one way and 9 .*symmetrize"):
        vt.Distances(matrix, list("abc"))
    for how, value in {"mean": 5, "min": 1, "max": 9}.items():
        assert vt.Distances(matrix, symmetrize=how).condensed().tolist() == [value, 5, 4]


def test_a_sparse_pair_stored_one_way_keeps_its_value():
    upper = sparse.csr_array(np.triu(D))
    with pytest.raises(vt.InputError, match="symmetrize"):
        vt.Distances(upper)
    for kind in vt.Distances, vt.Similarities:
        np.testing.assert_array_equal(kind(upper, symmetrize="mean").condensed(), pdist(L))


def test_negative_distances():
    assert vt.Distances([-2e-16, 1, 1]).condensed().tolist() == [0, 1, 1]
    with pytest.raises(vt.InputError, match="item 0 and item 1 is negative: -1"):
        vt.Distances([-1, 1, 1])
    with pytest.raises(vt.InputError, match="negative"):
        vt.Similarities(sparse.csr_array(-D))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: vt.Points(changed(L, 2, np.nan)), "item 2 in column 0 is missing"),
        (lambda: vt.Points(changed(L, 3, np.inf), labels=list("abcd")), "'d'.*infinite"),
        (lambda: vt.Points(sparse.csr_array(changed(L, 2, np.nan))), "item 2 in column 0"),
        (lambda: vt.Points(np.ma.masked_equal(L, 4)), "item 2 in column 0 is missing"),
        (lambda: vt.Distances(changed(D, (3, 1), np.nan)), "item 3 and item 1 is missing"),
        (lambda: vt.Similarities([1, 2, np.nan]), "item 1 and item 2 is missing"),
        (lambda: vt.Points([[1, 2, 4], [0.7] * 3], "correlation"), "item 1 is constant"),
        (lambda: vt.Points([[1, 2], [0, 0]], "cosine"), "item 1 is all zeros"),
        (lambda: vt.Points(L * 1e200), "range"),
        (lambda: vt.Points(L * 1e-200), "range"),
        (lambda: vt.Distances([2**60, 2**60 + 1, 5]), "range"),
        (lambda: vt.Points([[48.8, 2.3], [51.5, 0]], "haversine"), "radians"),
        (lambda: vt.Points(L, "euclidian"), "Did you mean 'euclidean'"),
        (lambda: vt.Points(pd.DataFrame({"x": [1], "kind": ["a"]})), "'kind' is not numeric"),
        (lambda: vt.Points(pd.DataFrame({"x": [1], "id": ["001"]})), "'id'.*text, such as '001'"),
        (lambda: vt.Points(pd.DataFrame({"id": [2.5, "001"]})), "'id'.*text"),
        (lambda: vt.Points(pd.DataFrame({"x": [1.5], "g": pd.Categorical([3])})), "'g'.*categ"),
        (lambda: vt.Points(pd.DataFrame({"g": pd.Categorical([3])})), "'g'.*categorical"),
        (lambda: vt.Points(pd.DataFrame({"t": pd.to_datetime(["2020-01-01"])})), "'t' is not"),
        (lambda: vt.Points(pd.DataFrame({"x": [1], "id": ["001"]}).to_numpy()), "text"),
        (lambda: vt.Points([["001", "2"]]), "text"),
        (lambda: vt.Distances(pd.DataFrame(D.astype(str))), "text"),
        (lambda: vt.Points([[1, 2], [3]]), "rectangular"),
        (lambda: vt.Points([[1j]]), "real"),
        (lambda: vt.Points(L * [1, np.nan], "seuclidean", missing="pairwise"), "column 1"),
        (lambda: vt.Points([[1, 2], [2, 4], [3, 6]], "mahalanobis"), "singular"),
        (lambda: vt.Similarities(nx.Graph([("a", "b", {"weight": "x"})])), "must be numbers"),
        (lambda: vt.is_valid([[0, 1], [0, 1, 2]], L), "from_clusters"),
        (lambda: vt.Points(np.empty((0, 2))), "no items"),
        (lambda: vt.Points(L, labels=["a"]), "1 labels for 4 items"),
        (lambda: vt.Distances([1, 2]), "not a condensed matrix"),
        (lambda: vt.Distances(L), "square"),
        (lambda: vt.Distances(D, list("abca")), "'a' names two items"),
        (lambda: vt.Distances(pd.DataFrame(D, list("abcd"), list("abce"))), "'d' is in"),
        (lambda: vt.finest(vt.Points(L, lambda a, b: np.nan)), "item 0 and item 1.*nan"),
        (
            lambda: vt.finest(vt.Points([[1, np.nan], [np.nan, 1]], missing="pairwise")),
            "no feature",
        ),
    ],
)
def test_bad_input_names_the_cause(make, cause):
    with pytest.raises(vt.InputError, match=cause):
        make()


@pytest.mark.parametrize(
    "data",
    [
        vt.Points([[0.1], [0.2], [0.3]]),
        vt.Points(np.float32([[0.1], [0.2], [0.3]])),
        vt.Points(pd.DataFrame({"x": [0.1, 0.2, 0.3], "y": 0}, dtype="Float32")),
        vt.Points(pd.DataFrame({"x": np.float32([0.1, 0.2, 0.3]), "y": True})),
        vt.Points(np.array([[0.1], [0.2], [0.3]]) + 1e6),
        vt.Points(np.array([[0.1], [0.2], [0.3]]) + 1e6, "sqeuclidean"),
        vt.Points(np.arange(1000)[:, None] / 10 + 1e6),
        vt.Points(np.ones((500, 3))),
        vt.Distances(np.full(30 * 29 // 2, 0.1)),
        vt.Distances([0, 0, 4]),
    ],
)
def test_ties_give_a_star(data):
    assert clusters(data) == []


def test_real_differences_survive():
    assert clusters([[0], [1], [2 + 1e-8]]) == [[0, 1]]
    assert clusters(L + 1e9) == clusters(L * 1e-100) == clusters(vt.Distances(D * 1e200)) == L_TREE
    assert clusters(np.tile(L, 400) + 1e9) == L_TREE


def test_parallel_rows_are_one_flat_cluster_under_cosine():
    assert clusters(vt.Points([[1, 1, 1], [2, 2, 2], [3, 3, 3], [1, 0, 0]], "cosine")) == [
        [0, 1, 2]
    ]


def test_one_item_and_two():
    assert vt.finest([[5.0]]).parent.tolist() == vt.finest(vt.Distances([])).parent.tolist() == [0]
    assert vt.finest(vt.Distances([3])).parent.tolist() == [2, 2, 2]


@pytest.mark.parametrize("dtype", ["uint8", "uint64", "float16", "float32", ">f8"])
@pytest.mark.parametrize("order", "CF")
def test_any_number_type_and_layout(dtype, order):
    for kind, values in (vt.Distances, D), (vt.Points, np.tile(L, 2)):
        given = values.astype(dtype, order=order)
        given.flags.writeable = False
        assert clusters(kind(given)) == L_TREE
        np.testing.assert_array_equal(given, values)


def test_numbers_of_any_kind_in_a_frame():
    columns = {"a": [Decimal(0), 1, 4.0, 10], "b": pd.array([0] * 4, "Int8"), "c": True}
    assert clusters(pd.DataFrame(columns)) == L_TREE


def test_booleans():
    assert clusters(vt.Distances(D > 4)) == clusters(vt.Points(L > 4)) == [[0, 1, 2]]


def test_a_memory_map_is_read_in_place(tmp_path):
    np.save(tmp_path / "D.npy", pdist(np.random.default_rng(0).random((3000, 2))))
    mapped = np.load(tmp_path / "D.npy", mmap_mode="r")
    expected = vt.finest(vt.Distances(np.array(mapped)))
    tracemalloc.start()
    tree = vt.finest(vt.Distances(mapped), n_jobs=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert tree == expected
    assert peak < mapped.nbytes / 3


@pytest.mark.parametrize("n", [46_342, 65_537])
def test_pair_indices_do_not_overflow(n):
    assert condensed_offsets(n)[n - 2] + n - 1 == n * (n - 1) // 2 - 1
    ends = np.int32([n - 2, n - 1]), np.int32([n - 1, n - 2])
    assert clusters(vt.Distances(sparse.csr_array(([1.0, 1.0], ends)))) == [[n - 2, n - 1]]
    assert clusters(np.r_[0 : n - 2, 2 * n, 2 * n + 1][:, None])[0] == [n - 2, n - 1]


def test_a_stored_zero_is_a_distance():
    matrix = sparse.coo_array(([0.0, 0, 2, 2], ([0, 1, 1, 2], [1, 0, 2, 1])))
    assert clusters(vt.Distances(matrix)) == [[0, 1]]


def test_the_zeros_that_pad_a_block_are_no_distances():
    path = sparse.diags_array([[1.0, 5, 1]] * 2, offsets=[1, -1])
    assert clusters(vt.Distances(path.tobsr((2, 2)))) == [[0, 1], [2, 3]]


@pytest.mark.parametrize("seed", range(30))
def test_a_sparse_matrix_is_read_in_place_only_if_it_is_clean(seed):
    rng = np.random.default_rng(seed)
    dense = squareform(rng.integers(0, 3, 21) * rng.integers(0, 2, 21)).astype(float)
    dense[tuple(rng.integers(7, size=2))] += seed % 2
    given = sparse.csr_array(dense)
    data = vt.Similarities(given, symmetrize="max")
    assert np.shares_memory(data.source.matrix.data, given.data) == (seed % 2 == 0)
    expected = squareform(np.maximum(dense, dense.T), checks=False)
    np.testing.assert_array_equal(data.condensed(), expected)
    np.testing.assert_array_equal(data.source.pairs(*np.triu_indices(7, 1)), -expected)


def test_a_graph_of_three_pairs():
    tree = vt.finest(vt.Similarities(nx.Graph(["ab", "cd", "ef"])))
    assert tree.labels == tuple("abcdef")
    assert tree.size[tree.children(tree.root)].tolist() == [2, 2, 2]


def test_labels_are_text_by_position():
    names = pd.Series(["001", "NA", "a b", "e'f"], index=[3, 2, 1, 0])
    assert vt.finest(vt.Points(L, labels=names)).labels == tuple(names)
    frame = pd.DataFrame(D, names, names).iloc[:, ::-1]
    assert clusters(vt.Distances(frame)) == L_TREE
    assert vt.Distances(frame).labels == tuple(names)


@pytest.mark.parametrize(
    ("library", "name", "make"),
    [("anndata", "AnnData", vt.Points), ("networkx", "Graph", vt.Similarities)],
)
def test_a_library_that_another_thread_is_importing(tmp_path, monkeypatch, library, name, make):
    make(np.eye(4))  # loads our own modules, which would outlast the import below
    (tmp_path / f"{library}.py").write_text(f"import time\ntime.sleep(0.2)\nclass {name}: ...\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, library, None)  # so that the stand-in is removed afterwards
    del sys.modules[library]
    with ThreadPoolExecutor(1) as pool:
        importing = pool.submit(importlib.import_module, library)
        while library not in sys.modules and not importing.done():
            time.sleep(0.001)
        assert make(np.eye(4)).n_items == 4
        assert importing.result().__file__.startswith(str(tmp_path))


def test_an_arrow_table_keeps_its_names_and_its_annotations_go_by_position():
    import pyarrow

    table = pyarrow.table({"x": [0, 1, 5], "y": [0.0, 2.0, 9.0]})
    notes = pyarrow.table({"dose": [1, None, 3]})
    points = vt.Points(table, labels=[2, 1, 0], annotations=notes)
    assert (points.features, points.annotations["dose"]) == (["x", "y"], ("1", "", "3"))
    assert points.with_new(table.select(["y", "x"])).values[3:].tolist() == points.values.tolist()
    assert list(vt.describe(vt.finest(table), table, "profile").index) == ["size", "x", "y"]
    assert vt.Distances(pyarrow.table({"a": [0, 1], "b": [1, 0]})).labels == ("a", "b")


def test_arrow_tables_serve_as_distances_to_new_items_as_classes_and_as_earlier_groups():
    import pyarrow

    data = vt.Distances([1, 9, 9, 9, 9, 1], labels=list("abcd"))
    tree = vt.finest(data)
    new = pyarrow.table({"d": [9], "c": [9], "b": [1], "a": [0]})
    assert vt.assign(tree, data, new)["nearest"].tolist() == ["a"]
    earlier = pyarrow.table({"item": list("dcba"), "group": list("QQPP")})
    assert vt.keep_names(tree, earlier).named_groups().tolist() == list("PPQQ")
    assert vt.compare(tree, earlier["group"]).ari == 1
