"""`AnnData`, in memory and as an .h5ad file."""

import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse
from scipy.io import mmwrite
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

import validtree as vt
from validtree.cli.main import main

anndata = pytest.importorskip("anndata")

COUNTS = np.random.default_rng(0).poisson(1.5, (40, 8)).astype(np.float32)
GENES = [f"gene{at}" for at in range(8)]
COMPONENTS = PCA(3).fit(COUNTS[:30].astype(float))


def cells_of(rows, with_components=True):
    names = pd.Index([f"cell{at}" for at in rows], dtype=object)
    kinds = pd.Categorical.from_codes(np.array(rows) % 3 - 1, pd.Index(["B", "T"], dtype=object))
    obs = pd.DataFrame({"kind": kinds, "depth": np.float32(0.1)}, names)
    genes = pd.DataFrame(index=pd.Index(GENES, dtype=object))
    cells = anndata.AnnData(sparse.csr_matrix(COUNTS[rows]), obs, genes)
    if with_components:
        cells.obsm["X_pca"] = COMPONENTS.transform(COUNTS[rows])
        cells.varm["PCs"] = COMPONENTS.components_.T
    return cells


def test_components_are_clustered_and_genes_describe():
    cells = cells_of(range(30))
    points = pickle.loads(pickle.dumps(vt.Points(cells)))
    assert repr(points) == "Points(30 items, 3 features of X_pca, euclidean)"
    assert points.original.names == GENES
    assert np.array_equal(points.original.table.toarray(), COUNTS[:30])
    assert points.annotations["kind"][:3] == ("", "B", "T")
    assert points.annotations["depth"][0] == "0.1"
    tree = vt.finest(cells)
    assert tree == vt.finest(vt.Points(cells.obsm["X_pca"], labels=cells.obs_names))
    assert tree.data_settings["sheet"] == "X_pca"


def test_stored_components_are_not_resampled():
    with pytest.raises(vt.InputError, match='use_rep="X"'):
        vt.bootstrap(cells_of(range(30)))


def test_the_matrix_can_be_chosen():
    cells = cells_of(range(30))
    cells.layers["twice"] = 2 * cells.X
    expected = pdist(COUNTS[:30].astype(float))
    np.testing.assert_allclose(vt.Points(cells, use_rep="twice").condensed(), 2 * expected)
    np.testing.assert_allclose(vt.Points(cells_of(range(30), False)).condensed(), expected)
    assert set(vt.Points(cells, transform="log1p", most_variable=4).features) < set(GENES)
    with pytest.raises(vt.InputError, match="one of X, X_pca, twice"):
        vt.Points(cells, use_rep="X_umap")


def test_new_cells_are_projected_on_the_old_components():
    new = cells_of(range(30, 40), False)[:, ::-1].copy()
    new.obsm["X_pca"] = PCA(3).fit_transform(COUNTS[30:])  # which lie in another space
    both = vt.Points(cells_of(range(30))).with_new(new)
    np.testing.assert_allclose(both.values, COMPONENTS.transform(COUNTS), atol=1e-6)
    assert both.labels[30] == "cell30"


