import json

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import make_circles, make_moons, make_swiss_roll
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import validtree as vt

from oracles import cluster_sets


def blobs(centres, size=60, seed=0):
    centres = np.array(centres, float)
    truth = np.repeat(np.arange(len(centres)), size)
    noise = np.random.default_rng(seed).normal(size=(len(truth), centres.shape[1]))
    return centres[truth] + noise, truth


def assert_finds(tree, truth, agreement=0.93):
    groups = tree.groups()
    assert groups.max() == truth.max()
    assert adjusted_rand_score(truth, groups) >= agreement


TRIANGLE = [[0, 0], [12, 0], [6, 10.4]]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda X: X,
        lambda X: X.astype(np.float32),
        lambda X: X + 1e9,
        lambda X: vt.Points(X, "cityblock"),
        lambda X: vt.Points(X, "sqeuclidean"),
        lambda X: vt.Points(X, "mahalanobis"),
        lambda X: vt.Points(np.c_[X, np.full(len(X), 30)], "cosine"),
        lambda X: vt.Points(sparse.csr_array(X)),
        lambda X: vt.Distances(pdist(X)),
        lambda X: vt.Distances(pdist(X) * 1e200),
        lambda X: vt.Distances(pdist(X) * 1e-200),
        lambda X: vt.Distances(np.where(pdist(X) < 9, pdist(X), np.inf)),
        lambda X: vt.Similarities(-pdist(X)),
        lambda X: vt.Similarities(np.exp(-pdist(X) / 10)),
        lambda X: vt.Distances(kneighbors_graph(X, 12, mode="distance"), symmetrize="min"),
    ],
)
def test_every_kind_of_data_gives_the_groups(wrap):
    X, truth = blobs(TRIANGLE)
    tree = vt.robust(wrap(X))
    assert_finds(tree, truth)
    rise = tree.sign * tree.height
    assert (rise[tree.cluster_nodes] <= rise[tree.parent[tree.cluster_nodes]]).all()


@pytest.mark.parametrize(
    ("X", "truth"),
    [
        make_moons(400, noise=0.06, random_state=0),
        make_circles(500, noise=0.04, factor=0.5, random_state=0),
        blobs([[0, 0], [5, 0]], 200),
        blobs(7 * np.eye(4, 60), 80),
        blobs([[0], [9]]),
    ],
    ids=["moons", "circles", "touching", "60-d", "1-d"],
)
def test_shapes(X, truth):
    assert_finds(vt.robust(X), truth, 0.9)


def test_structureless_data_rarely_shows_a_cluster():
    rng = np.random.default_rng(0)
    families = [
        lambda: rng.random((200, 1)),
        lambda: rng.random((200, 2)),
        lambda: rng.normal(size=(200, 30)),
        lambda: rng.lognormal(size=(200, 4)),
        lambda: np.round(3 * rng.normal(size=(400, 2))),
        lambda: rng.integers(2, size=(200, 20)),
        lambda: np.exp(2j * np.pi * rng.random((200, 1))).view(float),
        lambda: rng.random((70, 2)).repeat(3, axis=0),
        lambda: vt.Distances(rng.random(4950)),
    ]
    assert sum(len(vt.robust(draw()).cluster_nodes) > 0 for draw in families * 12) <= 4


def test_a_lattice_and_one_spiral_are_stars():
    angle = np.sqrt(np.random.default_rng(1).uniform(9, 250, 1000))
    spiral = angle[:, None] * np.c_[np.cos(angle), np.sin(angle)]
    for X in np.indices((30, 30)).reshape(2, -1).T, spiral:
        assert not len(vt.robust(X).cluster_nodes)


def ring_in_noise(rng):
    circle = np.exp(2j * np.pi * rng.random((300, 1))).view(float)
    return np.pad(circle, [(0, 0), (0, 18)]) + rng.normal(0, 0.1, (300, 20))


