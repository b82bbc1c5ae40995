import pickle
from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits, make_circles
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import validtree as vt
from validtree.cli.main import main
from validtree.groups.constants import RESOLUTIONS
from validtree.groups.graph.neighbor_graph import neighbor_graph
from validtree.groups.levels.stability import cluster_halves


def blobs(centres, size=50, seed=0):
    centres = np.array(centres, float)
    truth = np.arange(len(centres) * size) % len(centres)
    return centres[truth] + np.random.default_rng(seed).normal(size=centres[truth].shape), truth


def checked(tree):
    """The promises that hold for any data."""
    levels = tree.levels()
    assert 1 <= len(levels) <= 5
    assert any(np.array_equal(tree.groups(), level) for level in levels)
    assert min(level.min() for level in levels) == 0
    for coarse, fine in pairwise(levels):
        assert coarse.max() < fine.max()
        assert len(set(zip(coarse, fine, strict=True))) == fine.max() + 1
    values, nodes = tree.values, tree.cluster_nodes
    for share in values["strength"][: tree.n_items], values["stability"][nodes]:
        assert ((share >= 0) & (share <= 1 + 1e-12)).all()
    assert (values["distinct"][nodes] == (values["p_value"][nodes] <= tree.info["alpha"])).all()
    assert all(values["representative"][node] in tree.members(node) for node in nodes)
    rise = tree.sign * tree.height
    assert (rise[nodes] <= rise[tree.parent[nodes]]).all()
    return tree


def with_gaps(X):
    return vt.Points(np.where(np.eye(*X.shape), np.nan, X), missing="pairwise")


FOUR = 9 * np.eye(4, 6)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda X: X,
        lambda X: X.astype(np.float16),
        lambda X: X.round(),
        lambda X: vt.Points(X, "cosine"),
        lambda X: vt.Points(X, "cityblock"),
        lambda X: vt.Points(pd.DataFrame(X), "gower"),
        lambda X: vt.Points(sparse.csr_array(X)),
        with_gaps,
        lambda X: vt.Distances(pdist(X)),
        lambda X: vt.Distances(np.where(pdist(X) < 9, pdist(X), np.inf)),
        lambda X: vt.Similarities(np.corrcoef(X)),
        lambda X: vt.Distances(kneighbors_graph(X, 12, mode="distance"), symmetrize="min"),
        lambda X: vt.Similarities(kneighbors_graph(X, 12), symmetrize="max"),
    ],
)
def test_every_kind_of_data_gives_the_groups_as_distinct(wrap):
    X, truth = blobs(FOUR)
    tree = checked(vt.cluster(wrap(X)))
    assert adjusted_rand_score(truth, tree.groups()) > 0.97
    assert tree.values["distinct"][tree.group_nodes()].all()
    assert str(tree).startswith("4 groups, all distinct.")


