import numpy as np
import pytest

from validtree.structures.sorting import stable_argsort


@pytest.mark.parametrize("n", [0, 1, 2, 50, 5000])
def test_ties_keep_their_order(n):
    rng = np.random.default_rng(n)
    for values in rng.random(n), rng.choice([-np.inf, -0.0, 0.0, 1.0, 2.5, np.inf], n):
        assert stable_argsort(values).tolist() == sorted(range(n), key=values.__getitem__)