def test_a_file(tmp_path, read):
    cells = cells_of(range(30))
    with anndata.settings.override(allow_write_nullable_strings=True):
        cells.write_h5ad(tmp_path / "cells.h5ad")
    content = (tmp_path / "cells.h5ad").read_bytes()
    for points in read(content), vt.Points(anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")):
        assert np.array_equal(points.condensed(), vt.Points(cells).condensed())
        assert (points.use_rep, points.original.names) == ("X_pca", GENES)
        assert points.annotations == vt.Points(cells).annotations
    assert read(content, sheet="X").features == GENES
    with pytest.raises(vt.InputError, match="cut short"):
        read(content[:-2000])
    with pytest.raises(vt.InputError, match="HDF5"):
        vt.read_tree(tmp_path / "cells.h5ad")


def test_a_command_writes_the_groups_to_a_copy_of_the_cells(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = cells_of(range(30))
    cells.obs["validtree_group"] = 7
    with anndata.settings.override(allow_write_nullable_strings=True):
        cells.write_h5ad("cells.h5ad")
    content = (tmp_path / "cells.h5ad").read_bytes()
    np.save("cells.npy", COUNTS)

    def run(source, target):
        words = f"linkage {source} --method ward --k 3 -o {target}"
        return CliRunner().invoke(main, words).output

    assert "obs['validtree_group_']" in run("cells.h5ad", "out.h5ad")
    copy = anndata.read_h5ad("out.h5ad")
    groups = vt.Tree.from_linkage(vt.linkage(vt.Points(cells), "ward")).cut(3)
    assert copy.obs.pop("validtree_group_").tolist() == list(map(str, groups))
    assert copy.obs.to_csv() == cells.obs.to_csv()
    assert (copy.X != cells.X).nnz == 0
    assert np.array_equal(copy.varm["PCs"], cells.varm["PCs"])
    assert "never overwritten" in run("cells.h5ad", "./cells.h5ad")
    assert (tmp_path / "cells.h5ad").read_bytes() == content
    assert "copy of the data" in run("cells.npy", "other.h5ad")


def test_a_command_takes_cell_rangers_folder_and_never_writes_over_its_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mmwrite("matrix.mtx", sparse.coo_array(COUNTS.T))
    (tmp_path / "barcodes.tsv").write_text("".join(f"cell{at}\n" for at in range(len(COUNTS))))
    (tmp_path / "features.tsv").write_text("".join(f"{x}\t{x}\tGene Expression\n" for x in GENES))

    def run(words):
        return CliRunner().invoke(main, words).output

    assert "Wrote out.h5ad" in run("linkage . --k 2 -o out.h5ad -o tree.json")
    assert anndata.read_h5ad("out.h5ad").obs["validtree_group"].nunique() == 2
    assert "In a group" in run("assign tree.json . .")
    assert "never overwritten" in run("linkage . -o barcodes.tsv")


def test_a_backed_matrix_is_read_only_for_its_genes(tmp_path):
    with anndata.settings.override(allow_write_nullable_strings=True):
        cells_of(range(30)).write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    described, undescribed = vt.Points(backed[5:]), vt.Points(backed)
    assert np.array_equal(described.original.table.toarray(), COUNTS[5:30])
    backed.file.close()
    assert undescribed.condensed().size == 30 * 29 // 2
    with pytest.raises(vt.InputError, match="file was closed"):
        undescribed.original  # noqa: B018


def test_raw_has_its_own_genes():
    cells = cells_of(range(30))
    cells.raw = cells
    points = vt.Points(cells[:, :3], use_rep="raw")
    assert points.features == points.original.names == GENES
    np.testing.assert_allclose(points.condensed(), pdist(COUNTS[:30].astype(float)))


def test_components_under_scanpy_2s_key():
    cells = cells_of(range(30))
    cells.obsm["pca"], cells.varm["pca"] = cells.obsm.pop("X_pca"), cells.varm.pop("PCs")
    both = vt.Points(cells).with_new(cells_of(range(30, 40), False))
    np.testing.assert_allclose(both.values, COMPONENTS.transform(COUNTS), atol=1e-6)


def cells_with_their_own_components():
    new, own = cells_of(range(30, 40)), PCA(3).fit(COUNTS[30:])
    new.obsm["X_pca"], new.varm["PCs"] = own.transform(COUNTS[30:]), own.components_.T
    return new


def test_new_cells_are_projected_when_wrapped_as_points():
    both = vt.Points(cells_of(range(30))).with_new(vt.Points(cells_with_their_own_components()))
    np.testing.assert_allclose(both.values, COMPONENTS.transform(COUNTS), atol=1e-6)


def test_components_of_another_pca_are_refused():
    cells = cells_of(range(30))
    cells.X = cells.X.power(2)
    points, new = vt.Points(cells), cells_with_their_own_components()
    with pytest.raises(vt.InputError, match="a PCA of their own"):
        points.with_new(new)
    for accepted in new.obsm["X_pca"], cells_of(range(30, 40))[:, 2:]:
        assert points.with_new(accepted).n_items == 40


def test_a_lazy_sparse_matrix():
    dask = pytest.importorskip("dask.array")
    cells = cells_of(range(30), False)
    expected = vt.Points(cells).condensed()
    cells.X = dask.from_array(cells.X, chunks=(8, -1), asarray=False)
    np.testing.assert_array_equal(vt.Points(cells).condensed(), expected)
    assert vt.Points(cells).with_new(cells).n_items == 60


def test_odd_cells():
    cells = cells_of(range(2))
    cells.obs["chains"] = [["a", "b"], None]
    assert vt.Points(cells).annotations["chains"] == ("['a', 'b']", "")
    more = pd.DataFrame({"site": ["b", "a"]}, ["cell1", "cell0"])
    assert vt.Points(cells, annotations=more).annotations["site"] == ("a", "b")
    with pytest.raises(vt.InputError, match="no items"):
        vt.Points(cells[:0])
    with pytest.raises(vt.InputError, match="obsp"):
        vt.Distances(cells)


def test_genes_can_be_chosen_from_a_file(tmp_path):
    cells = cells_of(range(30))
    cells.raw = cells
    with anndata.settings.override(allow_write_nullable_strings=True):
        cells[:, :4].copy().write_h5ad(path := tmp_path / "cells.h5ad")
    for genes, sheet in ([2, 0], None), ([7, 1], "raw"):
        points = vt.read(path, features=[GENES[at] for at in genes], sheet=sheet)
        np.testing.assert_allclose(points.condensed(), pdist(COUNTS[:30, genes]))
        assert "kind" in points.annotations
    with pytest.raises(vt.InputError, match=r"X lacks the genes 'gene7'\. All are in sheet='raw'"):
        vt.read(path, features="gene7")
    with pytest.raises(vt.InputError, match="X_pca has no genes"):
        vt.read(path, features="gene1", sheet="X_pca")


def test_raw_counts_of_uneven_depth_need_a_choice():
    counts = np.random.default_rng(0).poisson(np.arange(1, 21)[:, None], (20, 100))
    cells = anndata.AnnData(sparse.csr_matrix(counts.astype(np.float32)))
    with pytest.raises(vt.InputError, match=r"raw counts.*lognormalize"):
        vt.finest(cells)
    for choice in {"transform": "lognormalize"}, {"use_rep": "X"}, {"metric": "cosine"}:
        assert vt.Points(cells, **choice).n_items == 20
    cells.X = cells.X.log1p()
    assert vt.Points(cells).n_items == 20


@pytest.mark.parametrize("use_rep", ["X", "X_pca"])
def test_new_cells_must_be_as_raw_as_the_old(use_rep):
    raw, scaled = cells_of(range(30)), cells_of(range(30))
    scaled.X, scaled.obsm["X_pca"] = raw.X / 3, raw.obsm["X_pca"] / 3
    with pytest.raises(vt.InputError, match="new cells are raw counts"):
        vt.Points(scaled, use_rep=use_rep).with_new(raw)
    with pytest.raises(vt.InputError, match="old cells are raw counts"):
        vt.Points(raw, use_rep=use_rep).with_new(scaled)


@pytest.mark.parametrize("is_dense", [False, True])
@pytest.mark.parametrize("options", [{}, {"transform": "lognormalize"}])
def test_a_few_absent_genes_count_as_undetected(options, is_dense):
    points, new = vt.Points(cells_of(range(30)), **options), cells_of(range(30, 40), False)
    zeroed = new.copy()
    zeroed.X = COUNTS[30:] * (np.arange(8) > 1)
    new.X = new.X.toarray() if is_dense else new.X
    with pytest.warns(UserWarning, match="lack 2 of the 8 genes in use, which count as 0"):
        np.testing.assert_allclose(
            points.with_new(new[:, 2:]).condensed(), points.with_new(zeroed).condensed()
        )
    with pytest.raises(vt.InputError, match=r"lack 3 of the 8 genes.*another kind"):
        points.with_new(new[:, 3:])


def test_maps_are_the_numeric_planes_of_obsm():
    cells = cells_of(range(30))
    cells.obsm["X_umap"], cells.obsm["words"] = COUNTS[:30, :2], np.full((30, 2), "a")
    ((key, plane),) = vt.Points(cells).maps.items()
    assert (key, plane.tolist()) == ("X_umap", COUNTS[:30, :2].tolist())
    assert vt.Points(COUNTS).maps == {}


def test_a_gap_does_not_make_new_counts_look_normalised():
    new = anndata.AnnData(np.where(np.eye(1, 8, dtype=bool), np.nan, COUNTS[:1]))
    old = vt.Points(anndata.AnnData(COUNTS), missing="pairwise")
    assert old.with_new(new).condensed()[len(COUNTS) - 1] == 0
