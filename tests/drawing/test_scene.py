"""Collapsing, ordering and colouring, against their definitions."""

from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import make_blobs

import validtree as vt
from validtree.drawing.items.strips import strips_for
from validtree.drawing.method_text import method_text
from validtree.drawing.palette import CATEGORIES, MISSING, OTHER, PALETTE, RAMPS
from validtree.drawing.scene.block_means import block_means
from validtree.drawing.scene.colors import node_groups
from validtree.drawing.scene.layout import WEDGE_SPACE, lay_out
from validtree.drawing.scene.scene import compose

from samples import tied_matrix


def items_under(collapsed, node):
    return np.flatnonzero(np.isin(collapsed.leaf_of, collapsed.topology.members(node)))


@pytest.mark.parametrize("seed", range(40))
def test_a_collapsed_tree_shows_only_real_clusters_at_their_real_heights(seed, random_tree):
    rng = np.random.default_rng(seed)
    tree, budget = random_tree(rng, rng.integers(1, 150)), int(rng.integers(2, 40))
    data = vt.Distances(tied_matrix(rng, tree.n_items)) if seed % 2 else None
    scene = compose(tree, data, "auto", budget, fill=seed % 3 > 0)
    collapsed, topology = scene.collapsed, scene.collapsed.topology
    assert topology.n_items <= budget
    assert topology.n_items == tree.n_items or tree.n_items > budget
    assert topology.order.tolist() == list(range(topology.n_items))
    for node in range(topology.n_nodes):
        items, real = items_under(collapsed, node), tree.members(collapsed.full_node[node])
        if collapsed.is_remainder[node]:
            assert 1 < len(items) < len(real)
            assert collapsed.full_node[topology.parent[node]] == collapsed.full_node[node]
        else:
            assert items.tolist() == real.tolist()
    for a, b in combinations(np.flatnonzero(~collapsed.is_remainder[: topology.n_items]), 2):
        assert collapsed.full_node[topology.lca(a, b)] == tree.lca(
            collapsed.full_node[a], collapsed.full_node[b]
        )
    for node in range(tree.n_nodes):
        places = np.sort(scene.intervals.start[tree.members(node)])
        assert places.tolist() == list(scene.intervals.start[node] + np.arange(tree.size[node]))

    widths = np.diff(lay_out(collapsed, budget).edges)
    assert widths.min() >= 1 - 1e-9
    assert widths.sum() <= (1 + WEDGE_SPACE) * budget + 1e-6
    assert (np.diff(widths[np.argsort(collapsed.leaf_sizes)]) >= -1e-9).all()


def test_an_even_split_is_shown_under_a_long_chain_of_strays():
    rng = np.random.default_rng(0)
    X = np.r_[rng.random(200), 3 + rng.random(200), 10 + np.cumsum(5 + np.arange(300.0))]
    tree = vt.Tree.from_linkage(linkage(X[:, None], "single"))
    shown = compose(tree, None, "none", 10, fill=False).collapsed.full_node
    assert {0, 200} <= {tree.members(node)[0] for node in shown if tree.size[node] == 200}


def test_tiny_clusters_do_not_fill_a_picture_unless_asked():
    tree = vt.Tree.from_clusters(np.arange(2000).reshape(-1, 2), 2000)
    leaves = [
        compose(tree, None, "auto", 40, fill).collapsed.topology.n_items for fill in (False, True)
    ]
    assert leaves == [11, 40]


def test_the_remainder_parts_no_siblings():
    X = np.random.default_rng(0).normal(size=(400, 2))
    tree = vt.Tree.from_clusters(np.argsort(X[:, 0])[np.r_[:10, -10:0]].reshape(-1, 5), 400)
    collapsed = compose(tree, vt.Points(X), "none", 10, fill=True).collapsed
    assert collapsed.leaf_sizes.tolist() == [5, 5, 5, 5, 380]


