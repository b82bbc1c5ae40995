"""A user's `connectivity`, in any of its forms, as the edges of a connected graph of the items."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from validtree.data.arrow import from_arrow
from validtree.data.base import Data
from validtree.data.labels import repeated
from validtree.data.matrices import Distances, Similarities
from validtree.data.matrix.graph import Graph
from validtree.data.numbers import as_numbers, is_frame, is_sparse
from validtree.data.sparse import canonical_csr
from validtree.runtime.arrays import Ints
from validtree.runtime.errors import InputError

_FORMS = 'connectivity must be "ordered", a square matrix, a graph, or pairs of labels'


class Edges(NamedTuple):
    """Pairs of neighbours, each listed once, and sorted. Both arrays are (m,), `low < high`."""

    low: Ints
    high: Ints


def is_ordered(connectivity: Any) -> bool:
    """Return whether a connectivity says that the items form a sequence."""
    return isinstance(connectivity, str) and connectivity == "ordered"


def as_edges(connectivity: Any, data: Data) -> Edges:
    """Return the neighbours among the data's items. Refuse a graph that is in several pieces."""
    n = data.n_items
    if is_ordered(connectivity):
        return Edges(np.arange(n - 1), np.arange(1, n))
    from scipy.sparse import coo_array

    first, second = _pairs(connectivity, data)
    apart = first != second
    ends = np.minimum(first, second)[apart], np.maximum(first, second)[apart]
    upper = coo_array((np.ones(len(ends[0]), bool), ends), shape=(n, n)).tocsr()
    _check_connected(upper, data)
    return Edges(np.repeat(np.arange(n), np.diff(upper.indptr)), upper.indices.astype(np.int64))


def _pairs(given: Any, data: Data) -> Ints:
    """Return the (2, m) item numbers of the pairs that are given, in any order and with repeats."""
    if isinstance(given, str | PathLike):
        raise InputError(
            f'{_FORMS}; got {str(given)!r}. For a file, pass read(path, "similarities").'
        )
    if isinstance(given, Distances | Similarities):
        return _pairs_of_data(given, data)
    if is_sparse(given):
        return _pairs_of_matrix(canonical_csr(given), data.n_items)
    if hasattr(given, "adjacency"):  # NetworkX
        return _named_pairs(given.edges(), data, also_named=given)
    if isinstance(given, Mapping):
        pairs = ((name, other) for name in given for other in _as_several(given[name]))
        return _named_pairs(pairs, data, also_named=given)
    if not np.iterable(given):
        raise InputError(f"{_FORMS}; got {given!r}.")
    return _pairs_of_table(from_arrow(given), data)


def _as_several(neighbors: Any) -> Iterable[Any]:
    """Return a mapping's value as names. It may be a single one, which must not be spelled out."""
    return [neighbors] if isinstance(neighbors, str) or not np.iterable(neighbors) else neighbors


def _pairs_of_table(given: Any, data: Data) -> Ints:
    """Return the pairs in a dense matrix of all the items, or else in rows of two."""
    is_array, n = isinstance(given, np.ndarray), data.n_items
    rows: Any = np.asarray(given) if is_array or is_frame(given) else list(given)
    if len(rows) == n and isinstance(rows[0], Sized) and len(rows[0]) == n:
        if is_frame(given):
            return _pairs_of_data(Similarities(given, symmetrize="max"), data)
        return _pairs_of_matrix(as_numbers(rows), n)
    if isinstance(rows, np.ndarray) and rows.shape[1:] != (2,):
        raise InputError(
            f"The connectivity has shape {rows.shape}. It must be a matrix of shape {(n, n)}, "
            "or have two columns, with a pair of neighbours in each row."
        )
    if is_array and rows.dtype.kind in "iuf":
        return _numeric_pairs(rows, data)
    return _named_pairs(rows, data)


