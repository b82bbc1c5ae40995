"""Vector and atomic functions against NumPy, compiled and as plain Python."""

import os
import subprocess
import sys

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from validtree.runtime.atomics import atomic_add, atomic_exchange, atomic_load
from validtree.runtime.jit import kernel
from validtree.runtime.simd import strided, vector

A = np.array([1.5, -2.0, 0.0, np.inf, np.nan, 3.0, 1e-300, 7.0])
B = np.array([1.5, 5.0, 0.0, 1.0, 2.0, np.nan, -4.0, 0.1])


@kernel
def _arithmetic(first, second, out):
    a, b = vector.load(first, 0), vector.load(second, 0)
    results = (
        a + b,
        2 - a,
        a * 3.0,
        a / b,
        vector.minimum(a, b),
        vector.maximum(a, 1),
        vector.differs(a, b),
        vector.absolute(a),
        strided.select(a < b, a, vector.broadcast(9)),
    )
    for row, result in enumerate(results):
        vector.store(out, row * vector.WIDTH, result)
    return a < b, a <= b, a < 1.5, a >= b, a == b, a != b, vector.lowest_bit(a > b)


def test_arithmetic_and_masks():
    masks = _arithmetic(A, B, out := np.empty((9, 8)))
    with np.errstate(all="ignore"):
        assert_array_equal(out[:4], [A + B, 2 - A, A * 3, A / B])
    assert_array_equal(out[4:6], [np.where(A < B, A, B), np.where(A > 1, A, 1)])
    assert_array_equal(out[6:], [A != B, abs(A), np.where(A < B, A, 9)])
    truths = A < B, A <= B, A < 1.5, A >= B, A == B, A != B
    assert masks == (*(truth @ 2 ** np.arange(8) for truth in truths), 3)


@kernel
def _logarithms_and_roots(values, out):
    for start in range(0, len(values), vector.WIDTH):
        vector.store(out[0], start, vector.log(vector.load(values, start)))
        vector.store(out[1], start, vector.power(vector.load(values, start), 0.5))


def test_logarithms_and_powers():
    values = np.concatenate([np.geomspace(1e-300, 1e300, 400), np.linspace(0.5, 2, 400)])
    _logarithms_and_roots(values, out := np.empty((2, 800)))
    assert_allclose(out, [np.log(values), np.sqrt(values)], rtol=1e-15)


@kernel
def _move_column(square):
    column = strided.gather(square, 2)
    strided.scatter(square, 5, column)
    return strided.reduce_min(column), strided.reduce_max(column), strided.reduce_add(column)


def test_columns_and_reductions():
    square = np.random.default_rng(0).permutation(64).reshape(8, 8).astype(float)
    expected = square[:, [0, 1, 2, 3, 4, 2, 6, 7]]
    column = square[:, 2].copy()
    assert _move_column(square.reshape(-1)) == (column.min(), column.max(), column.sum())
    assert_array_equal(square, expected)


@kernel
def _count(counters):
    return atomic_add(counters, 1, 3), atomic_exchange(counters, 1, -1), atomic_load(counters, 1)


def test_atomics_return_the_former_value():
    assert _count(np.array([0, 4], np.int64)) == (4, 7, -1)


def test_the_plain_python_twins_pass_these_tests_too():
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "not twins"]
    settings = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    result = subprocess.run(command, env=settings, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
