"""The nearest-neighbour chain on a sparse matrix, with lazy skew heaps (Sleator and Tarjan, 1986).

Each edge is two *half-edges*, one at either cluster, and each cluster keeps its half-edges in a
heap. Merges only make values worse, so a half-edge's key is a lower bound, corrected once it comes
to the top. A cluster's own size plays no part in the order of its heap, which is why a hub can
absorb its neighbours cheaply. For m edges, memory is O(m), and time near O(m log m).

An absent pair is the worst. So under complete linkage, and wherever absent means infinitely far, a
union keeps only the neighbours that both of its parts have. Under average linkage of similarities
it keeps all, and each edge holds the sum over its pairs.
"""

from typing import NamedTuple

import numpy as np

from validtree.agglomerate.lance_williams import AVERAGE, updated_distance
from validtree.agglomerate.merge_log import MergeLog, cheapest_first, linkage_along, new_log, record
from validtree.agglomerate.nn_chain import Chain, extend, new_chain, tip_of
from validtree.data.matrix.graph import Graph
from validtree.runtime.arrays import Array, Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import progress_bar, spans

_NONE = -1
_STEPS_PER_CALL = 2**19

# As `np.record`, fields are attributes in plain Python too.
_HALF_EDGE = np.dtype(
    (
        np.record,
        [
            ("value", np.float64),
            ("key", np.float64),  # the heap's order: a lower bound on the dissimilarity,
            ("tie", np.int64),  # and then the other cluster's first item
            ("cluster", np.int64),
            ("twin", np.int64),  # the other half, or none once the edge is deleted
            ("left", np.int64),  # the children in the heap
            ("right", np.int64),
            ("next", np.int64),  # in the hash table's bucket
        ],
    )
)
# A cluster goes by the number of any one of its items.
_CLUSTER = np.dtype(
    (
        np.record,
        [
            ("n_items", np.float64),
            ("first_item", np.int64),
            ("top", np.int64),  # of its heap
            ("n_halves", np.int64),  # that its items began with
        ],
    )
)


class _ClusterGraph(NamedTuple):
    """The graph of the current clusters.

    Attributes:
        holds_sums: Whether an edge's value is the sum over its pairs.
        halves: (2m,) The half-edges.
        clusters: (n,) The clusters.
        buckets: A chained hash table, from two clusters to a half of their edge.
    """

    holds_sums: bool
    halves: Array
    clusters: Array
    buckets: Ints


def link_graph(graph: Graph, method: int) -> Floats:
    """Return the linkage matrix of a sparse matrix, with dissimilarities for heights."""
    rows = graph.matrix.indptr, graph.matrix.indices, graph.matrix.data
    log = merge_graph(*rows, graph.sign, method, np.ones(graph.n_items))
    return linkage_along(cheapest_first(log))


def merge_graph(
    indptr: Array, indices: Array, values: Floats, sign: float, method: int, size: Array
) -> MergeLog:
    """Return the merges of a symmetric CSR matrix whose rows stand for clusters of these sizes.

    Costs are dissimilarities. The log is `done` once no edge is left. Its remaining rows join the
    clusters that are then apart to that of item 0, at the value of an absent pair.
    """
    from scipy import sparse

    n, count = len(size), len(values)
    require_memory(
        (_HALF_EDGE.itemsize + 24) * count,
        f"Linkage of {count // 2:,} stored pairs",
        "Store fewer.",
    )
    halves, clusters, degree = np.empty(count, _HALF_EDGE), np.empty(n, _CLUSTER), np.diff(indptr)
    clusters["n_items"], clusters["first_item"] = size, np.arange(n)
    clusters["top"], clusters["n_halves"] = _NONE, degree
    halves["cluster"], halves["value"] = np.repeat(np.arange(n), degree), sign * values
    # By column, the entries are the transpose.
    halves["twin"] = sparse.csr_array((np.arange(count), indices, indptr), (n, n)).tocsc().data
    buckets = np.full(1 << count.bit_length(), _NONE)
    graph = _ClusterGraph(sign < 0 and method == AVERAGE, halves, clusters, buckets)
    for start, stop in spans(count, _STEPS_PER_CALL):
        _insert_halves(graph, start, stop)

    chain, log, first = new_chain(n), new_log(method, n), 0
    with progress_bar("Linkage", n - 1) as bar:
        while first < n:
            before, first = log.done[0], _follow_chain(graph, chain, log, first)
            bar.advance(log.done[0] - before)
    done = log.done[0]
    log.low[done:], log.cost[done:] = 0, np.inf if sign > 0 else -0.0
    log.high[done:] = np.delete(np.arange(n), log.high[:done])[1:]
    return log


@kernel
def _insert_halves(graph: _ClusterGraph, start: int, stop: int) -> None:
    for half in range(start, stop):
        _heap_push(graph, half)
        if half < graph.halves[half].twin:
            _hash_insert(graph, half)