def _pairs_of_matrix(matrix: Any, n: int) -> Ints:
    if matrix.shape != (n, n):
        raise InputError(f"The connectivity has shape {matrix.shape}, and there are {n:,} items.")
    if np.isnan(matrix.data if is_sparse(matrix) else matrix).any():
        raise InputError("The connectivity holds NaN. Items that are no neighbours must have 0.")
    return np.array(matrix.nonzero())


def _pairs_of_data(graph: Distances | Similarities, data: Data) -> Ints:
    """Return the pairs at a finite distance, or of a similarity other than 0."""
    graph.validate()
    if isinstance(graph.source, Graph):
        stored = graph.source.matrix.tocoo()
        pairs = np.array([stored.row, stored.col])
    else:
        from scipy.spatial.distance import squareform

        pairs = np.array(
            squareform(graph.condensed() != (np.inf if graph.sign > 0 else 0)).nonzero()
        )
    if graph.has_labels or graph.match_by == "index":
        return np.take(_items_named(graph.labels, data), pairs)
    if graph.n_items != data.n_items:
        raise InputError(
            f"The connectivity has {graph.n_items:,} items, and the data has {data.n_items:,}."
        )
    return pairs


def _numeric_pairs(rows: Any, data: Data) -> Ints:
    """Return the pairs in an array of numbers, which could be positions as well as labels."""
    numbers, pairs = np.unique(rows, return_inverse=True)
    names = [str(number).removesuffix(".0") for number in numbers.tolist()]
    items = _items_named(names, data)
    if np.array_equal(numbers, np.arange(data.n_items)) and (items != numbers).any():
        raise InputError(
            "The connectivity's numbers could be the items' labels or their positions, which "
            "differ. Give labels as text, with astype(str), or positions as a sparse matrix."
        )
    return items[pairs.reshape(-1, 2).T]


def _named_pairs(pairs: Iterable[Any], data: Data, also_named: Iterable[Any] = ()) -> Ints:
    """Return pairs of names as items. A graph's nodes without edges are `also_named`."""
    code = {name: at for at, name in enumerate(dict.fromkeys(map(str, also_named)))}
    codes = []
    for pair in pairs:
        if isinstance(pair, str) or not np.iterable(pair) or len(ends := tuple(pair)) != 2:
            raise InputError(f"{_FORMS}; {pair!r} is no pair.")
        codes += [code.setdefault(str(name), len(code)) for name in ends]
    return _items_named(list(code), data)[np.array(codes, np.int64).reshape(-1, 2).T]


def _items_named(names: Sequence[str], data: Data) -> Ints:
    """Return the item that each name is the label of or, failing that, the number of."""
    n = data.n_items
    if (twice := repeated(data.labels)) is None:
        position = {label: item for item, label in enumerate(data.labels)}
        if not (unknown := [name for name in names if name not in position]):
            return np.array([position[name] for name in names], np.int64)
    if set(names) == set(map(str, range(n))):
        return np.array(list(map(int, names)))
    if twice is not None:
        raise InputError(f"The label {twice!r} stands twice in the data, so it cannot be matched.")
    if data.has_labels:
        raise InputError(f"The label {unknown[0]!r} is in the connectivity but not in the data.")
    raise InputError(
        f"The connectivity names {unknown[0]!r}, but the items have no labels, and are numbered "
        f"0 to {n - 1}. Label them, or give a matrix in their order."
    )


def _check_connected(matrix: Any, data: Data) -> None:
    from scipy.sparse.csgraph import connected_components

    n_pieces, piece = connected_components(matrix, directed=False)
    if n_pieces > 1:
        size = np.bincount(piece)[piece]
        item = int(size.argmin())
        others = f"is in a piece of {size[item]:,}" if size[item] > 1 else "has no neighbour"
        raise InputError(
            f"The connectivity is in {n_pieces:,} pieces, which no merge of neighbours can join: "
            f"the largest has {size.max():,} of the {data.n_items:,} items, and "
            f"{data.name_item(item)} {others}. Add the links that should join them, or cluster "
            "each piece on its own."
        )