def test_the_method_tells_each_step_in_order():
    data = vt.Points(np.random.default_rng(0).normal(size=(9, 3)), "cosine")
    text = method_text(vt.audit(vt.prune(vt.finest(data, margin=0.25), data), data))
    facts = vt.__version__, "9 items", "cosine", "finest", "margin = 0.25", "kept", "tested"
    assert sorted(facts, key=text.index) == list(facts)


def test_the_method_says_how_the_items_were_measured():
    data = vt.Points(np.arange(1, 13).reshape(4, 3), transform="hellinger")
    assert "Euclidean distance (transform = hellinger)," in method_text(vt.finest(data))
    cut = vt.choose(vt.finest(data), height=[7, 0], min_size=2)
    assert method_text(cut).endswith("cut into groups (height = [7, 0]; min_size = 2).")


def all_orders(tree):
    orders = {item: [(item,)] for item in range(tree.n_items)}
    for node in range(tree.n_items, tree.n_nodes):
        orders[node] = [
            sum(parts, ())
            for children in permutations(tree.children(node))
            for parts in product(*(orders[child] for child in children))
        ]
    return orders[tree.root]


@pytest.mark.parametrize("seed", range(20))
def test_a_binary_tree_gets_the_best_order_of_all(seed):
    rng = np.random.default_rng(seed)
    tree = vt.Tree.from_linkage(linkage(rng.random((8, 2))))
    D = tied_matrix(rng, 8)
    data = vt.Distances(D) if seed % 2 else vt.Similarities(-D)
    order = compose(tree, data, "none", 8, fill=True).items_by_leaf
    best = min(D[other[:-1], other[1:]].sum() for other in all_orders(tree))
    assert D[order[:-1], order[1:]].sum() == best


def test_the_children_of_a_star_are_sorted_along_their_line():
    X = np.random.default_rng(0).permutation(40)[:, None]
    order = compose(vt.Tree.from_clusters([], 40), vt.Points(X), "none", 40, True).items_by_leaf
    assert (abs(np.diff(X[order, 0])) == 1).all()


@pytest.mark.parametrize("kind", ["dense", "graph", "sparse distances"])
def test_block_means(kind):
    rng = np.random.default_rng(0)
    M = squareform(pdist(rng.random((12, 2))) * (rng.random(66) < 0.3))
    data, D = {
        "dense": (vt.Distances(M), M),
        "graph": (vt.Similarities(sparse.csr_array(M)), -M),
        "sparse distances": (vt.Distances(sparse.csr_array(M)), np.where(M > 0, M, np.inf)),
    }[kind]
    items, indptr = rng.permutation(12), np.array([0, 1, 3, 8, 12])
    blocks = np.split(items, indptr[1:-1])
    expected = np.full((4, 4), np.nan)
    for a, b in product(range(4), repeat=2):
        if values := [D[i, j] for i in blocks[a] for j in blocks[b] if i != j]:
            expected[a, b] = np.mean([value for value in values if value < np.inf] or np.inf)
    np.testing.assert_allclose(block_means(data, items, indptr, sample=5), expected)


def test_colours_follow_the_groups_in_any_order_of_the_leaves():
    few = vt.Tree.from_clusters([[4, 5], [0, 3], [0, 3, 1]], 7)
    scene = compose(few, None, "groups", 10, fill=True)
    assert scene.color[: few.n_items].tolist() == few.groups().tolist()
    assert scene.color[few.lca(0, 1)] == -1

    pairs = np.random.default_rng(0).permutation(60).reshape(-1, 2)
    tree = vt.Tree.from_clusters(pairs, 60)
    for data in None, vt.Points(np.c_[:60]):
        colors = compose(tree, data, "groups", 60, True).color[:60]
        assert colors.tolist() == (tree.groups() % len(PALETTE)).tolist()


