import numpy as np
import pytest
from scipy import sparse, stats
from scipy.sparse.csgraph import dijkstra

import validtree as vt
from validtree.noise.geometry import Geometry
from validtree.noise.level import Level
from validtree.noise.neighborhood import neighborhood_of
from validtree.noise.paths import Paths
from validtree.noise.valleys import NO_VALLEY, deepest_valley
from validtree.noise.views import direct_views


def valley_by_definition(position, split):
    """The best of all windows and shoulders, as a binomial likelihood ratio."""
    low, high = (np.sort(side)[len(side) // 2] for side in (position[:split], position[split:]))
    t, best = np.sort(position), -np.inf
    for c in range(4, len(t)):
        for v in range(1, 2 * c + 1):
            for i in range(c, len(t) - c - v):
                window, shoulder = t[i + v] - t[i], max(t[i] - t[i - c], t[i + v + c] - t[i + v])
                share, total = window / (window + 2 * shoulder), v + 2 * c
                if low <= (t[i] + t[i + v]) / 2 <= high and share > v / total:
                    fitted, flat = stats.binom.logpmf(v, total, [v / total, share])
                    best = max(best, fitted - flat + np.log(total))
    return best


@pytest.mark.parametrize("seed", range(10))
def test_the_scan_matches_the_definition_where_its_grid_is_complete(seed):
    position = np.random.default_rng(seed).normal(size=13) + 3.0 * (np.arange(13) >= 6)
    assert deepest_valley(position, 6).strength == pytest.approx(valley_by_definition(position, 6))


def test_the_rows_of_a_lattice_are_no_valley_at_their_resolution():
    position = np.arange(8.0).repeat(20)
    assert deepest_valley(position, 80).strength > 100
    assert deepest_valley(position, 80, resolution=1.0) == NO_VALLEY


def test_the_straight_view_leaves_each_item_out_of_its_own_centre():
    X = np.random.default_rng(0).normal(size=(30, 5))
    first = np.arange(30) < 12

    def to_centre(item, group):
        return np.square(X[item] - X[group & (np.arange(30) != item)].mean(axis=0)).sum()

    _, straight = direct_views(Geometry(vt.Points(X).source), np.arange(30), 12)
    assert straight == pytest.approx(
        [to_centre(i, first) - to_centre(i, ~first) for i in range(30)]
    )


def test_depths_are_shortest_paths_to_the_other_group():
    X = np.random.default_rng(0).random((120, 2))
    around = neighborhood_of(vt.Points(X), 12)
    label = (X[around.item, 0] > 0.4).astype(np.int32)
    index, length = around.neighbors
    graph = sparse.csr_array((length.ravel(), index.ravel(), 10 * np.arange(121)))
    sides = [np.flatnonzero(label == side) for side in (0, 1)]
    to_side = [dijkstra(graph, False, side, min_only=True) for side in sides]

    paths = Paths(around, label)
    for _ in range(2):  # the second search must find its scratch space as the first did
        items, depth = paths.from_border(sides[0], 1, (len(sides[0]), 20))
        own, other = np.split(items, [len(sides[0])])
        assert set(other) == set(sides[1][np.argsort(to_side[0][sides[1]])[:20]])
        shift = np.r_[to_side[1][own] + depth[:-20], to_side[0][other] - depth[-20:]]
        assert np.ptp(shift) < 1e-5


def test_a_valley_at_the_bar_has_the_level_as_its_p_value():
    level = Level(0.02, n_peaks=40)
    assert level.p_value(level.bar(5), 5) == pytest.approx(0.02)
    assert level.bar(2) > level.bar(5)
