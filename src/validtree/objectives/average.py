"""Average linkage on a sparse graph, in memory that is linear in its edges.

Edges wait in a heap under the mean similarity that they once had. Merges only lower means, so the
top edge is the best one if its key is still right, and otherwise sinks under its new key.
"""

from typing import NamedTuple

import numpy as np

from validtree.objectives.problem import Problem
from validtree.runtime.arrays import Floats, Ints
from validtree.runtime.jit import helper, kernel

_STEPS_PER_CALL = 200_000
# Each merge into a hub outdates all its edges, which takes quadratic time in all. So after this
# many steps, and as many again for each edge, an edge passes that has nearly its old mean.
_EXACT_STEPS, _EXACT_STEPS_PER_EDGE, _NEARLY = 5_000_000, 10, 0.9


class _Edges(NamedTuple):
    """Edge e has the ends 2e and 2e + 1. It is gone once its `total` is 0."""

    cluster: Ints
    next_end: Ints
    total: Floats
    key: Floats
    next_in_bucket: Ints
    buckets: Ints


class _Clusters(NamedTuple):
    """Each cluster goes by the number of one of its parts."""

    first_end: Ints
    n_ends: Ints
    mass: Floats
    node: Ints


def sparse_average(problem: Problem) -> Ints:
    """The parent array of average linkage, in which an absent pair counts as 0."""
    n, graph = problem.n_parts, problem.affinity
    rows = graph.rows()
    once = rows < graph.columns
    first, second, total = rows[once], graph.columns[once], graph.values[once]
    mass, count = problem.mass.astype(np.float64), len(total)
    key = total / (mass[first] * mass[second])
    ends, buckets = np.column_stack([first, second]).ravel(), np.full(2 << count.bit_length(), -1)
    edges = _Edges(ends, np.empty_like(ends), total, key, np.empty_like(first), buckets)
    clusters = _Clusters(np.full(n, -1), np.diff(graph.bounds), mass, np.arange(n))
    _index(edges, clusters)

    heap, parent = np.argsort(-key, kind="stable"), np.full(2 * n - 1, -1)
    keys, node, steps = key[heap], n, 0
    while count:
        enough = 1.0 if steps < _EXACT_STEPS + _EXACT_STEPS_PER_EDGE * len(total) else _NEARLY
        count, node = _advance(edges, clusters, heap, keys, count, enough, parent, node)
        steps += _STEPS_PER_CALL
    # What is left has nothing in common. Pairing roots in turn keeps the top of the tree shallow.
    roots = np.flatnonzero(parent[:-1] < 0)
    parent[roots], parent[-1] = node + np.arange(len(roots)) // 2, 2 * n - 2
    return parent


@helper
def _bucket(edges: _Edges, one: int, other: int) -> int:
    mixed = (min(one, other) * 0x9E3779B1 + max(one, other)) * 0x2545F4914F6CDD1D
    return (mixed >> 30) & (len(edges.buckets) - 1)


@helper
def _enter(edges: _Edges, edge: int) -> None:
    bucket = _bucket(edges, edges.cluster[2 * edge], edges.cluster[2 * edge + 1])
    edges.next_in_bucket[edge], edges.buckets[bucket] = edges.buckets[bucket], edge


@helper
def _take(edges: _Edges, one: int, other: int) -> int:
    """Remove the edge between two clusters from the buckets, and return it, or else −1."""
    bucket, before = _bucket(edges, one, other), -1
    edge: int = edges.buckets[bucket]
    while edge >= 0:
        first, second = edges.cluster[2 * edge], edges.cluster[2 * edge + 1]
        if first + second == one + other and (first == one or second == one):
            if before < 0:
                edges.buckets[bucket] = edges.next_in_bucket[edge]
            else:
                edges.next_in_bucket[before] = edges.next_in_bucket[edge]
            break
        before, edge = edge, edges.next_in_bucket[edge]
    return edge


@helper
def _attach(edges: _Edges, clusters: _Clusters, end: int) -> None:
    cluster = edges.cluster[end]
    edges.next_end[end], clusters.first_end[cluster] = clusters.first_end[cluster], end


@kernel
def _index(edges: _Edges, clusters: _Clusters) -> None:
    for end in range(len(edges.cluster)):
        _attach(edges, clusters, end)
    for edge in range(len(edges.total)):
        _enter(edges, edge)


@helper
def _absorb(edges: _Edges, clusters: _Clusters, big: int, small: int) -> None:
    """Hand one cluster's edges to another. Of two parallel edges, the higher key stays."""
    edges.total[_take(edges, big, small)] = 0.0
    following = clusters.first_end[small]
    while following >= 0:
        end, following = following, edges.next_end[following]
        edge, third = end >> 1, edges.cluster[end ^ 1]
        if edges.total[edge] == 0:
            continue
        _take(edges, small, third)
        edges.cluster[end] = big
        _attach(edges, clusters, end)
        twin = _take(edges, big, third)
        if twin >= 0:
            if edges.key[twin] > edges.key[edge]:
                edge, twin = twin, edge
            edges.total[edge], edges.total[twin] = edges.total[edge] + edges.total[twin], 0.0
        _enter(edges, edge)
    clusters.n_ends[big] += clusters.n_ends[small]
    clusters.mass[big] += clusters.mass[small]


@helper
def _sink(heap: Ints, keys: Floats, count: int, edge: int, key: float) -> None:
    """Put an edge in place of the heap's top."""
    at = 0
    while 2 * at + 1 < count:
        child = 2 * at + 1
        child += child + 1 < count and keys[child + 1] > keys[child]
        if keys[child] <= key:
            break
        heap[at], keys[at], at = heap[child], keys[child], child
    heap[at], keys[at] = edge, key


@kernel
def _advance(
    edges: _Edges,
    clusters: _Clusters,
    heap: Ints,
    keys: Floats,
    count: int,
    enough: float,
    parent: Ints,
    node: int,
) -> tuple[int, int]:
    """Take some steps, and return the number of edges in the heap and the next free node."""
    for _ in range(_STEPS_PER_CALL):
        edge = heap[0]
        if edges.total[edge] == 0:
            count -= 1
            if count == 0:
                break
            _sink(heap, keys, count, heap[count], keys[count])
            continue
        big, small = edges.cluster[2 * edge], edges.cluster[2 * edge + 1]
        mean = edges.total[edge] / (clusters.mass[big] * clusters.mass[small])
        if mean < enough * keys[0]:
            edges.key[edge] = mean
            _sink(heap, keys, count, edge, mean)
            continue
        if clusters.n_ends[big] < clusters.n_ends[small]:
            big, small = small, big
        _absorb(edges, clusters, big, small)
        parent[clusters.node[big]] = parent[clusters.node[small]] = node
        clusters.node[big] = node
        node += 1
    return count, node