# Machado, Oliveira and Fernandes (2009), at full severity, in linear RGB.
VISIONS = {
    "normal": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.mark.parametrize("vision", VISIONS)
@pytest.mark.parametrize(
    "colors", [PALETTE[:8], (*CATEGORIES[:10], OTHER)], ids=["groups", "strips"]
)
def test_the_colours_stay_apart_for_colour_blind_readers(colors, vision):
    rgb = np.array([list(bytes.fromhex(color[1:])) for color in colors]) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    seen = np.clip(linear @ np.transpose(VISIONS[vision]), 0, 1)
    to_xyz = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])
    xyz = seen @ to_xyz.T
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    assert pdist(np.c_[116 * y, 500 * (x - y), 200 * (y - z)]).min() > 15


def test_strips_sort_bin_and_lump_their_classes():
    known = {
        "digit": tuple(str(1 + i % 10) for i in range(60)),
        "age": ("NA", *map(str, range(1, 60))),
        "site": tuple(f"s{i % 45:02}" for i in range(60)),
        "name": tuple(f"x{i}" for i in range(60)),
        "same": ("a",) * 60,
    }
    assert [strip.name for strip in strips_for(None, known, 60)] == ["digit", "site"]
    digit, age, site = strips_for(["digit", "age", "site"], known, 60)
    assert digit.classes == list(map(str, range(1, 11)))
    assert [digit.classes[place] for place in digit.class_of] == list(known["digit"])
    assert age.classes == ["1 to 11", "12 to 23", "24 to 34", "35 to 46", "47 to 59", "missing"]
    assert np.bincount(age.class_of).tolist() == [11, 12, 11, 12, 13, 1]
    assert site.classes == [*(f"s{i:02}" for i in range(40)), "5 more"]
    assert [strip.name for strip in strips_for("name", known, 60)] == ["name"]


@pytest.mark.parametrize(
    ("first", "step", "lowest"),
    [
        (245_551, 1, "245551 to 245554"),
        (2001, 1, "2001 to 2004"),
        (1.23401, 1e-5, "under 1.23405"),
        (20.17, 2.03, "under 30"),
    ],
)
def test_a_strips_ranges_are_told_apart(first, step, lowest):
    (strip,) = strips_for({"x": first + step * np.arange(21)}, {}, 21)
    assert strip.classes[0] == lowest


def test_a_strip_keeps_a_few_doses_apart_and_rare_amounts_from_zero():
    (doses,) = strips_for({"x": [0.5, 1, 2] * 7}, {}, 21)
    assert doses.classes == ["0.5", "1", "2"]
    (amounts,) = strips_for({"x": [0] * 90 + [x + 0.5 for x in range(10)]}, {}, 100)
    assert amounts.classes == ["0", "0.5 to 9.5"]
    assert amounts.class_of.tolist() == [0] * 90 + [1] * 10


def test_numbered_classes_stay_classes_and_no_two_strips_share_a_colour():
    known = {
        "topic": tuple(str(i % 25) for i in range(100)),
        "sex": ("f", "m", "", "nan") * 25,
        "year": tuple(str(2000 + i % 25) for i in range(100)),
        "mass": tuple(str(i / 7) for i in range(100)),
    }
    topic, sex, year, _ = strips = strips_for(None, known, 100)
    assert topic.classes == list(map(str, range(25)))
    assert (sex.classes, sex.colors[-1]) == (["f", "m", "missing"], MISSING)
    assert year.classes[0] == "2000 to 2003"
    colors = [color for strip in strips for color in strip.colors]
    assert len({*colors, *PALETTE}) == len(colors) + len(PALETTE)


@pytest.mark.parametrize("seed", range(20))
def test_each_number_lies_in_the_range_that_names_it(seed):
    rng = np.random.default_rng(seed)
    numbers = 0.25 + rng.lognormal(size=40).round(rng.integers(3)) * 10.0 ** rng.integers(-3, 3)
    (strip,) = strips_for({"x": numbers}, {}, 40)
    for number, place in zip(numbers, strip.class_of, strict=True):
        name = strip.classes[place].replace("under", "0 to").replace("or more", "to inf")
        low, *high = map(float, name.replace(",", "").split(" to "))
        assert low <= number < high[0] if high else number == pytest.approx(low, rel=1e-14)


