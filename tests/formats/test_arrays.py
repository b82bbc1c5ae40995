"""NumPy's, SciPy's and Matrix Market's files."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite
from scipy.spatial.distance import pdist, squareform

import validtree as vt

NAMES = ["a", "b", "c", "d", "e"]
PAIRS = pdist(np.array([[0], [1.5], [4], [10.25], [23]]))
SQUARE = squareform(PAIRS)


def assert_sample(data, names):
    assert (list(data.labels) if data.has_labels else None) == names
    assert data.condensed().tolist() == PAIRS.tolist()


def binary(save, *arrays, **named):
    save(buffer := io.BytesIO(), *arrays, **named)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (binary(np.save, SQUARE), None),
        (binary(np.save, PAIRS), None),
        (binary(np.savez_compressed, D=SQUARE, labels=NAMES), NAMES),
        (binary(sparse.save_npz, sparse.csr_array(SQUARE)), None),
        (binary(mmwrite, SQUARE), None),
        (binary(mmwrite, sparse.coo_array(SQUARE)), None),
        (pd.DataFrame(SQUARE, NAMES, NAMES).to_parquet(), NAMES),
    ],
    ids=["npy", "condensed", "npz", "sparse npz", "mtx array", "mtx coordinate", "parquet"],
)
def test_arrays(read, content, names):
    assert_sample(read(content, "distances"), names)
    with pytest.raises(vt.InputError, match="kind='distances'"):
        read(content)
    with pytest.raises(vt.InputError):
        read(content[: len(content) * 4 // 5], "distances")


def test_matrix_market_counts_a_stored_zero_and_sums_no_repeats(read):
    banner = "%%MatrixMarket matrix coordinate real symmetric\n"
    data = read(banner + "3 3 2\n2 1 0\n3 2 5\n", "distances")
    assert data.condensed().tolist() == [0, np.inf, 5]
    with pytest.raises(vt.InputError, match="listed twice"):
        read(banner + "3 3 2\n2 1 1\n2 1 1\n", "distances")
    with pytest.raises(vt.TooLargeError):
        read(banner + f"{10**13} {10**13} 1\n2 1 1\n", "distances")


def test_one_of_several_arrays_must_be_chosen(read):
    content = binary(np.savez, first=SQUARE * 2, second=SQUARE)
    with pytest.raises(vt.InputError, match="sheet=: it has 'first', 'second'"):
        read(content, "distances")
    assert_sample(read(content, "distances", sheet="second"), None)


@pytest.mark.parametrize("save", [np.save, np.savez])
def test_nothing_is_unpickled(read, save):
    with pytest.raises(vt.InputError, match=r"(?i)object"):
        read(binary(save, np.array([[0, 1], [1, 0]], dtype=object)), "distances")


MARKET = "%%MatrixMarket matrix coordinate {} symmetric\n% note\n2 2 1\n2 1 {}\n"


@pytest.mark.parametrize(
    ("field", "text", "value"),
    [
        ("real", "1.0D-02", 0.01),
        ("real", "+1.0E+00", 1),
        ("real", ".5", 0.5),
        ("integer", "2.5", 2.5),
    ],
)
def test_matrix_market_spellings(read, field, text, value):
    assert read(MARKET.format(field, text), "distances").condensed().tolist() == [value]


@pytest.mark.parametrize("text", ["0,5", "1.2.3", "1-2", "1e", "3 4", "7x"])
def test_a_bad_matrix_market_entry_is_reported(read, text):
    with pytest.raises(vt.InputError, match=f"Line 4: '2 1 {text}'"):
        read(MARKET.format("real", text), "distances")


@pytest.mark.parametrize("others", [{}, {"y": [1, 0, 1], "config": np.array({})}])
def test_an_archives_texts_are_labels_and_annotations(read, others):
    X = [[1.5, 2], [3, 5], [9, 4]]
    texts = {"topic": ["u", "v", "u"], "sentence": ["a", "b", "c"], "columns": ["x", "y"]}
    data = read(binary(np.savez, X=X, **texts, **others), sheet="X" if others else None)
    annotations = {"topic": ("u", "v", "u")} | ({"y": ("1", "0", "1")} if others else {})
    assert (data.labels, data.annotations) == (("a", "b", "c"), annotations)
    assert data.values.tolist() == X


def test_a_skew_symmetric_array_stores_no_diagonal(read):
    data = read("%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n2\n3\n", "points")
    assert data.values.tolist() == [[0, -1, -2], [1, 0, -3], [2, 3, 0]]


def test_numbered_classes_beside_a_table_in_an_npz_are_annotations(read):
    table = np.arange(6.0).reshape(3, 2)
    points = read(binary(np.savez, X=table, y=np.array([1, 0, 1])))
    assert points.values.tolist() == table.tolist()
    assert list(points.annotations["y"]) == ["1", "0", "1"]


@pytest.mark.parametrize("entry", ["2 1 ", "2  1", " 2 1", "2 1"])
def test_a_count_that_is_missing_is_reported(read, entry):
    with pytest.raises(vt.InputError, match="Line 3"):
        read(f"%%MatrixMarket matrix coordinate integer general\n2 3 2\n{entry}\n1 1 4\n")


def test_an_archives_single_values_are_no_tables(read):
    assert read(binary(np.savez, X=SQUARE[:, :2], seed=0, model="small")).n_items == 5


def test_an_array_of_objects_is_named(read):
    with pytest.raises(vt.InputError, match=r"'names' holds Python objects.*dtype=str"):
        read(binary(np.savez, X=SQUARE[:, :2], names=np.array(NAMES, dtype=object)))


def test_sparse_points_have_no_gaps_to_fill(read):
    content = binary(sparse.save_npz, sparse.csr_array(SQUARE[:, :3]))
    assert read(content, missing="pairwise").n_items == 5
    with pytest.raises(vt.InputError, match="missing= does not apply to sparse points"):
        read(content, missing="mean")
