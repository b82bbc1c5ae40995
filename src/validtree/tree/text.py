"""A tree as a few lines of text."""

import heapq
from collections import deque
from collections.abc import Container

import numpy as np

from validtree.data.labels import printable
from validtree.runtime.arrays import Bools, Ints
from validtree.runtime.wording import counted
from validtree.tree.dendrogram import Dendrogram

_WIDTH = 100
_LONGEST_LABEL = 60
_DEEPEST_SHOWN = 16
_DEEPEST_INDENT = 24
_VALUES_SHOWN = 4
_NEARLY_ALL = 0.9


def outline(tree: Dendrogram, max_clusters: int | None) -> str:
    """Return `Tree.to_text`."""
    if tree.n_items == 1:
        return f"1 item: {_names(tree, np.arange(1), _WIDTH)}"
    is_long = max_clusters is not None and len(tree.cluster_nodes) > max_clusters
    if is_long and tree.is_binary and (links := _chain_links(tree)).any():
        skipped = counted(int(links.sum()), "cluster")
        note = f"Skipped: {skipped} in chains, where each holds nearly all of the one above."
        return f"{_nested(tree.restrict(~links), max_clusters)}\n{note}"
    return _nested(tree, max_clusters)


def _chain_links(tree: Dendrogram) -> Bools:
    """Mark the clusters that are nearly all of their parents, and nearly all in one child."""
    heavy = tree.size >= _NEARLY_ALL * tree.size[tree.parent]
    heavy[-1] = False
    links = np.zeros(tree.n_nodes, dtype=bool)
    links[tree.parent[heavy]] = True
    return np.asarray(links & heavy)


def _nested(tree: Dendrogram, max_clusters: int | None) -> str:
    """Return a line for each cluster shown, above its sub-clusters and then its own loose items.

    Indents would make a deep tree's text grow with the square of its depth. So a cluster that lies
    too deep refers to a later section, which starts again at the left margin.
    """
    shown = _largest(tree, max_clusters)
    # A small tree names every item, over several lines if need be; a large one keeps to one.
    complete = max_clusters is None or tree.n_items <= 3 * max_clusters
    lines: list[str] = []
    pending: deque[tuple[int | str, str, str]] = deque([(tree.root, "", "")])
    while pending:
        node, lead, indent = pending.pop()
        if isinstance(node, str):
            lines.append(lead + node)
        elif len(indent) > 3 * _DEEPEST_INDENT:
            lines.append(f"{lead}{tree.size[node]:,} items: see node {node}")
            pending.appendleft((node, f"\nNode {node}: ", ""))
        else:
            heading = lead + _heading(tree, node)
            line, parts = _entry(tree, node, heading, len(indent), shown, complete)
            lines.append(line)
            for index, part in enumerate(reversed(parts)):
                branch, trunk = ("├─ ", "│  ") if index else ("└─ ", "   ")
                pending.append((part, indent + branch, indent + trunk))
    return "\n".join(lines)


def _entry(
    tree: Dendrogram, node: int, heading: str, indent: int, shown: Container[int], complete: bool
) -> tuple[str, list[int | str]]:
    """Return a cluster's own line, and the sub-clusters and lines of text that go below it."""
    children = tree.children(node)
    items, inner = children[children < tree.n_items], children[children >= tree.n_items]
    parts: list[int | str] = [child for child in inner.tolist() if child in shown]
    if not len(inner):
        names = _names(tree, items, _WIDTH - len(heading))
        if not (complete and names.endswith(" more")):
            return f"{heading}: {names}", []
    if hidden := [child for child in inner.tolist() if child not in shown]:
        parts.append(f"… {counted(len(hidden), 'cluster')} of {tree.size[hidden].sum():,} items")
    room = _WIDTH - indent - 3
    if len(items):
        parts.extend(_rows(tree, items, room) if complete else [_names(tree, items, room)])
    return heading, parts


def headline(tree: Dendrogram) -> str:
    """Return the counts of items and clusters, in one line."""
    return f"{counted(tree.n_items, 'item')}, {counted(len(tree.cluster_nodes), 'cluster')}"


def _largest(tree: Dendrogram, max_clusters: int | None) -> Container[int]:
    """Choose the clusters to show: the largest ones, to a depth that still fits on a line."""
    if max_clusters is None:
        return range(tree.n_items, tree.n_nodes)
    budget = max_clusters if len(tree.cluster_nodes) <= max_clusters else max_clusters // 3
    shown: set[int] = set()
    frontier = [(0, tree.root, 0)]
    while frontier and len(shown) <= budget:
        _, node, depth = heapq.heappop(frontier)
        shown.add(node)
        children = tree.children(node)
        inner = children[(children >= tree.n_items) & (depth < _DEEPEST_SHOWN)]
        for child in inner[np.argsort(-tree.size[inner], kind="stable")[:budget]].tolist():
            heapq.heappush(frontier, (-int(tree.size[child]), child, depth + 1))
    return shown


def _heading(tree: Dendrogram, node: int) -> str:
    height = tree.height[node]
    heading = f"{tree.size[node]:,} items at {height:{',.0f' if 1e4 <= height < 1e9 else '.4g'}}"
    if node == tree.root:
        return heading
    results = [
        f"{printable(name)} {'yes' if value else 'no'}"
        if column.dtype.kind == "b"
        else f"{printable(name)} {value:.3g}"
        for name, column in tree.values.items()
        if column.dtype.kind in "bf"
        and not name.endswith("_se")
        and (value := column[node]) == value
    ]
    return f"{heading} ({', '.join(results[:_VALUES_SHOWN])})" if results else heading


def _label(tree: Dendrogram, item: int) -> str:
    label = printable(tree.labels[item]) if tree.has_labels else str(item)
    label = label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
    return f'"{label}"' if "," in label or label != label.strip() or not label else label


def _fitting(tree: Dendrogram, items: Ints, room: int) -> list[str]:
    """Return the first labels that fit in `room` columns; always at least one."""
    names: list[str] = []
    for item in items[:_WIDTH].tolist():
        name = _label(tree, item)
        room -= len(name) + 2
        if names and room < 0:
            break
        names.append(name)
    return names


def _names(tree: Dendrogram, items: Ints, room: int) -> str:
    if len(names := _fitting(tree, items, room)) == len(items):
        return ", ".join(names)
    names = _fitting(tree, items, room - len(f" and {len(items):,} more"))
    return f"{', '.join(names)} and {len(items) - len(names):,} more"


def _rows(tree: Dendrogram, items: Ints, room: int) -> list[str]:
    rows = []
    while len(items):
        names = _fitting(tree, items, room)
        rows.append(", ".join(names))
        items = items[len(names) :]
    return rows