def test_the_default_measurements_are_those_that_follow_the_groups():
    rng, groups = np.random.default_rng(0), np.arange(90) % 3
    shifts = {"none": 0, "weak": 1, "strong": 9}
    known = {name: tuple(map(str, rng.normal(by * groups))) for name, by in shifts.items()}
    strips = strips_for(None, known, 90, groups=groups)
    assert [strip.name for strip in strips] == ["strong", "weak"]


def test_an_ordered_categorical_is_shaded_in_its_order():
    column = pd.Categorical(["wet", "dry", None, "moist"], ["dry", "moist", "wet"], ordered=True)
    (strip,) = strips_for(pd.DataFrame({"soil": column}), {}, 4)
    assert strip.classes == ["dry", "moist", "wet", "missing"]
    assert strip.colors == [*RAMPS[0][:3], MISSING]


def test_dates_fall_into_ranges_in_their_order():
    days = [str(np.datetime64("2020-12-20") + day) for day in range(49, -1, -1)]
    (strip,) = strips_for(None, {"date": ("", *days)}, 51)
    assert strip.classes[0] == "2020-12-20 to 2020-12-28"
    assert strip.class_of.tolist() == sorted(strip.class_of, reverse=True)
    assert strip.colors[:5] == list(RAMPS[0])


def test_a_word_has_one_colour_in_every_strip_which_the_user_may_choose():
    known = {"a": ("None", "ill", "1"), "b": ("well", "None", "1")}
    a, b = strips_for(["a", "b"], known, 3, {"ill": "red"})
    first, second = (dict(zip(strip.classes, strip.colors, strict=True)) for strip in (a, b))
    assert first["None"] == second["None"] != MISSING
    assert first["1"] != second["1"]
    assert first["ill"] == "#ff0000"
    assert strips_for(["b", "a"], known, 3, {"ill": "red"})[0].colors == b.colors
    with pytest.raises(vt.InputError, match="colour of 'ill' is 'rde'"):
        strips_for(["a"], known, 3, {"ill": "rde"})


def test_large_groups_are_coloured_and_shown_whole_in_spite_of_the_pairs_in_them():
    pairs = np.arange(300).reshape(-1, 6)[:, :2]
    tree = vt.Tree.from_clusters([range(299), range(180), range(180, 294), *pairs], 300)
    scene = compose(tree, None, "auto", 46, fill=False)
    assert scene.group[:300].tolist() == [0] * 180 + [1] * 114 + [-1] * 6
    assert sorted(scene.collapsed.leaf_sizes)[-2:] == [114, 180]
    assert scene.collapsed.topology.n_items <= 4


@pytest.mark.parametrize("seed", range(30))
def test_a_fixed_order_survives_collapsing(seed, random_tree):
    rng = np.random.default_rng(seed)
    tree, budget = random_tree(rng, rng.integers(1, 150)), int(rng.integers(2, 40))
    scene = compose(tree, None, "auto", budget, seed % 2 == 0, tree.order[::-1])
    collapsed = scene.collapsed
    assert scene.items_by_leaf.tolist() == tree.order[::-1].tolist()
    assert collapsed.topology.order.tolist() == list(range(collapsed.topology.n_items))
    assert collapsed.topology.n_items <= budget
    for node in np.flatnonzero(~collapsed.is_remainder):
        real = tree.members(collapsed.full_node[node])
        assert items_under(collapsed, node).tolist() == real.tolist()


def test_items_that_a_cut_attached_have_their_groups_colour():
    strays = make_blobs(12, 4, centers=1, cluster_std=7, random_state=0)[0]
    points = np.vstack([make_blobs(150, 4, random_state=0)[0], strays])
    tree = vt.choose(linkage(points, "average"), points, "dynamic")
    assert len(tree.level().attached)
    assert node_groups(tree, "auto")[:162].tolist() == tree.groups().tolist()


def test_the_method_keeps_a_settings_whole_digits():
    assert "margin = 1234567" in method_text(vt.finest(np.c_[:3], margin=1234567))
