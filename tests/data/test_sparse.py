"""Sparse matrices that SciPy builds without complaint, and would read out of bounds."""

from functools import partial

import numpy as np
import pytest
from scipy import sparse

import validtree as vt

KINDS = [
    vt.Points,
    partial(vt.Distances, symmetrize="min"),
    partial(vt.Similarities, symmetrize="max"),
    vt.finest,
]


def ring(form):
    matrix = sparse.csr_array(np.roll(np.eye(6), 1, axis=1) + np.roll(np.eye(6), 2, axis=1))
    return matrix.tobsr((2, 2)) if form == "bsr" else matrix.asformat(form)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", ["csr", "csc", "bsr", "coo", "lil"])
@pytest.mark.parametrize("padding", [6, -1, 10**9])
def test_an_index_out_of_range(kind, form, padding):
    matrix = ring(form)
    if form == "lil":
        matrix.rows[2][-1] = padding
    else:
        (matrix.col if form == "coo" else matrix.indices)[3] = padding
    with pytest.raises(vt.InputError, match=f"malformed.*index {padding},"):
        kind(matrix)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", ["csr", "csc", "bsr"])
@pytest.mark.parametrize(("at", "value"), [(2, 0), (1, 10**9), (0, 1), (-1, 10**9)])
def test_a_wrong_indptr(kind, form, at, value):
    matrix = ring(form)
    matrix.indptr[at] = value
    with pytest.raises(vt.InputError, match=r"malformed.*indptr"):
        kind(matrix)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", ["csr", "csc", "bsr", "coo"])
def test_too_few_values(kind, form):
    matrix = ring(form)
    matrix.data = matrix.data[:-1]
    with pytest.raises(vt.InputError, match="malformed"):
        kind(matrix)


def test_indices_that_were_shuffled_after_scipy_found_them_sorted():
    matrix = ring("csr") * np.arange(1.0, 7)
    expected, matrix = vt.Points(matrix.toarray()).condensed(), matrix.tocsr()
    assert matrix.has_canonical_format
    matrix.indices[:2], matrix.data[:2] = matrix.indices[1::-1].copy(), matrix.data[1::-1].copy()
    np.testing.assert_array_equal(vt.Points(matrix).condensed(), expected)


LISTED_TWICE = [
    sparse.coo_array(([1.0, 2, 3], ([0, 1, 1], [1, 2, 2])), (3, 3)),
    sparse.csr_array(([1.0, 2, 3], [1, 2, 2], [0, 1, 3, 3]), (3, 3)),
    sparse.csc_array(([1.0, 2, 3], [0, 1, 1], [0, 0, 1, 3]), (3, 3)),
]


@pytest.mark.parametrize("matrix", LISTED_TWICE)
def test_a_pair_listed_twice_is_never_summed(matrix):
    for kind in vt.Distances, vt.Similarities:
        with pytest.raises(vt.InputError, match=r"'b' and 'c' is listed twice.*sum_duplicates"):
            kind(matrix, list("abc"), "min")
    assert matrix.nnz == 3


@pytest.mark.parametrize("matrix", LISTED_TWICE)
def test_counts_of_a_feature_add_up(matrix):
    assert vt.Points(matrix, "cityblock").condensed().tolist() == [6, 1, 5]


def test_the_diagonal_may_be_listed_twice():
    matrix = sparse.coo_array(([0.0, 0, 3, 3], ([0, 0, 0, 1], [0, 0, 1, 0])))
    assert vt.Distances(matrix).condensed().tolist() == [3]