def ages(rng, n=1000):
    return np.c_[rng.normal(45, 10, n).round(), rng.normal(26, 2, n)]


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: make_swiss_roll(300, random_state=rng.integers(1000))[0],
        lambda rng: np.indices((17, 17)).reshape(2, -1).T + 0.6 * rng.random((289, 2)),
        lambda rng: vt.Similarities(kneighbors_graph(rng.random((400, 2)), 15), symmetrize="max"),
        ring_in_noise,
        ages,
        lambda rng: vt.Distances(pdist(ages(rng))),
    ],
    ids=["roll", "jittered grid", "network", "ring", "ages", "ages as distances"],
)
def test_folds_and_rounding_are_seldom_groups(draw):
    """A rate of 20% would pass this once in 50 times."""
    rng = np.random.default_rng(0)
    assert sum(len(vt.robust(draw(rng)).cluster_nodes) > 0 for _ in range(50)) <= 4


@pytest.mark.parametrize("d", [1, 2, 3])
def test_groups_are_found_through_coarse_rounding(d):
    X, truth = blobs([[0] * d, [6] + [0] * (d - 1)], 300)
    assert_finds(vt.robust(X.round()), truth, 0.9)


@pytest.mark.parametrize("wrap", [np.asarray, lambda X: vt.Distances(pdist(X))])
def test_a_far_spike_of_copies_is_a_group(wrap):
    X, truth = blobs([[0, 0], [12, 0]], 40)
    assert_finds(vt.robust(wrap(np.r_[X, np.full((120, 2), 30)])), np.r_[truth, [2] * 120])


@pytest.mark.parametrize("copies", [1, 15])
def test_a_central_item_that_is_everyones_nearest_fakes_no_valley(copies):
    rng = np.random.default_rng(0)
    for _ in range(3):
        X = rng.normal(size=(1200, 64))
        X /= np.linalg.norm(X, axis=1, keepdims=True)
        X[:copies] = 0
        assert not len(vt.robust(X).cluster_nodes)


@pytest.mark.parametrize("far", [30, 1e4, 1e9])
@pytest.mark.parametrize(("n", "digits"), [(100, 9), (100, 1), (600, 1)])
def test_a_few_outliers_hide_no_valley(n, digits, far):
    rng, truth = np.random.default_rng(0), np.arange(n) % 2
    for _ in range(3):
        X = (rng.normal(size=(n, 2)) + 4.5 * truth[:, None]).round(digits)
        groups = vt.robust(np.r_[X, far * np.array([[1, 0], [-1, 0], [0, 2]])]).groups()
        assert adjusted_rand_score(truth, groups[:n]) > 0.8
        assert groups[n:].tolist() == [-1, -1, -1]


@pytest.mark.parametrize("shape", [(50_000,), (150, 150), (250, 250), (30, 30, 30)])
def test_a_lattice_too_large_to_test_whole_is_a_star(shape):
    lattice = np.indices(shape).reshape(len(shape), -1).T
    assert not len(vt.robust(np.random.default_rng(0).permutation(lattice)).cluster_nodes)


def test_chains_of_links_are_stars():
    rng = np.random.default_rng(0)
    for _ in range(8):
        chain = sparse.diags_array(0.5 + rng.random(299), offsets=1)
        assert not len(vt.robust(vt.Similarities(chain + chain.T)).cluster_nodes)


def test_the_arms_of_a_spiral_are_mostly_groups():
    arm, found = np.arange(1200) % 3, 0
    for rng in np.random.default_rng(0).spawn(10):
        angle = np.sqrt(rng.uniform(2, 70, 1200))
        X = (angle * np.exp(1j * (angle + 2 * np.pi * arm / 3)))[:, None].view(float)
        found += (
            adjusted_rand_score(arm, vt.robust(X + rng.normal(0, 0.1, X.shape)).groups()) > 0.93
        )
    assert found >= 6