@pytest.mark.parametrize("seed", range(40))
def test_any_small_input_full_of_ties_gives_nested_levels(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(12, 80)
    X = rng.integers(rng.integers(1, 5), size=(n, rng.integers(1, 5)))
    links = np.triu(rng.integers(3, size=(n, n)) * (rng.random((n, n)) < 0.3 * rng.random()), 1)
    links = sparse.csr_array(links + links.T)
    kinds = vt.Points(X), vt.Distances(pdist(X)), vt.Similarities(links), vt.Distances(links)
    for data in kinds:
        groups = checked(vt.cluster(data)).groups()
        assert min(np.bincount(level).min() for level in vt.cluster(data, None, 5).levels()) >= 5
        assert vt.robust(data).n_items == n
        if data in kinds[:2]:
            assert len(np.unique(np.c_[X, groups], axis=0)) == len(np.unique(X, axis=0))


def test_structureless_data_gets_groups_that_are_seldom_distinct():
    rng = np.random.default_rng(0)
    draws = [rng.normal(size=(200, d)) for d in (1, 2, 5, 50) * 15]
    trees = [checked(vt.cluster(X)) for X in draws]
    assert all(tree.groups().max() > 0 for tree in trees)
    assert sum(tree.values["distinct"].any() for tree in trees) <= 2
    assert sum(str(tree).startswith("No group is distinct") for tree in trees) >= 58


def test_a_few_rows_with_many_copies_are_a_group_each():
    X = np.array([[0, 0], [1, 0], [9, 9.5]]).repeat(30, axis=0)
    assert checked(vt.cluster(X)).groups().tolist() == (np.arange(90) // 30).tolist()


def test_an_outlier_joins_a_group():
    X = np.r_[blobs(FOUR)[0], np.full((1, 6), -40)]
    assert vt.cluster(X).groups().max() == 3


def test_rings_are_not_cut_into_arcs():
    X, truth = make_circles(600, noise=0.04, factor=0.5, random_state=0)
    assert adjusted_rand_score(truth, vt.cluster(X).groups()) == 1


def test_far_pairs_of_groups_make_a_coarser_level():
    X, truth = blobs([[0, 0], [15, 0], [200, 0], [215, 0]])
    tree = checked(vt.cluster(X))
    assert adjusted_rand_score(truth, tree.groups()) == 1
    assert adjusted_rand_score(truth // 2, tree.levels()[0]) == 1
    assert adjusted_rand_score(truth // 2, vt.cluster(X, 2).groups()) == 1


def test_an_item_between_two_groups_is_the_weakest():
    X, _ = blobs([[0, 0], [7, 0]], 100)
    strength = vt.cluster(np.r_[X, [[3.5, 0]]]).values["strength"][:201]
    assert strength[200] < 0.8
    assert np.median(strength) == pytest.approx(1)


@pytest.mark.parametrize("n_clusters", [1, 2, 3, 4, 7, 30])
@pytest.mark.parametrize("min_size", [None, 4])
def test_the_number_of_groups_can_be_set(n_clusters, min_size):
    X, truth = blobs(FOUR)
    groups = checked(vt.cluster(X, n_clusters, min_size)).groups()
    assert groups.max() + 1 == n_clusters
    assert np.bincount(groups).min() >= (min_size or 1)
    assert len(set(zip(truth, groups, strict=True))) == max(n_clusters, 4)


@pytest.mark.parametrize("seed", range(3))
def test_a_minimum_size_that_the_groups_meet_keeps_their_boundaries(seed):
    X, truth = blobs(3 * np.eye(3, 20), 150, seed)
    free, bound = (adjusted_rand_score(truth, vt.cluster(X, 3, m).groups()) for m in (None, 100))
    assert bound > free - 0.03 > 0.7


def test_touching_groups_are_parted_on_less_evidence_than_makes_them_distinct():
    found = []
    for seed in range(5):
        X, truth = blobs(3.8 * np.indices((5, 5)).reshape(2, -1).T, 50, seed)
        tree = checked(vt.cluster(X))
        found.append([adjusted_rand_score(truth, each.groups()) for each in (tree, vt.robust(X))])
        assert not tree.values["distinct"][tree.group_nodes()].all()
    best, proved = np.median(found, axis=0)
    assert best > 0.7 > 0.3 > proved


def test_a_network_keeps_its_communities_and_its_isolated_nodes():
    graph = nx.planted_partition_graph(5, 40, 0.3, 0.02, seed=0)
    graph.add_nodes_from([200, 201])
    tree = checked(vt.cluster(vt.Similarities(graph)))
    assert adjusted_rand_score(np.r_[np.arange(200) // 40, 5, 6], tree.groups()) == 1
    assert np.bincount(vt.cluster(vt.Similarities(graph), min_size=10).groups()).min() >= 10


def test_threads_and_the_order_of_tied_rows_do_not_matter():
    X = load_digits().data[:900]
    order = np.random.default_rng(0).permutation(len(X))
    for verb in vt.cluster, vt.robust:
        tree, shuffled = verb(X, n_jobs=1), verb(X[order], n_jobs=3)
        assert adjusted_rand_score(tree.groups()[order], shuffled.groups()) == 1
        p_values = [np.sort(each.values["p_value"]) for each in (tree, shuffled)]
        np.testing.assert_array_equal(*p_values)


def test_a_graph_large_enough_to_be_coarsened():
    X, truth = blobs([[0, 0], [5, 0], [0, 30]], 23_000)
    tree = checked(vt.cluster(X, n_jobs=1))
    assert adjusted_rand_score(truth, tree.groups()) > 0.97
    assert tree == vt.cluster(X, n_jobs=2)


def test_the_approximate_search_finds_the_same_groups():
    X, truth = blobs(9 * np.eye(30), 200)
    tree = vt.cluster(X, neighbors="approximate")
    assert adjusted_rand_score(truth, tree.groups()) == 1


def test_the_marks_survive_saving_and_pickling(tmp_path):
    tree = vt.cluster(blobs(FOUR)[0])
    vt.write(tree, tmp_path / "tree.json")
    for copy in vt.read_tree(tmp_path / "tree.json"), pickle.loads(pickle.dumps(tree)):
        np.testing.assert_equal(copy.levels(), tree.levels())
        np.testing.assert_equal(dict(copy.values), dict(tree.values))


@pytest.mark.parametrize(
    ("n", "settings", "cause"),
    [
        (11, {}, "at least 12 items.*finest"),
        (40, {"n_clusters": 0}, "n_clusters must be"),
        (40, {"min_size": 2.5}, "min_size must be"),
        (40, {"n_clusters": 5, "min_size": 9}, "45 items, and there are 40"),
        (40, {"n_clusters": 10, "min_size": 4}, "make only"),
        (40, {"alpha": 1}, "alpha"),
        (40, {"seed": -1}, "seed"),
        (40, {"neighbors": "fast"}, "neighbors"),
    ],
)
def test_bad_settings_are_named(n, settings, cause):
    with pytest.raises(vt.InputError, match=cause):
        vt.cluster(np.random.default_rng(0).random((n, 3)), **settings)


def test_the_command_prints_the_summary_first_and_writes_the_marks(tmp_path):
    X, truth = blobs(FOUR)
    pd.DataFrame(X, columns=list("abcdef")).to_csv(path := tmp_path / "points.csv", index=False)
    result = CliRunner().invoke(main, ["cluster", str(path), "-o", str(tmp_path / "groups.csv")])
    assert result.stdout.startswith("4 groups, all distinct.")
    table = pd.read_csv(tmp_path / "groups.csv")
    assert adjusted_rand_score(truth, table.group) == 1
    assert table.distinct.all()
    for flag in "--n-clusters", "--k":
        assert CliRunner().invoke(main, ["cluster", str(path), flag, "2"]).stdout.startswith("2 gr")


@pytest.mark.parametrize("seed", range(3))
def test_noise_is_not_cut_into_crumbs(seed):
    answers = np.random.default_rng(seed).integers(1, 6, (800, 12))
    assert checked(vt.cluster(vt.Points(answers, "gower"))).groups().max() < 20


@pytest.mark.parametrize("verb", [vt.cluster, vt.robust])
def test_a_question_that_alone_divides_the_groups_is_named(verb):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(1, 6, (500, 8))).add_prefix("q")
    frame = frame.assign(smoker=rng.choice(["yes", "no"], 500), country="Peru")
    summary = verb(vt.Points(frame, "gower")).info["summary"]
    assert summary.endswith("No group varies in column 'smoker', which alone may make the gaps.")
    assert "varies" not in verb(blobs(9 * np.eye(3))[0]).info["summary"]


def test_groups_that_only_ties_make_can_be_sampled():
    """Ties go by the vertices' random numbers, so a prefix of that order can miss a whole group."""
    n = 4000
    D = 3 + np.add.outer(np.arange(n), np.arange(n)) / (n - 1)
    D[0] = D[:, 0] = D[0] - 1
    np.fill_diagonal(D, 0)
    assert not checked(vt.cluster(vt.Distances(D))).values["distinct"].any()


def test_the_halves_are_random_and_not_the_dense_and_the_sparse_items():
    rng = np.random.default_rng(0)
    X = np.r_[rng.normal(0, 0.1, (200, 10)), rng.normal(20, 1, (200, 10))]
    graph = neighbor_graph(vt.Points(X), "exact", seed=0)
    for half in cluster_halves(graph, np.arange(400), RESOLUTIONS, seed=0):
        assert 75 < np.sum(graph.item[half.vertices] < 200) < 125


@pytest.mark.parametrize(("between_pairs", "finest_coarser"), [(0.004, []), (0.05, [6])])
def test_only_levels_that_come_back_are_offered(between_pairs, finest_coarser):
    chance = np.kron(np.eye(6), np.full((2, 2), between_pairs - 0.004)) + 0.004 + 0.3 * np.eye(12)
    graph = nx.stochastic_block_model([60] * 12, chance, seed=0)
    tree = checked(vt.cluster(vt.Similarities(nx.to_scipy_sparse_array(graph)), n_clusters=12))
    assert [level.max() + 1 for level in tree.levels() if level.max() < 7][-1:] == finest_coarser
