"""Cell Ranger's folder and its HDF5 file give the same cells."""

import gzip
import io

import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmwrite

import validtree as vt

COUNTS = np.array([[1, 0, 3], [0, 5, 0], [2, 2, 0], [90, 70, 80]])
BARCODES = ("AAAC-1", "AAAG-1", "AACT-1")
FEATURES = {
    "id": ["ENSG1", "ENSG2", "ENSG3", "CD4_A"],
    "name": ["CD3E", "TBCE", "TBCE", "CD4"],
    "feature_type": ["Gene Expression"] * 3 + ["Antibody Capture"],
}


@pytest.fixture
def folder(tmp_path):
    mmwrite(matrix := io.BytesIO(), sparse.coo_array(COUNTS))
    files = {
        "matrix.mtx": matrix.getvalue(),
        "barcodes.tsv": "\n".join(BARCODES).encode(),
        "features.tsv": "\n".join(map("\t".join, zip(*FEATURES.values(), strict=True))).encode(),
    }
    for name, content in files.items():
        (tmp_path / f"{name}.gz").write_bytes(gzip.compress(content))
    return tmp_path


@pytest.fixture
def hdf5(tmp_path):
    matrix = sparse.csc_array(COUNTS)
    with h5py.File(path := tmp_path / "counts.h5", "w") as file:
        for key in "data", "indices", "indptr", "shape":
            file[f"matrix/{key}"] = np.array(getattr(matrix, key), np.uint32)
        file["matrix/barcodes"] = np.array(BARCODES, "S")
        for key, texts in FEATURES.items():
            file[f"matrix/features/{key}"] = np.array(texts, "S")
    return path


@pytest.mark.parametrize("form", ["folder", "hdf5"])
def test_the_items_are_cells_and_the_features_genes(request, form):
    with pytest.warns(vt.ReadWarning, match="left out 1 feature of 'Antibody Capture'"):
        cells = vt.read(request.getfixturevalue(form))
    assert (cells.labels, cells.features) == (BARCODES, ["CD3E", "TBCE", "TBCE-1"])
    np.testing.assert_array_equal(sparse.csr_array(cells.values).toarray(), COUNTS[:3].T)


def test_the_matrix_alone_points_to_its_folder(folder):
    with pytest.warns(vt.ReadWarning) as caught:
        vt.read(folder / "matrix.mtx.gz")
    assert "The items are genes" in str(caught[-1].message)


def test_a_folder_whose_files_do_not_fit_is_refused(folder):
    (folder / "barcodes.tsv.gz").unlink()
    with pytest.raises(vt.InputError, match=r"one barcodes\.tsv\.gz\. This has none"):
        vt.read(folder)
    (folder / "barcodes.tsv").write_text("AAAC-1\n")
    with pytest.raises(vt.InputError, match="4 × 3, and it lists 4 features and 1 barcode"):
        vt.read(folder)
