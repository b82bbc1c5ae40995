"""Principal components of a dense or sparse table, as a step that projects any rows on them.

scikit-learn finds the axes: from the covariances of a tall dense table, and otherwise by ARPACK,
which centres a sparse table implicitly. Standardising is folded into the axes, so that a sparse
table is never made dense.
"""

from typing import Any, NamedTuple

import numpy as np

from validtree.data.features.columns import refuse_cells, stored_values
from validtree.data.numbers import is_sparse
from validtree.data.sparse import with_values
from validtree.runtime.arrays import Floats
from validtree.runtime.blas import single_threaded_blas
from validtree.runtime.errors import InputError, check_whole
from validtree.runtime.wording import counted

_WIDEST_FOR_COVARIANCES = 2000


class Projection(NamedTuple):
    """The (d,) means and (d, k) loadings of k principal components, in the features' own units."""

    mean: Floats
    loadings: Floats

    @classmethod
    def of(cls, table: Any, count: int, deviations: Floats, standardize: bool) -> "Projection":
        """Return the first components of a table whose columns have these standard deviations."""
        from sklearn.decomposition import PCA

        check_whole("components", count, 1)
        _refuse_gaps(table)
        n, d = table.shape
        if count >= min(n, n_varying := int(np.count_nonzero(deviations))):
            raise InputError(
                f"components must be fewer than the {counted(n, 'item')} and the "
                f"{counted(n_varying, 'varying feature')}; got {count}."
            )
        weights = 1 / np.where(
            deviations > 0, deviations if standardize else deviations.max(), np.inf
        )
        mean = np.ravel(table.mean(axis=0))
        if is_sparse(table):
            scaled = with_values(table, table.data * weights[table.indices])
        else:
            scaled = table - mean
            scaled *= weights
        is_tall = not is_sparse(table) and d <= min(n, _WIDEST_FOR_COVARIANCES)
        solver = "covariance_eigh" if is_tall else "arpack"
        pca = PCA(count, copy=False, svd_solver=solver, random_state=0)
        with single_threaded_blas():  # or the last bits would depend on the threads
            axes = pca.fit(scaled).components_.T
        return cls(mean, np.ascontiguousarray(axes * weights[:, None] if standardize else axes))

    def apply(self, table: Any) -> Floats:
        """Return the rows' scores. BLAS is avoided, because it may round equal rows differently."""
        _refuse_gaps(table)
        if is_sparse(table):
            return np.asarray(table @ self.loadings - self.mean @ self.loadings)
        return np.asarray(np.einsum("ij,jk->ik", table - self.mean, self.loadings))


def _refuse_gaps(table: Any) -> None:
    fault = "is missing, and principal components need every value. Fill in means, or drop it"
    refuse_cells(table, np.isnan(stored_values(table)), fault)