@kernel
def _follow_chain(graph: _ClusterGraph, chain: Chain, log: MergeLog, first: int) -> int:
    """Take some steps. No cluster before `first` has an edge; return how far that now holds."""
    halves, clusters, steps = graph.halves, graph.clusters, 0
    while steps < _STEPS_PER_CALL and first < len(clusters):
        steps += 1
        tip = tip_of(chain, first)
        half = clusters[tip].top
        if half == _NONE:
            chain.length[0] -= 1
            first += int(tip == first)
            continue
        top = halves[half]
        if top.twin == _NONE or _current_key(graph, half) != (top.key, top.tie):
            clusters[tip].top = _meld(halves, top.left, top.right)
            if top.twin != _NONE:
                _heap_push(graph, half)
            continue
        nearest = halves[top.twin].cluster
        if not extend(chain, nearest):
            one, other = clusters[tip], clusters[nearest]
            d12 = top.value / (one.n_items * other.n_items if graph.holds_sums else 1.0)
            record(log, one.first_item, other.first_item, d12)
            kept, absorbed = (tip, nearest) if one.n_halves > other.n_halves else (nearest, tip)
            steps += _contract(graph, log.method, d12, kept, absorbed)
    return first


@helper
def _contract(graph: _ClusterGraph, method: int, d12: float, kept: int, absorbed: int) -> int:
    """Move the edges of one cluster to the other, and return how many were visited."""
    halves, union, part = graph.halves, graph.clusters[kept], graph.clusters[absorbed]
    n1, n2, unshared, n_visited = union.n_items, part.n_items, _NONE, 0
    union.n_items, union.first_item = n1 + n2, min(union.first_item, part.first_item)
    union.n_halves += part.n_halves
    if not graph.holds_sums:
        unshared, union.top = union.top, _NONE
    while part.top != _NONE or unshared != _NONE:
        if part.top == _NONE:  # the kept cluster's edges that had no parallel one are deleted last
            part.top, unshared = unshared, _NONE
        half, n_visited = part.top, n_visited + 1
        own = halves[half]
        if own.left != _NONE:  # rotations turn the heap into a list
            part.top, own.left = own.left, halves[own.left].right
            halves[part.top].right = half
            continue
        part.top, twin = own.right, own.twin
        if twin == _NONE:
            continue
        third = halves[twin].cluster
        _hash_remove(graph, own.cluster, third)
        parallel = _hash_remove(graph, kept, third)
        if parallel != _NONE:
            d13, d23, dropped = halves[parallel].value, own.value, halves[parallel].twin
            if _precedes(halves, dropped, twin):  # the third cluster's heap keeps the lesser bound
                twin, dropped = dropped, twin
            halves[parallel].twin = halves[dropped].twin = _NONE
            own.twin, halves[twin].twin = twin, half
            if graph.holds_sums:
                own.value = d13 + d23
            else:
                own.value = updated_distance(method, d12, d13, d23, n1, n2, 0.0)
            halves[twin].value = own.value
        elif third == kept or not graph.holds_sums:
            halves[twin].twin = _NONE
            continue
        own.cluster = kept
        _hash_insert(graph, half)
        _heap_push(graph, half)
    return n_visited


@helper
def _current_key(graph: _ClusterGraph, half: int) -> tuple[float, int]:
    """Return the `key` and `tie` that a half-edge should have now."""
    own = graph.halves[half]
    other = graph.clusters[graph.halves[own.twin].cluster]
    return own.value / (other.n_items if graph.holds_sums else 1.0), other.first_item


@helper
def _precedes(halves: Array, first: int, second: int) -> bool:
    one, other = halves[first], halves[second]
    return bool(one.key < other.key or (one.key == other.key and one.tie < other.tie))


@kernel
def _heap_push(graph: _ClusterGraph, half: int) -> None:
    """Put a half-edge in its cluster's heap, under its current key."""
    own = graph.halves[half]
    (own.key, own.tie), own.left, own.right = _current_key(graph, half), _NONE, _NONE
    graph.clusters[own.cluster].top = _meld(graph.halves, graph.clusters[own.cluster].top, half)


@kernel
def _meld(halves: Array, one: int, other: int) -> int:
    """Join two heaps down their right sides, swapping children on the way; return the new top."""
    top = last = _NONE
    while True:
        if one == _NONE or (other != _NONE and _precedes(halves, other, one)):
            one, other = other, one
        if last == _NONE:
            top = one
        else:
            halves[last].left = one
        if other == _NONE:
            return top
        last, one = one, halves[one].right
        halves[last].right = halves[last].left


@helper
def _bucket_of(buckets: Ints, one: int, other: int) -> int:
    """Hash an unordered pair. With `int`, uncompiled code takes the same bits without overflow."""
    mixed = (int(min(one, other)) * 0x9E3779B1 + int(max(one, other))) * 0x2545F4914F6CDD1D
    return (mixed >> 30) & (len(buckets) - 1)


@helper
def _hash_insert(graph: _ClusterGraph, half: int) -> None:
    own = graph.halves[half]
    bucket = _bucket_of(graph.buckets, own.cluster, graph.halves[own.twin].cluster)
    own.next, graph.buckets[bucket] = graph.buckets[bucket], half


@kernel
def _hash_remove(graph: _ClusterGraph, one: int, other: int) -> int:
    """Remove two clusters' edge from the hash table; return its half at `one`, or none."""
    halves, bucket, before = graph.halves, _bucket_of(graph.buckets, one, other), _NONE
    half: int = graph.buckets[bucket]
    while half != _NONE:
        here, there = halves[half].cluster, halves[halves[half].twin].cluster
        if here + there == one + other and (here == one or there == one):
            if before == _NONE:
                graph.buckets[bucket] = halves[half].next
            else:
                halves[before].next = halves[half].next
            return half if here == one else int(halves[half].twin)
        before, half = half, halves[half].next
    return _NONE
