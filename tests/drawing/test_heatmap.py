"""`heatmap`: what lies where, read back from the figure."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.stats import zscore

import validtree as vt
from validtree.drawing.figure_file import figure_files

from figure_probes import assert_apart, legend_texts, lines, new_figure, texts


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    values = (
        rng.normal(size=(10, 5))
        + np.outer(np.arange(10) % 2, [9, -9, 9, -9, 0])
        - [4, -4, 4, -4, 0]
    )
    return pd.DataFrame(values, [f"r{i}" for i in range(10)], [f"c{j}" for j in range(5)])


def drawn(data, *trees, **options):
    figure = vt.heatmap(data, *trees, figure=new_figure(), **options)
    figure.draw_without_rendering()
    return figure.axes[0]


def places(ax, upright):
    """Each label of the columns or of the rows, and where it stands."""
    found = [text for text in texts(ax, "label") if bool(text.get_rotation()) == upright]
    return {text.get_text(): text.get_position()[not upright] for text in found}


def cells(ax):
    """The value that the image has at each row's and column's label."""
    rows, columns, image = places(ax, False), places(ax, True), ax.images[0]
    (_, width, height, _), pixels = image.get_extent(), image.get_array().filled(np.nan)
    at = (
        (np.array(list(side.values())) * count / length).astype(int)
        for side, count, length in zip((rows, columns), pixels.shape, (height, width), strict=True)
    )
    return pd.DataFrame(pixels[np.ix_(*at)], list(rows), list(columns))


def assert_shows(ax, expected):
    np.testing.assert_allclose(cells(ax).loc[expected.index, expected.columns], expected)


@pytest.mark.parametrize(("scale", "axis"), [("auto", None), ("rows", 1), ("columns", 0)])
def test_each_value_stands_at_its_labels(frame, scale, axis):
    frame.iloc[2, 3] = np.nan
    ax = drawn(frame, scale=scale, row_groups=2, column_groups=3)
    if axis is not None:
        frame[:] = zscore(frame.to_numpy(), axis, ddof=1, nan_policy="omit")
    assert_shows(ax, frame)
    assert ax.images[0].norm(0) == 0.5
    assert "missing" in legend_texts(ax)
    assert ax.images[1].get_array().count() == pytest.approx(ax.images[0].get_array().count() / 49)


def test_columns_of_different_levels_are_scaled_unless_told_not_to_be(frame):
    frame += [20, 100, 300, 500, 900]
    frame["flat"] = 0.1
    assert_shows(drawn(frame), ((frame - frame.mean()) / frame.std()).assign(flat=0.0))
    ax = drawn(frame, scale="none")
    assert_shows(ax, frame)
    assert ax.images[0].cmap.name == "YlGnBu"


def test_given_trees_are_matched_by_label_and_false_keeps_the_order(frame):
    tree = vt.Tree.from_clusters([["r0", "r7", "r9"]], labels=frame.index[::-1])
    ax = drawn(frame, tree, False)
    assert_shows(ax, frame)
    assert list(cells(ax).columns) == list(frame.columns)
    assert np.ptp(cells(ax).index.get_indexer(["r0", "r7", "r9"])) == 2
    assert_shows(drawn(frame, False, linkage(frame.T)), frame)


def test_a_made_tree_is_solid_just_where_it_is_valid(frame):
    ax = drawn(frame, columns=False)
    audited = vt.audit(linkage(frame, "ward"), frame)
    valid = audited.cluster_nodes[audited.values["valid"][audited.cluster_nodes]]
    solid = [line for line, patch in lines(ax, "branches") if patch.get_edgecolor()[3] == 1]
    at = places(ax, False)
    middles = [np.mean([at[frame.index[item]] for item in audited.members(node)]) for node in valid]
    assert sorted(line[-1, 1] for line in solid)[::2] == pytest.approx(sorted(middles))
    assert f"Valid: {len(valid)} of 8 clusters" in legend_texts(ax)


def test_marked_groups_stand_apart_under_their_numbers(marked):
    values = marked.groups()[:, None] + np.zeros(3)
    ax = drawn(values, marked, False)
    pixels, height = ax.images[0].get_array()[:, 0], ax.images[0].get_extent()[2]
    assert len(np.ma.clump_unmasked(pixels)) == len(texts(ax, "group")) == 3
    for text in texts(ax, "group"):
        assert pixels[int(text.get_position()[1] / height * len(pixels))] == int(text.get_text())
    assert "distinct (2 groups): noise cannot explain it" in legend_texts(ax)


def test_many_rows_get_the_groups_of_cluster():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(180, 3)) + 12 * np.eye(3)[np.arange(180) % 3]
    assert "distinct (3 groups): noise cannot explain it" in legend_texts(drawn(values))
    assert len(texts(drawn(values, row_groups=5), "group")) == 5


def test_like_items_stand_together_where_the_tree_leaves_them_open():
    values = np.random.default_rng(0).integers(2, size=(400, 1)) + np.zeros(2)
    column = drawn(values, vt.Tree.from_clusters([], 400), False).images[0].get_array()[:, 0]
    assert np.count_nonzero(np.diff(column)) == 1


def test_strips_follow_their_items_in_colours_of_their_own(frame):
    parity = pd.Series(["even", "odd"] * 5, frame.index)[::-1]
    ax = drawn(frame, annotations={"parity": parity}, column_annotations={"c": list("ppqqq")})
    assert legend_texts(ax)[:4] == ["even", "odd", "p", "q"]
    assert len({to_hex(patch.get_facecolor()) for _, patch in lines(ax, "strip")}) == 4
    even = lines(ax, "strip")[0][0][:, 1]
    inside = {name for name, y in places(ax, False).items() if even.min() < y < even.max()}
    first = to_hex(lines(ax, "strip")[0][1].get_facecolor())
    assert set(parity[list(inside)]) == {"even" if first == "#6e62c9" else "odd"}


@pytest.mark.parametrize("wrap", [pd.DataFrame, vt.Similarities])
def test_signed_correlations_have_one_order_and_a_scale_from_minus_one_to_one(frame, wrap):
    ax = drawn(wrap(frame.corr()))
    assert_shows(ax, frame.corr())
    assert list(cells(ax).index) == list(cells(ax).columns)
    assert ax.images[0].get_clim() == (-1, 1)


def test_white_stays_at_zero_between_uneven_limits(frame):
    image = drawn(frame, limits=(-1, 4)).images[0]
    assert min(image.to_rgba(0.0)[:3]) > 0.95
    assert image.colorbar.extend == "both"


def test_many_rows_are_averaged_and_make_a_small_file(chain):
    n = 20_000
    values = np.c_[np.arange(n) % 2, np.random.default_rng(0).random((n, 30))]
    ax = drawn(values, False, False, scale="none")
    assert abs(ax.images[0].get_array()[:-1, 0] - 0.5).max() < 0.03
    assert "Means of 17 rows" in legend_texts(ax)
    (pdf,) = figure_files(["pdf"], lambda figure: vt.heatmap(values, chain(n), figure=figure))
    assert len(pdf) < 1e6


def test_texts_stay_text_apart_and_inside_the_figure(awkward):
    ax = drawn(awkward, title=r"$\oops$")
    assert_apart(texts(ax, "label"))
    whole = ax.get_tightbbox()
    assert ax.figure.bbox.contains(*whole.p0)
    assert ax.figure.bbox.contains(*whole.p1)
    (svg,) = figure_files(["svg"], lambda figure: vt.heatmap(awkward, figure=figure))
    assert {*awkward.labels, "$kind$"} <= {tag.text for tag in ElementTree.fromstring(svg).iter()}


@pytest.mark.parametrize(
    "values",
    [[[2.0]], [[0, 1, 3]], np.zeros((4, 3)), -np.ones((4, 3)), sparse.csr_array(np.eye(5, 3))],
    ids=["one cell", "one row", "zeros", "constant", "sparse"],
)
def test_degenerate_tables(values):
    expected = values.toarray() if sparse.issparse(values) else np.array(values)
    ax = drawn(values)
    np.testing.assert_array_equal(np.sort(cells(ax), None), np.sort(expected, None))
    assert np.diff(ax.images[0].get_clim()) > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scale": "row"}, "Did you mean 'rows'"),
        ({"columns": vt.Tree([2, 2, 2])}, "tree of the columns.*2 items and the data has 5"),
        ({"rows": False, "row_groups": 2}, "no tree to cut"),
        ({"limits": (1, 1)}, "a lower and a higher"),
        ({"cmap": "virdis"}, "'viridis'"),
        ({"size": 5}, "a width and a height"),
        ({"column_annotations": {"a": [1]}}, "1 values of 'a' for 5"),
    ],
)
def test_bad_options_are_named(frame, options, message):
    with pytest.raises(vt.InputError, match=message):
        drawn(frame, **options)


def test_gowers_distance_shows_numbers_and_each_answer_as_a_column(frame):
    assert_shows(drawn(vt.Points(frame, "gower")), frame)
    mixed = frame.assign(kind=[*"ababababa", None])
    expected = frame.assign(**{"kind=a": [1, 0] * 4 + [1, np.nan]})
    assert_shows(drawn(vt.Points(mixed, "gower"), scale="none"), expected)
    with pytest.raises(vt.InputError, match="letters or alleles"):
        drawn(vt.Points([list("AC"), list("AG")], "mismatches"))


@pytest.fixture
def genes():
    """Genes by samples, in three modules, with levels that differ by more than their patterns."""
    rng = np.random.default_rng(0)
    patterns = 3 * np.eye(3).repeat(4, axis=1)[np.arange(150) % 3]
    values = patterns + rng.normal(0, 0.3, (150, 12)) + rng.uniform(0, 20, (150, 1))
    return pd.DataFrame(values, [f"g{i}" for i in range(150)], [f"s{j}" for j in range(12)])


def test_rows_are_scaled_only_if_the_metric_ignores_their_levels(genes):
    few = genes[:20]
    assert_shows(drawn(few), few)
    scores = few.apply(lambda row: (row - row.mean()) / row.std(), axis=1)
    assert_shows(drawn(vt.Points(few, "correlation")), scores)


@pytest.mark.parametrize("units", [[1, 1, 1, 1, 1], [1, 1, 1, 1, 1000]])
def test_means_and_markers_do_not_change_the_groups(units):
    values = np.random.default_rng(0).normal(size=(40, 5)) * [4, 1, 1, 1, 1]
    values = (values + np.array([0, 0, 0, 0, 3])) * units
    views = {}, {"means": True}, {"markers": 1}
    plain, *others = (drawn(values, row_groups=3, **view).figure.row_tree for view in views)
    assert [tree.groups().tolist() for tree in others] == [plain.groups().tolist()] * 2


@pytest.mark.parametrize("components", [None, 2])
@pytest.mark.parametrize("markers", [None, ["c4", "c0"]])
def test_features_are_shown_even_if_projected_or_left_out(frame, components, markers):
    amounts = frame - frame.min()
    steps = {"transform": "sqrt,standardize", "most_variable": 4, "components": components}
    shown = cells(drawn(vt.Points(amounts, **steps), markers=markers, scale="none"))
    assert set(shown.columns) == set(markers or ["c0", "c1", "c2", "c3"])
    scores = np.sqrt(amounts).apply(zscore, ddof=1)
    np.testing.assert_allclose(shown, scores.loc[shown.index, shown.columns], atol=1e-5)


def test_a_small_group_does_not_set_the_scale_of_means():
    values = np.eye(2)[[0] * 48 + [1] * 2]
    tree = vt.choose(vt.Tree.from_clusters([range(48), [48, 49]], 50), n_clusters=2)
    assert drawn(values, tree, means=True).images[0].get_clim() == (-2, 2)


def test_groups_have_the_numbers_of_the_trees_own_order(frame):
    tree = vt.Tree.from_linkage(linkage(frame), labels=frame.index)
    shown = drawn(frame[::-1], tree, row_groups=2).figure.row_tree
    assert shown.reorder(tree.labels).groups().tolist() == tree.cut(2).tolist()


def test_markers_are_told_by_place_and_their_means_are_in_their_own_units():
    values = (
        np.array([[254_000, 0.0123, 1]] * 3 + [[146_000, 0.0461, 1]] * 3)
        * np.c_[[1.01, 1, 0.99] * 2]
    )
    data = vt.Points(pd.DataFrame(values, columns=list("aba")), transform="standardize")
    tree = vt.choose(vt.Tree.from_clusters([range(3), range(3, 6)], 6), n_clusters=2)
    written = [text.get_text() for text in texts(drawn(data, tree, markers=1, means=True), "mean")]
    assert sorted(written) == ["0.012", "0.046", "1.5e5", "2.5e5"]
    assert "z-score" in {x.get_text() for x in drawn(data, markers="b", scale="none").texts}


def test_items_are_the_columns_if_their_tree_is_given_for_those(genes):
    samples = vt.Points(genes.T, transform="standardize", annotations={"kind": list("aab") * 4})
    ax = drawn(samples, columns=vt.finest(samples), annotations="kind")
    assert set(places(ax, True)) == set(genes.columns)
    assert {"kind", "z-score"} <= {text.get_text() for text in ax.texts}
    assert [text.split(",")[0] for text in places(ax, False)] == ["50 features"] * 3
    assert ax.figure.row_tree.groups().tolist() == [0, 1, 2] * 50
    few = genes[:7]
    ax = drawn(few.T, columns=linkage(few.T), scale="rows")
    assert_shows(ax, few.apply(lambda row: (row - row.mean()) / row.std(), axis=1))


def test_the_trees_come_back_marked_as_they_are_drawn(frame):
    figure = vt.heatmap(frame, columns=False, row_groups=2, figure=new_figure())
    assert figure.row_tree.groups().tolist() == [0, 1] * 5
    assert figure.column_tree is None


def test_abundances_show_a_diagonal_and_only_absence_is_white():
    counts = pd.DataFrame(np.maximum(0, 9 - 4 * abs(np.c_[:12] - np.arange(12))) ** 3)
    shuffled = counts[np.random.default_rng(0).permutation(12)].rename(columns=str)
    ax = drawn(shuffled, vt.Tree.from_clusters([range(k) for k in range(2, 12)], 12))
    assert list(cells(ax).columns) == list(cells(ax).index)
    assert ax.images[0].to_rgba(0.0)[:3] == (1, 1, 1)
    assert min(ax.images[0].to_rgba(1.0)[:3]) < 0.85


def test_means_are_coloured_as_z_scores_and_written_in_their_own_units(marked):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(marked.groups()), "y": rng.normal(500, 90, 330)})
    tree = marked.replace(
        marks=[marked.level()._replace(nodes=marked.level().nodes[1:])], default_level=0
    )
    ax = drawn(vt.Points(frame, transform="standardize"), tree, means=True)
    groups = [int(text.get_text()) for text in texts(ax, "group")]
    scores = ((frame - frame.mean()) / frame.std()).groupby(tree.groups()).mean()
    np.testing.assert_allclose(cells(ax), scores.loc[groups], rtol=1e-5)
    means = frame.groupby(tree.groups()).mean().loc[groups]
    written = [text for x, y in means.to_numpy() for text in (f"{x:.2f}", f"{y:.0f}")]
    assert [text.get_text() for text in texts(ax, "mean")] == written
    assert "In no group, and not shown: 60" in legend_texts(ax)
    with pytest.raises(vt.InputError, match="Means need groups"):
        drawn(frame[:9], means=True)


def test_markers_are_counted_for_each_group_or_named(genes):
    samples, tree = genes.T, vt.Tree.from_clusters(np.arange(12).reshape(3, 4), 12)
    ax = drawn(samples, tree.replace(marks=[tree.size == 4]), markers=2)
    along = [int(text.get_text()) for text in texts(ax, "group")]
    assert [int(gene[1:]) % 3 for gene in cells(ax).columns] == list(np.repeat(along, 2))
    assert_shows(drawn(samples, markers=["g7", "g2"], scale="none"), samples[["g7", "g2"]])
    for markers, message in (["g2x"], "Did you mean 'g2'"), (2, "Markers need groups"):
        with pytest.raises(vt.InputError, match=message):
            drawn(samples, markers=markers)


@pytest.mark.parametrize("as_table", [np.asarray, sparse.csr_matrix])
def test_cells_show_their_groups_marker_genes_and_not_their_components(marked, as_table):
    anndata, groups = pytest.importorskip("anndata"), marked.groups()
    rng = np.random.default_rng(0)
    counts = rng.poisson(1 + 9 * (np.arange(120) // 5 == groups[:, None])).astype(np.float32)
    data = anndata.AnnData(as_table(counts), obsm={"X_pca": rng.normal(size=(330, 4))})
    data.var_names = [f"{gene // 5}-{gene}" for gene in range(120)]
    ax = drawn(data, marked, means=True)
    along = [text.get_text() for text in texts(ax, "group")]
    assert [gene.split("-")[0] for gene in cells(ax).columns] == list(np.repeat(along, 5))
    assert set(places(drawn(data[:, 50:53], marked), True)) == set(data.var_names[50:53])
    assert set(data.var_names[:15]) < set(places(drawn(data, False), True))
