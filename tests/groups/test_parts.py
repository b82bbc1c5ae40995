"""The steps of `cluster` and `robust`, against their definitions."""

from itertools import product
from math import exp, log

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles
from sklearn.neighbors import kneighbors_graph

import validtree as vt
from validtree.groups.agglomeration import Agglomeration
from validtree.groups.atoms import Atoms
from validtree.groups.boundary.bottleneck import compare_cuts, crossing_links
from validtree.groups.boundary.projections import Landmarks, to_centroid
from validtree.groups.boundary.scan_statistic import deepest_valley
from validtree.groups.candidates import find_candidates, modularity_cuts, refined
from validtree.groups.constants import REFINING_RESOLUTION
from validtree.groups.graph import distinct
from validtree.groups.graph.dither import dithered
from validtree.groups.graph.jaccard import jaccard_graph
from validtree.groups.graph.neighbor_graph import neighbor_graph
from validtree.groups.levels.silhouette import silhouettes
from validtree.groups.levels.stability import cluster_halves, stability
from validtree.neighbors.select import search_neighbors
from validtree.objectives.affinity import from_csr
from validtree.objectives.solvers.draft import draft
from validtree.objectives.solvers.problem import Problem

seeds = pytest.mark.parametrize("seed", range(5))


def affinity(square):
    matrix = sparse.csr_array(square.astype(float))
    return from_csr(matrix.indptr, matrix.indices, matrix.data)


def random_network(seed, n=30, density=0.2):
    upper = np.triu(np.random.default_rng(seed).random((n, n)) < density, 1)
    return upper | upper.T


def atoms_of(data):
    graph = neighbor_graph(data, "exact", 0)
    candidates = find_candidates(graph, 0)
    return Atoms(graph, candidates.atom), candidates


def modularity(square, labels, resolution=1):
    parts = [np.flatnonzero(labels == label) for label in set(labels)]
    return nx.community.modularity(nx.from_numpy_array(square), parts, resolution=resolution)


@seeds
@pytest.mark.parametrize("directed", [False, True])
def test_a_link_weighs_the_jaccard_index_of_its_ends(seed, directed):
    listed = random_network(seed, 40, 0.5)
    if directed:
        listed &= np.random.default_rng(seed).random((40, 40)) < 0.25
    closed = [set(np.flatnonzero(row)) | {item} for item, row in enumerate(listed)]
    expected = np.array([[len(a & b) / len(a | b) for a in closed] for b in closed])
    found = jaccard_graph(affinity(listed)).to_square()
    np.testing.assert_allclose(found, expected * (listed | listed.T))


@seeds
def test_each_cut_has_the_greatest_modularity_of_the_trees_partitions(seed):
    square = random_network(seed, 11, 0.35).astype(float)
    solution = draft(Problem.of_items(affinity(square)), 0)
    tree = vt.Tree(solution.parent)

    def partitions(node):
        sides = [partitions(child) for child in tree.children(node)]
        return [[node]] + [a + b for a, b in product(*sides)] if sides else [[node]]

    def labels(nodes):
        return np.array([next(n for n in nodes if item in tree.members(n)) for item in range(11)])

    every, resolutions = list(map(labels, partitions(tree.root))), np.array([0.3, 1, 2.5])
    levels = modularity_cuts(solution, square.sum(axis=1), resolutions)
    for level, resolution in zip(levels, resolutions, strict=True):
        best = max(modularity(square, each, resolution) for each in every)
        assert modularity(square, level, resolution) == pytest.approx(best)


