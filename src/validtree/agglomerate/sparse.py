"""Linkage of a sparse matrix, in memory that is linear in its stored pairs.

Each edge has an *end* at either cluster, and each cluster keeps its ends in a skew heap. Merges
only make values worse, so an end is put right once it comes to the top. A cluster's own size plays
no part in the order of its heap, which is why a hub can take in its neighbours cheaply.

An absent pair is the worst. So under complete linkage, and wherever absent means infinitely far, a
union keeps only the neighbours that both of its parts have. Under average linkage of similarities
it keeps all, and the edges are *pooled*: each holds the sum over its pairs.
"""

from typing import NamedTuple

import numpy as np

from validtree.agglomerate.lance_williams import AVERAGE, updated_distance
from validtree.agglomerate.matrix.nn_chain import Chain, closes, new_chain, tip_of
from validtree.agglomerate.merge_log import MergeLog, new_log, record
from validtree.runtime.arrays import Array, Floats, Ints
from validtree.runtime.jit import helper, kernel
from validtree.runtime.memory import require_memory
from validtree.runtime.parallel import progress_bar, spans

_NONE = -1
_STEPS_PER_CALL = 2**19

# `mate` is the edge's other end, or none once the edge is gone. A heap is in the order of `key`, a
# bound on the value, and then of `tie`, the other cluster's first item. `next` is in the bucket.
_END = np.dtype(
    [(name, np.float64) for name in ("value", "key")]
    + [(name, np.int64) for name in ("tie", "cluster", "mate", "left", "right", "next")]
)
# A cluster goes by the number of any of its items. `item` is the first, and `top` is of its heap.
_CLUSTER = np.dtype(
    [("size", np.float64), *((name, np.int64) for name in ("item", "top", "n_ends"))]
)


class _Graph(NamedTuple):
    """The `buckets` are a hash table that leads from two clusters to an end of their edge."""

    pooled: bool
    ends: Array
    clusters: Array
    buckets: Ints


def merge_graph(
    bounds: Array, columns: Array, values: Floats, sign: float, method: int, size: Array
) -> MergeLog:
    """The merges of a symmetric CSR matrix whose rows stand for clusters of these sizes.

    Costs are dissimilarities. The log is `done` once no edge is left. Its remaining rows join the
    clusters that are then apart to that of item 0, at the value of an absent pair.
    """
    n, count = len(size), len(values)
    require_memory(
        (_END.itemsize + 24) * count, f"Linkage of {count // 2:,} stored pairs", "Store fewer."
    )
    ends, clusters = np.empty(count, _END), np.empty(n, _CLUSTER)
    clusters["size"], clusters["item"] = size, np.arange(n)
    clusters["top"], clusters["n_ends"] = _NONE, np.diff(bounds)
    ends["cluster"], ends["value"] = np.repeat(np.arange(n), np.diff(bounds)), sign * values
    ends["mate"] = np.argsort(columns, kind="stable")  # by column, the entries are the transpose
    buckets = np.full(1 << count.bit_length(), _NONE)
    graph = _Graph(sign < 0 and method == AVERAGE, ends, clusters, buckets)
    for start, stop in spans(count, _STEPS_PER_CALL):
        _index(graph, start, stop)

    chain, log, first = new_chain(n), new_log(method, n), 0
    with progress_bar("Linkage", n - 1) as bar:
        while first < n:
            before, first = log.done[0], _advance(graph, chain, log, first)
            bar.advance(log.done[0] - before)
    done = log.done[0]
    log.low[done:], log.cost[done:] = 0, np.inf if sign > 0 else -0.0
    log.high[done:] = np.delete(np.arange(n), log.high[:done])[1:]
    return log


@kernel
def _index(graph: _Graph, start: int, stop: int) -> None:
    for end in range(start, stop):
        _push(graph, end)
        if end < graph.ends[end].mate:
            _enter(graph, end)


@kernel
def _advance(graph: _Graph, chain: Chain, log: MergeLog, first: int) -> int:
    """Take some steps. No cluster before `first` has an edge; return how far that now holds."""
    ends, clusters, steps = graph.ends, graph.clusters, 0
    while steps < _STEPS_PER_CALL and first < len(clusters):
        steps += 1
        tip = tip_of(chain, first)
        end = clusters[tip].top
        if end == _NONE:
            chain.length[0] -= 1
            first += tip == first
            continue
        top = ends[end]
        if top.mate == _NONE or _rank(graph, end) != (top.key, top.tie):
            clusters[tip].top = _meld(ends, top.left, top.right)
            if top.mate != _NONE:
                _push(graph, end)
            continue
        near = ends[top.mate].cluster
        if closes(chain, near):
            one, other = clusters[tip], clusters[near]
            d12 = top.value / (one.size * other.size if graph.pooled else 1.0)
            record(log, one.item, other.item, d12)
            big, small = (tip, near) if one.n_ends > other.n_ends else (near, tip)
            steps += _unite(graph, log.method, d12, big, small)
    return first


