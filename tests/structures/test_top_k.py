import numpy as np
import pytest

from validtree.structures.top_k import insert


@pytest.mark.parametrize("k", [1, 2, 7])
def test_the_least_values_are_kept_and_earlier_ones_win_ties(k):
    stream = np.random.default_rng(k).integers(20, size=100).astype(float)
    items, values = np.full(k, -1), np.full(k, np.inf)
    for item, value in enumerate(stream):
        if value < values[-1]:
            assert items[insert(items, values, item, value)] == item
    assert items.tolist() == np.argsort(stream, kind="stable")[:k].tolist()
    assert values.tolist() == sorted(stream)[:k]