@seeds
def test_after_refining_no_vertex_gains_by_moving_to_a_neighbours_group(seed):
    rng = np.random.default_rng(seed)
    X = 3 * np.eye(3, 10).repeat(40, axis=0) + rng.normal(size=(120, 10))
    atoms, candidates = atoms_of(vt.Points(X))
    listed = kneighbors_graph(X[atoms.graph.item], 9).toarray()
    square, found = listed + listed.T, refined(atoms.graph, candidates, 12)
    label = found.levels[12][found.atom]
    best = modularity(square, label, REFINING_RESOLUTION)
    assert best >= modularity(square, candidates.levels[12][atoms.atom], REFINING_RESOLUTION)
    for vertex, row in enumerate(square):
        for group in set(label[row > 0]) - {label[vertex]}:
            moved = np.where(np.arange(120) == vertex, group, label)
            assert modularity(square, moved, REFINING_RESOLUTION) < best + 1e-12


@seeds
@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("cheap_entries", [10**6, 10])
def test_equal_rows_share_a_vertex_after_one_search(seed, wrap, cheap_entries, monkeypatch):
    monkeypatch.setattr(distinct, "_CHEAP_ENTRIES", cheap_entries)
    rng, sizes = np.random.default_rng(seed), []
    row = rng.integers(200, size=150)
    X = rng.random((200, 40))[row]

    def search(data, k):
        sizes.append(data.n_items)
        return search_neighbors(data, k, neighbors="exact", seed=0)

    found = distinct.distinct_items(vt.Points(wrap(X)), search)
    assert sizes == [len(set(row))]
    np.testing.assert_array_equal(row[found.item[found.vertex]], row)


@seeds
def test_atoms_give_a_levels_modularity_and_silhouette(seed):
    X = np.random.default_rng(seed).normal(size=(90, 3))
    atoms, candidates = atoms_of(vt.Points(X))
    graph, levels = atoms.graph, candidates.levels[[12, 18]]
    squares = cdist(X[graph.item], X[graph.item], "sqeuclidean")
    for level, found in zip(levels, silhouettes(atoms, graph.lengths, levels), strict=True):
        label, widths = level[atoms.atom], []
        assert atoms.modularity(level) == pytest.approx(modularity(graph.links.to_square(), label))
        for item, row in enumerate(squares):
            inner = np.sqrt(row[label == label[item]].sum() / (np.sum(label == label[item]) - 1))
            outer = min(np.sqrt(row[label == other].mean()) for other in {*label} - {label[item]})
            widths.append((outer - inner) / max(inner, outer))
        assert found == pytest.approx(np.mean(widths))


@seeds
def test_stability_is_the_mean_jaccard_index_with_the_best_match(seed):
    atoms, candidates = atoms_of(vt.Points(np.random.default_rng(seed).normal(size=(80, 2))))
    halves = cluster_halves(atoms.graph, candidates.part, candidates.resolutions, seed)
    assert (np.bincount(np.concatenate([half.vertices for half in halves])) == 3).all()
    level = candidates.levels[15]
    for group, found in enumerate(stability(atoms.atom, level[None], halves)[0]):
        matches = []
        for half in halves:
            if (own := level[atoms.atom[half.vertices]] == group).any():
                others = half.clusters.toarray()[half.atom].T > 0
                matches.append(max((own & each).sum() / (own | each).sum() for each in others))
        assert found == pytest.approx(np.mean(matches))


@seeds
def test_a_landmark_is_left_out_of_its_own_centroid(seed):
    X, places = np.random.default_rng(seed).integers(4, size=(20, 5)), np.array([1, 4, 5, 9])
    expected = [np.sum((X[i] - X[places[places != i]].mean(axis=0)) ** 2) for i in range(20)]
    found = to_centroid(Landmarks(places, cdist(X, X[places], "sqeuclidean")))
    np.testing.assert_allclose(found, expected, atol=1e-12)