@helper
def _unite(graph: _Graph, method: int, d12: float, big: int, small: int) -> int:
    """Hand one cluster's edges to the other, and return how many were looked at."""
    ends, union, part = graph.ends, graph.clusters[big], graph.clusters[small]
    n1, n2, unshared, count = union.size, part.size, _NONE, 0
    union.size, union.item = n1 + n2, min(union.item, part.item)
    union.n_ends += part.n_ends
    if not graph.pooled:
        unshared, union.top = union.top, _NONE
    while part.top != _NONE or unshared != _NONE:
        if part.top == _NONE:  # the union's own ends that found no twin go last
            part.top, unshared = unshared, _NONE
        end, count = part.top, count + 1
        own = ends[end]
        if own.left != _NONE:  # rotations turn the heap into a list
            part.top, own.left = own.left, ends[own.left].right
            ends[part.top].right = end
            continue
        part.top, far = own.right, own.mate
        if far == _NONE:
            continue
        third = ends[far].cluster
        _take(graph, own.cluster, third)
        twin = _take(graph, big, third)
        if twin != _NONE:
            d13, d23, rival = ends[twin].value, own.value, ends[twin].mate
            if _precedes(ends, rival, far):  # the better bound in the third cluster's heap stays
                far, rival = rival, far
            ends[twin].mate, ends[rival].mate, own.mate, ends[far].mate = _NONE, _NONE, far, end
            value = (
                d13 + d23 if graph.pooled else updated_distance(method, d12, d13, d23, n1, n2, 0.0)
            )
            own.value = ends[far].value = value
        elif third == big or not graph.pooled:
            ends[far].mate = _NONE
            continue
        own.cluster = big
        _enter(graph, end)
        _push(graph, end)
    return count


@helper
def _rank(graph: _Graph, end: int) -> tuple[float, int]:
    other = graph.clusters[graph.ends[graph.ends[end].mate].cluster]
    return graph.ends[end].value / (other.size if graph.pooled else 1.0), other.item


@helper
def _precedes(ends: Array, first: int, second: int) -> bool:
    one, other = ends[first], ends[second]
    return bool(one.key < other.key or (one.key == other.key and one.tie < other.tie))


@kernel
def _push(graph: _Graph, end: int) -> None:
    own = graph.ends[end]
    (own.key, own.tie), own.left, own.right = _rank(graph, end), _NONE, _NONE
    graph.clusters[own.cluster].top = _meld(graph.ends, graph.clusters[own.cluster].top, end)


@kernel
def _meld(ends: Array, one: int, other: int) -> int:
    """Join two heaps down their right sides, swapping the branches on the way."""
    top = last = _NONE
    while True:
        if one == _NONE or (other != _NONE and _precedes(ends, other, one)):
            one, other = other, one
        if last == _NONE:
            top = one
        else:
            ends[last].left = one
        if other == _NONE:
            return top
        last, one = one, ends[one].right
        ends[last].right = ends[last].left


@helper
def _bucket(buckets: Ints, one: int, other: int) -> int:
    mixed = (min(one, other) * 0x9E3779B1 + max(one, other)) * 0x2545F4914F6CDD1D
    return (mixed >> 30) & (len(buckets) - 1)


@helper
def _enter(graph: _Graph, end: int) -> None:
    own = graph.ends[end]
    bucket = _bucket(graph.buckets, own.cluster, graph.ends[own.mate].cluster)
    own.next, graph.buckets[bucket] = graph.buckets[bucket], end


@kernel
def _take(graph: _Graph, one: int, other: int) -> int:
    """Remove the edge between two clusters from the buckets; return its end at `one`, or none."""
    ends, bucket, before = graph.ends, _bucket(graph.buckets, one, other), _NONE
    end: int = graph.buckets[bucket]
    while end != _NONE:
        here, there = ends[end].cluster, ends[ends[end].mate].cluster
        if here + there == one + other and (here == one or there == one):
            if before == _NONE:
                graph.buckets[bucket] = ends[end].next
            else:
                ends[before].next = ends[end].next
            return end if here == one else int(ends[end].mate)
        before, end = end, ends[end].next
    return _NONE