def test_a_background_is_left_out_but_a_tail_is_not():
    X, truth = blobs(TRIANGLE, 300)
    assert np.mean(vt.robust(X).groups() < 0) < 0.02
    background = np.random.default_rng(1).uniform(-15, 27, (500, 2))
    groups = vt.robust(np.r_[X, background]).groups()
    assert groups.max() == 2
    assert np.mean(groups[900:] < 0) > 0.75
    assert adjusted_rand_score(truth, groups[:900]) > 0.85


def test_a_star_names_its_best_candidate_which_a_higher_level_accepts():
    X, _ = blobs([[0, 0], [3.6, 0]], 80, seed=1)
    tree = vt.robust(X, alpha=1e-6)
    best = tree.info["best_rejected"]
    assert not len(tree.cluster_nodes)
    assert f"{best['size']} items" in tree.info["reason"]
    assert 1e-6 < best["p_value"] < 1
    assert json.loads(json.dumps(tree.info)) == tree.info
    groups = vt.robust(X, alpha=1.01 * best["p_value"]).groups()
    assert groups.max() == 1
    assert adjusted_rand_score(np.isin(np.arange(160), best["members"]), groups) > 0.8


def test_levels_are_kept_only_where_their_gaps_are_sure():
    axes = np.eye(7)
    X, leaf = blobs([30 * axes[top] + 9 * axes[3 + sub] for top in range(3) for sub in range(3)])
    tree = vt.robust(X)
    assert tree.n_nodes - len(X) == 9 + 3 + 1
    assert_finds(tree, leaf)
    for node in tree.cluster_nodes:
        assert len(set(leaf[tree.members(node)] // 3)) == 1
    table = tree.to_frame()
    assert (table.p_value <= 0.01).all()
    assert table.valley.isna().sum() == 3
    assert table.valley.max() < 0.2


@pytest.mark.parametrize("seed", range(15))
def test_equally_spaced_groups_in_a_matrix_are_not_taken_for_sheets(seed):
    axes = np.eye(10)
    centres = [top * axes[0] + 9 * axes[sub] for top in (0, 14, 28) for sub in range(1, 5)]
    X, truth = blobs(centres, 50, seed)
    assert_finds(vt.robust(vt.Distances(pdist(X))), truth)


def test_too_many_groups_stay_side_by_side():
    pairs = [[200 * pair + 30 * side, 0] for pair in range(1030) for side in range(2)]
    assert len(vt.robust(blobs(pairs[:8], 20)[0]).cluster_nodes) == 8 + 4
    X, truth = blobs(pairs, 20)
    tree = vt.robust(X)
    assert len(tree.cluster_nodes) == len(pairs)
    assert_finds(tree, truth, 0.9)


def test_strays_stay_outside_and_break_nothing():
    X, truth = blobs([[0, 0], [30, 0]])
    groups = vt.robust(np.r_[X, [[15, 0], [15, 40], [-300, 7]]]).groups()
    assert groups[-3:].tolist() == [-1, -1, -1]
    assert adjusted_rand_score(truth, groups[:-3]) > 0.95


@pytest.mark.parametrize("wrap", [np.asarray, lambda X: vt.Distances(pdist(X))])
def test_copies_count_once(wrap):
    X, _ = blobs(TRIANGLE)
    copies = np.random.default_rng(0).integers(1, 30, len(X))
    groups = vt.robust(wrap(X.repeat(copies // 4 + 1, axis=0))).groups()
    assert np.array_equal(groups, vt.robust(X).groups().repeat(copies // 4 + 1))


def test_row_order_route_and_threads_do_not_matter():
    X, _ = blobs([[0, 0], [5, 0], [0, 6], [20, 20]], 150)
    order, tree = np.random.default_rng(0).permutation(len(X)), vt.robust(X)
    shuffled = vt.robust(vt.Distances(squareform(pdist(X[order]))), n_jobs=1)
    assert {frozenset(order[list(c)].tolist()) for c in cluster_sets(shuffled)} == cluster_sets(
        tree
    )


@pytest.mark.parametrize("seed", range(6))
def test_row_order_does_not_matter_near_the_bar_either(seed):
    rng = np.random.default_rng(seed)
    X = np.indices((14, 14)).reshape(2, -1).T + 0.6 * rng.random((196, 2))
    order = rng.permutation(len(X))
    tree, shuffled = (vt.robust(vt.Distances(pdist(rows)), alpha=0.05) for rows in (X, X[order]))
    assert adjusted_rand_score(tree.groups()[order], shuffled.groups()) == 1
    misses = [each.info.get("best_rejected", {}).get("p_value", 0) for each in (tree, shuffled)]
    assert misses[0] == pytest.approx(misses[1])


def test_large_groups_with_a_narrow_gap_or_a_shallow_valley_and_a_small_one():
    rng = np.random.default_rng(0)
    squares = rng.random((12_000, 2))
    squares[6000:, 0] += 1.05
    X, truth = blobs([[10, 0], [13.2, 0]], 6000)
    groups = vt.robust(np.r_[squares, X, rng.normal([40, 0], 0.3, (30, 2))]).groups()
    assert groups.max() == 4
    assert adjusted_rand_score(np.r_[np.arange(12_000) // 6000, truth + 2, [4] * 30], groups) > 0.85


def test_the_weak_borders_along_a_thread_do_not_hide_valleys_elsewhere():
    X, truth = blobs([[0, 0], [5, 0], [0, 5], [5, 5]], 100)
    thread = np.c_[np.random.default_rng(0).uniform(0, 300, 6000), np.full(6000, 30)]
    assert_finds(vt.robust(np.r_[X, thread]), np.r_[truth, [4] * 6000])


def test_hundreds_of_groups_are_found_though_not_every_border_is_tested():
    X, truth = blobs(14 * np.indices((18, 18)).reshape(2, -1).T, 30)
    groups = vt.robust(X).groups()
    assert 324 <= groups.max() + 1 <= 330
    assert adjusted_rand_score(truth, groups) > 0.9


@pytest.mark.parametrize("dense", [False, True])
def test_communities(dense):
    for graph, size in (
        (nx.planted_partition_graph(4, 50, 0.25, 0.01, seed=0), 50),
        (nx.caveman_graph(4, 15), 15),
    ):
        graph.add_edges_from([(1000, 1001)])
        graph.add_node(1002)
        groups = vt.robust(vt.Similarities(nx.to_numpy_array(graph) if dense else graph)).groups()
        assert groups[-3:].tolist() == [-1, -1, -1]
        assert adjusted_rand_score(np.arange(4 * size) // size, groups[:-3]) > 0.95


def test_a_random_graph_and_an_empty_one_are_stars():
    for graph in nx.gnp_random_graph(300, 0.03, seed=0), nx.empty_graph(40):
        assert not len(vt.robust(vt.Similarities(graph)).cluster_nodes)


def test_sparse_distances_have_no_limit():
    X, truth = blobs(TRIANGLE, 7000)
    matrix = kneighbors_graph(X, 15, mode="distance")
    assert_finds(vt.robust(vt.Distances(matrix, symmetrize="min")), truth)


@pytest.mark.parametrize("X", [[[1.0]], [[0.0], [1.0]], np.zeros((50, 2)), np.eye(3).repeat(20, 0)])
def test_too_few_distinct_items_give_a_star(X):
    tree = vt.robust(vt.Points(X))
    assert tree.n_items == len(X)
    assert not len(tree.cluster_nodes)
    assert "at least 12" in tree.info["reason"]


def test_equal_distances_give_a_star_and_equal_blocks_their_groups():
    assert not len(vt.robust(vt.Distances(np.full(435, 0.1))).cluster_nodes)
    block = np.arange(90) // 30
    assert_finds(vt.robust(vt.Similarities(np.where(block == block[:, None], 0.9, 0.1))), block, 1)


@pytest.mark.parametrize("alpha", [0, 1, -0.1, np.nan, "0.01", None])
def test_a_bad_level_is_refused(alpha):
    with pytest.raises(vt.InputError, match="alpha"):
        vt.robust(np.eye(3, 2), alpha=alpha)
