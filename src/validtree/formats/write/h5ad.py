"""A copy of the cells as an .h5ad file, with a tree's groups among the cells' annotations."""

from pathlib import Path

import numpy as np
import pandas as pd

from validtree.formats.content import is_folder, naming, open_file
from validtree.formats.parsers.h5ad import read_cells
from validtree.formats.write.tables import Column, extended, group_columns
from validtree.formats.write.targets import StrPath, replacing
from validtree.runtime.errors import InputError
from validtree.tree.tree import Tree

_PREFIX = "validtree_"


def write_cells(tree: Tree, source: StrPath, path: StrPath) -> list[str]:
    """Write the cells of `source` with the tree's groups in `obs`; return the new columns' names.

    The tree has the cells in the file's order.
    """
    import anndata  # type: ignore[import-untyped]

    with naming(source):
        cells = read_cells(Path(source) if is_folder(source) else open_file(source)[0])
    if tree.n_items != cells.n_obs:
        raise InputError(f"The tree is not of the {cells.n_obs:,} cells of {source}.")
    old = dict.fromkeys(cells.obs.columns)
    own = {_PREFIX + name: _for_obs(column) for name, column in group_columns(tree).items()}
    new = {name: column for name, column in extended(dict(old), own).items() if name not in old}
    cells.obs = cells.obs.assign(**new)
    with replacing(path) as draft, anndata.settings.override(allow_write_nullable_strings=True):
        cells.write_h5ad(draft, convert_strings_to_categoricals=False)
    return list(new)


def _for_obs(column: Column) -> object:
    """Return groups and words as categories of text, as scanpy's plots and tests expect."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "bf":
        return column
    codes, values = pd.factorize(np.asarray(column), sort=True)
    return pd.Categorical.from_codes(codes, pd.Index(list(map(str, values)), dtype=object))