@seeds
def test_the_scan_sums_the_best_likelihood_ratio_of_each_size(seed):
    position = np.sort(np.random.default_rng(seed).normal(size=15) + 5 * (np.arange(15) > 6))
    total = 0
    for inside, shoulder in product([1, 2, 3, 4, 6], [4, 5, 6]):
        ratios = [0]
        for left in range(shoulder, 15 - inside - shoulder):
            a, b, c, d = position[np.cumsum([left - shoulder, shoulder, inside, shoulder])]
            share, count = (c - b) / (c - b + 2 * max(b - a, d - c)), inside + 2 * shoulder
            if position[3] <= (b + c) / 2 <= position[11] and inside < share * count:
                outside = 2 * shoulder * log(2 * shoulder / count / (1 - share))
                ratios.append(exp(inside * log(inside / count / share) + outside))
        total += inside * max(ratios)
    assert deepest_valley(position, 7).evidence == pytest.approx(log(total))


@seeds
def test_the_front_advances_by_the_eikonal_equation(seed):
    rng = np.random.default_rng(seed)
    weights = np.triu(random_network(seed, 40, 0.3) * rng.uniform(0.5, 1, (40, 40)))
    graph = neighbor_graph(vt.Similarities(sparse.csr_array(weights + weights.T)), "exact", 0)
    atoms, square = Atoms(graph, np.arange(40) // 16), graph.shared.to_square()[:32, :32]
    first, second = np.array([0]), np.array([1])

    def median_cut(behind):
        time, cuts = np.where(behind, 0.0, np.nan), []
        while np.isnan(time).any():
            reached = ~np.isnan(time)
            with np.errstate(divide="ignore"):
                moment = square.sum(axis=1) + square[:, reached] @ time[reached]
                arrival = np.where(reached, np.inf, moment / square[:, reached].sum(axis=1))
            time[arrival.argmin()] = arrival.min()
            cuts.append(square[np.isnan(time)][:, ~np.isnan(time)].sum())
        return np.median(cuts[4:12])

    cuts = compare_cuts(atoms, first, second, crossing_links(atoms, first, second))
    within = min(median_cut(np.arange(32) < 16), median_cut(np.arange(32) >= 16))
    expected = np.array([square[:16, 16:].sum(), within]) / graph.shared.degrees().mean()
    np.testing.assert_allclose(cuts, expected)


@seeds
def test_merging_down_is_average_linkage_by_volume(seed):
    square = np.triu(np.random.default_rng(seed).random((4, 4)), 1)
    square += square.T
    graph = neighbor_graph(vt.Similarities(sparse.csr_array(square)), "exact", 0)
    groups = [[item] for item in range(4)]
    while len(groups) > 2:
        a, b = max(
            ((a, b) for a in groups for b in groups if a < b),
            key=lambda pair: square[np.ix_(*pair)].sum() / np.prod([square[s].sum() for s in pair]),
        )
        groups = [each for each in groups if each not in (a, b)] + [a + b]
    merging = Agglomeration(Atoms(graph, np.arange(4)), np.arange(4))
    merging.merge_down_to(2)
    assert sorted(map(sorted, merging.groups.values())) == sorted(map(sorted, groups))


def test_dither_fills_each_step_and_leaves_real_gaps_open():
    values = np.tile([0, 1, 2, 10, 11, np.nan], 500)
    spread = dithered(np.c_[values, values], np.array([0]))
    np.testing.assert_array_equal(spread[:, 1], values)
    np.testing.assert_array_equal(spread[:, 0].round(), values)
    assert np.nanmax(abs(spread[:, 0] - values)) > 0.49


@pytest.mark.parametrize("d", [1, 2, 4])
def test_the_intrinsic_dimension_ignores_empty_columns(d):
    X = np.pad(np.random.default_rng(0).random((2000, d)), [(0, 0), (0, 5)])
    assert neighbor_graph(vt.Points(X), "exact", 0).dimension == pytest.approx(d, rel=0.15)


@pytest.mark.parametrize("seed", range(2))
def test_large_thick_rings_are_not_cut_into_arcs(seed):
    X, ring = make_circles(30_000, noise=0.1, factor=0.4, random_state=seed)
    assert not len(vt.robust(X[ring == 0]).cluster_nodes)
    assert len(vt.robust(X).group_nodes()) == 2
