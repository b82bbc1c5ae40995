import numpy as np
import pytest
from scipy import sparse, stats
from scipy.sparse.csgraph import connected_components, dijkstra, minimum_spanning_tree
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

import validtree as vt
from validtree.groups.boundary.level import Level
from validtree.groups.boundary.paths import Paths
from validtree.groups.boundary.scan_statistic import NO_VALLEY, Chance, deepest_valley
from validtree.groups.boundary.steps import Steps
from validtree.groups.boundary.views import Anchors, curved_view, straight_view
from validtree.groups.graph.neighborhood import neighborhood_of
from validtree.groups.graph.profiles import Profiles
from validtree.groups.graph_linkage import UNTESTED, Groups


def valley_by_definition(position, split):
    """The weighted sum of the best binomial likelihood ratio for each window and shoulder."""
    t, terms = np.sort(position), []
    low, high = t[split // 2], t[(split + len(t)) // 2]
    for c in range(4, len(t)):
        for v in range(1, 2 * c + 1):
            ratios = [-np.inf]
            for i in range(c, len(t) - c - v):
                window, shoulder = t[i + v] - t[i], max(t[i] - t[i - c], t[i + v + c] - t[i + v])
                share, total = window / (window + 2 * shoulder), v + 2 * c
                if low <= (t[i] + t[i + v]) / 2 <= high and share > v / total:
                    fitted, flat = stats.binom.logpmf(v, total, [v / total, share])
                    ratios.append(fitted - flat)
            terms.append(max(ratios) + np.log(v))
    return logsumexp(terms)


def graph_of(around):
    index, length = around.neighbors
    graph = sparse.csr_array((length.ravel(), index.ravel(), 10 * np.arange(len(index) + 1)))
    return graph.maximum(graph.T)


@pytest.mark.parametrize("seed", range(10))
def test_the_scan_matches_the_definition_where_its_grid_is_complete(seed):
    position = np.random.default_rng(seed).normal(size=13) + 3.0 * (np.arange(13) >= 6)
    found = deepest_valley(position, 6, Chance())
    assert found.strength == pytest.approx(valley_by_definition(position, 6))


@pytest.mark.parametrize("seed", range(12))
def test_the_scan_tries_every_window_of_its_grid(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(20, 200)
    split = rng.integers(2, n - 2)
    t = np.sort(rng.normal(size=n) + 3.0 * (np.arange(n) >= split)).round(2)
    low, high, terms = t[split // 2], t[(split + n) // 2], [-np.inf]
    for c in 4, 5, 6, 7, 8, 10, 12, 15, 18, 22, 27, 33, 41, 51, 63, 78, 97:
        for v in [v for v in (1, 2, 3, 4, 6, 9, 13, 19, 28, 42, 63, 94) if v <= 2 * c]:
            i = np.arange(c, n - c - v, 1 + v // 8)
            i = i[(2 * low <= t[i] + t[i + v]) & (t[i] + t[i + v] <= 2 * high)]
            window = t[i + v] - t[i] - 0.003
            shoulder = np.maximum(t[i] - t[i - c], t[i + v + c] - t[i + v]) + 0.003
            share = np.max(window / (window + 2 * shoulder), where=window > 0, initial=0)
            if share > v / (v + 2 * c):
                fitted, flat = stats.binom.logpmf(v, v + 2 * c, [v / (v + 2 * c), share])
                terms.append(fitted - flat + np.log(v))
    assert deepest_valley(t, split, Chance(0.003)).strength == pytest.approx(logsumexp(terms))


def test_the_rows_of_a_lattice_are_no_valley_at_their_resolution():
    position = np.arange(8.0).repeat(20)
    assert deepest_valley(position, 80, Chance()).strength > 100
    assert deepest_valley(position, 80, Chance(resolution=1.0)) == NO_VALLEY


def test_a_valley_counts_only_below_its_floor():
    position = np.cumsum(np.repeat([1.0, 2.5, 1.0], [300, 150, 300]))
    assert deepest_valley(position, 375, Chance(lowest=0.6)).density == pytest.approx(0.4, 0.1)
    assert deepest_valley(position, 375, Chance(lowest=0.39)) == NO_VALLEY


@pytest.mark.parametrize("count", [3, 5, 48])
def test_the_views_leave_each_item_out_of_its_own_group(count):
    X = np.random.default_rng(0).normal(size=(43, 5))
    anchors = Anchors.among(43, 17, count)
    sides = np.split(anchors.places, [anchors.edge])
    assert sides[0].max() < 17 == sides[1].min()
    squares = cdist(X[anchors.places], X, "sqeuclidean")

    def positions(measure):
        to_first, to_second = ([measure(i, side[side != i]) for i in range(43)] for side in sides)
        return pytest.approx(np.subtract(to_first, to_second))

    def to_nearest(item, group):
        return np.sort(np.square(X[item] - X[group]).sum(axis=1))[: max(3, anchors.edge // 4)].sum()

    assert straight_view(squares, anchors) == positions(
        lambda item, group: np.square(X[item] - X[group].mean(axis=0)).sum()
    )
    assert curved_view(squares, anchors) == positions(to_nearest)


def test_the_halves_of_a_ring_have_no_straight_view():
    X = np.exp(2j * np.pi * np.arange(60)[:, None] / 60).view(float)
    assert straight_view(cdist(X, X, "sqeuclidean"), Anchors.among(60, 30, 48)) is None


def test_fronts_and_their_paths_are_shortest():
    X = np.random.default_rng(0).random((120, 2))
    around = neighborhood_of(vt.Points(X), 12)
    label = (X[around.item, 0] > 0.4).astype(np.int32)
    graph, sides = graph_of(around), [np.flatnonzero(label == side) for side in (0, 1)]
    to_side = [dijkstra(graph, False, side, min_only=True) for side in sides]

    paths = Paths(around)
    for _ in range(2):  # the second search must find its scratch space as the first did
        front = paths.front(label, sides[0], 1, (len(sides[0]), 20))
        own, other = np.split(front.items, [front.split])
        assert set(other) == set(sides[1][np.argsort(to_side[0][sides[1]])[:20]])
        depth = paths.depths(front)
        shift = np.r_[to_side[1][own] + depth[:-20], to_side[0][other] - depth[-20:]]
        assert np.ptp(shift) < 1e-5
        anchors = np.arange(0, len(front.items), 7)
        within = dijkstra(graph[front.items][:, front.items], indices=anchors)
        assert paths.squares(front, anchors) == pytest.approx(within**2, rel=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_a_firm_front_keeps_to_firm_links_and_its_border_runs_between_facing_items(seed):
    X = np.random.default_rng(seed).integers(0, 14, (150, 2))
    around = neighborhood_of(vt.Points(X), 12)
    links, n = around.links, len(around.item)
    label = (X[around.item, 0] > 6).astype(np.int32)
    tail, head = np.arange(n).repeat(np.diff(links.bounds)), links.item.astype(int)
    length, step = links.length.astype(float), around.neighbors.distance[:, 0]
    front = Paths(around).front(label, np.flatnonzero(label == 0), 1, np.bincount(label), firm=True)

    crossing = (label[tail] < label[head]) & links.firm
    nearest = np.full(n, np.inf)
    for ends in tail, head:
        np.minimum.at(nearest, ends[crossing], length[crossing])
    distance, inner = nearest.copy(), label[tail] == label[head]
    for _ in range(n):
        through = distance[tail] + length * np.where(links.firm, 1, 10)
        np.minimum.at(distance, head[inner], through[inner])
    assert np.array_equal(front.items, np.lexsort([np.arange(n), distance, label]))
    assert np.array_equal(front.distance, distance[front.items])

    facing = crossing & (length == nearest[tail]) & (length == nearest[head])
    slant = (1 - 1 / len(set(tail[facing]))) * step[np.r_[tail[facing], head[facing]]].mean()
    width = length[facing].mean() + (1 - around.texture.blur) * slant
    expected = (2 * label - 1) * (distance - width / 2)
    assert Paths(around).depths(front) == pytest.approx(expected[front.items])


@pytest.mark.parametrize("seed", range(8))
def test_profiles_have_the_neighbours_and_the_spanning_tree_of_their_cosines(seed):
    rng = np.random.default_rng(seed)
    group = rng.integers(1 + 2 * seed, size=90)
    X = (rng.random((90, 90)) < rng.uniform(0.02, 0.4)) & (group == group[:, None])
    X = np.eye(90) + rng.integers(1, 3, X.shape) * (X | (rng.random(X.shape) < 0.001))
    D, profiles = cdist(X, X, "cosine"), Profiles(sparse.csr_array(X))
    rows, columns = rng.integers(90, size=21), rng.integers(90, size=30)
    assert profiles.tile(rows, columns) == pytest.approx(D[np.ix_(rows, columns)])

    np.fill_diagonal(D, 9)
    index, distance = found = profiles.neighbors(10)
    assert all(len(set(near)) == 10 for near in index)
    assert distance == pytest.approx(np.sort(D)[:, :10])
    assert distance == pytest.approx(np.take_along_axis(D, index, axis=1))
    first, second, length = profiles.minimum_spanning_tree(found.as_lists())
    assert length == pytest.approx(D[first, second])
    assert (1 + length).sum() == pytest.approx(minimum_spanning_tree(1 + D).sum())
    assert connected_components(sparse.coo_array((1 + length, (first, second)), D.shape))[0] == 1


def test_steps_count_only_the_neighbours_on_the_line():
    rng = np.random.default_rng(0)
    neighbors = rng.integers(0, 30, (30, 10))
    found = Steps(neighbors)
    for items in rng.permutation(30).reshape(2, 15):
        known = np.full(30, np.nan)
        known[items] = position = rng.random(15)
        steps = known[neighbors[items]] - position[:, None]
        drift = np.nanmean(np.c_[steps, np.zeros(15)], axis=1)
        assert found.drift(items, position) == pytest.approx(drift)
        assert found.size(items, position) == pytest.approx(np.nanmean(steps[:, :4] ** 2) ** 0.5)


@pytest.mark.parametrize("seed", range(4))
def test_borders_sum_the_shared_neighbours_of_their_links_after_every_round(seed):
    X = np.random.default_rng(seed).integers(0, 6, (150, 2 + seed))
    around = neighborhood_of(vt.Points(X), 12)
    lists = [{item, *near} for item, near in enumerate(around.neighbors.index.tolist())]
    weight = np.zeros((len(lists), len(lists)))
    for item, own in enumerate(lists):
        for near in own - {item}:
            weight[item, near] = len(own & lists[near]) / len(own | lists[near])
    weight[around.bridges.first, around.bridges.second] += 1e-4

    groups = Groups(around)
    while len(groups) > 1:
        moves = groups.due(np.array([False]))
        assert (groups.size[moves.small] <= groups.size[moves.large]).all()
        assert len(set(moves.small) - set(moves.large)) == len(moves.small) > 0
        groups.merge(moves.small, moves.large)
        member = np.eye(len(groups))[groups.label]
        found = np.zeros((len(groups), len(groups)))
        found[groups.borders.first, groups.borders.second] = groups.borders.weight
        assert found == pytest.approx(np.triu(member.T @ (weight + weight.T) @ member, 1))
        inside = weight * (groups.label == groups.label[:, None])
        assert connected_components(inside, directed=False)[0] == len(groups)


def test_a_wall_bars_its_border_until_a_side_grows():
    groups = Groups(neighborhood_of(vt.Points(np.random.default_rng(0).random((80, 2))), 12))
    is_wall = np.array([True, False])
    groups.merge(*groups.due(is_wall)[1:])
    due = groups.due(is_wall)
    groups.borders.test[:] = 0
    assert not len(groups.due(is_wall).border)
    groups.merge(due.small[:1], due.large[:1])
    first, second, *_, test = groups.borders
    grown = due.large[0] - (due.large[0] > due.small[0])
    assert np.array_equal(test == UNTESTED, (first == grown) | (second == grown))


@pytest.mark.parametrize("d", [1, 2, 5])
def test_the_texture_of_independent_draws_and_of_an_even_spread(d):
    rng = np.random.default_rng(d)
    texture = neighborhood_of(vt.Points(rng.random((2000, d))), 12).texture
    assert texture.dimension == pytest.approx(d, rel=0.2)
    assert (texture.dispersion, texture.has_many_dimensions) == (1, d == 5)
    grid = np.indices(d * [round(1000 ** (1 / d))]).reshape(d, -1).T
    even = neighborhood_of(vt.Points(grid + 0.2 * rng.random(grid.shape)), 12).texture
    assert even.dispersion < 0.7


def test_a_valley_at_the_bar_has_the_level_as_its_p_value():
    level = Level(0.02, n_items=400, dimension=2.0)
    assert level.p_value(level.bar(5), 5) == pytest.approx(0.02)
    assert level.bar(2) > level.bar(5)
