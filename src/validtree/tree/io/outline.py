"""A tree as a few lines of text: its largest clusters or, if it is marked, its groups."""

import heapq
from collections import deque
from collections.abc import Collection

import numpy as np

from validtree.data.labels import printable
from validtree.runtime.arrays import Bools, Ints
from validtree.runtime.wording import counted
from validtree.tree.dendrogram import Dendrogram
from validtree.tree.io.text import node_titles, short_label
from validtree.tree.sureness import (
    CONVENIENT,
    DISTINCT,
    MEANINGS,
    STABLE,
    is_bootstrapped,
    supported_nodes,
    sureness,
)
from validtree.tree.traversal import max_up

_WIDTH = 100
_DEEPEST_SHOWN = 16
_DEEPEST_INDENT = 24
_VALUES_SHOWN = 5
_NEARLY_ALL = 0.9
_SYMBOLS = {DISTINCT: "●", STABLE: "◐", CONVENIENT: "○"}


def outline(tree: Dendrogram, max_clusters: int | None) -> str:
    """Return `Tree.to_text`."""
    if tree.n_items == 1:
        return f"1 item: {short_label(tree, 0)}"
    summary = tree.info.get("summary")
    lines = list(map(printable, summary.splitlines())) if isinstance(summary, str) else []
    if max_clusters is None:
        lines += _Outline(tree, range(tree.n_items, tree.n_nodes), is_complete=True).lines()
    elif tree.marked_levels:
        lines += _group_lines(tree, max_clusters)
    elif is_bootstrapped(tree) and len(tree.cluster_nodes) > max_clusters:
        lines += _firm_lines(tree, max_clusters)
    else:
        lines += _cluster_lines(tree, max_clusters)
    if sureness(tree.values) is not None:
        lines += [f"{_SYMBOLS[word]} {word}: {meaning}" for word, meaning in MEANINGS.items()]
    return "\n".join(lines)


def _cluster_lines(tree: Dendrogram, max_clusters: int) -> list[str]:
    notes = []
    is_long = len(tree.cluster_nodes) > max_clusters
    if is_long and tree.is_binary and (links := _chain_links(tree)).any():
        skipped = counted(int(links.sum()), "cluster")
        notes = [f"Skipped: {skipped} in chains, where each holds nearly all of the one above."]
        tree = tree.restrict(~links)
    shown = _largest(tree, max_clusters)
    return _Outline(tree, shown, is_complete=tree.n_items <= 3 * max_clusters).lines() + notes


def _firm_lines(tree: Dendrogram, max_clusters: int) -> list[str]:
    """Show only a bootstrapped tree's firm clusters: the largest ones seldom are."""
    is_firm, which = supported_nodes(tree)
    firm = tree.restrict(is_firm)
    share = f"{len(firm.cluster_nodes):,} of {len(tree.cluster_nodes):,}"
    return [f"Shown: the {share} clusters {which}.", *_cluster_lines(firm, max_clusters)]


def _chain_links(tree: Dendrogram) -> Bools:
    """Return which clusters are nearly all of their parents, and nearly all in one child."""
    heavy = tree.size >= _NEARLY_ALL * tree.size[tree.parent]
    heavy[-1] = False
    links = np.zeros(tree.n_nodes, dtype=bool)
    links[tree.parent[heavy]] = True
    return np.asarray(links & heavy)


def _largest(tree: Dendrogram, max_clusters: int) -> set[int]:
    """Choose the clusters to show: the largest ones, to a depth that still fits on a line."""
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


def _group_lines(tree: Dendrogram, max_clusters: int) -> list[str]:
    """Show the groups, inside those of coarser levels. The finer levels are only counted."""
    is_group = tree.marks[tree.default_level]
    holds_group = max_up(tree.parent, is_group.astype(np.int64)) > 0
    top = tree.restrict(tree.marks[: tree.default_level + 1].any(axis=0) & holds_group)
    # Nodes are numbered by size, so the largest ones come last, and include their ancestors.
    shown = range(top.n_items, top.n_nodes)[-max_clusters - 1 :]
    lines = _Outline(top, shown, is_complete=tree.n_items <= max_clusters).lines()
    if len(tree.marked_levels) > 1:
        counts = [
            f"{len(level.nodes):,}"
            + (f" at {printable(level.name)}" if level.name else "")
            + (" (shown)" if index == tree.default_level else "")
            for index, level in enumerate(tree.marked_levels)
        ]
        lines.append(f"Groups by level: {', '.join(counts)}.")
    return lines


class _Outline:
    """A line for each cluster shown, above its sub-clusters and then its own loose items.

    A complete outline names every item, over several lines if need be. Any other gives a cluster
    whose members do not fit on its line a title in their place.
    """

    def __init__(self, tree: Dendrogram, shown: Collection[int], is_complete: bool) -> None:
        self._tree, self._shown, self._is_complete = tree, shown, is_complete
        self._sureness = sureness(tree.values)
        self._group_names: dict[int, str] = {}
        if tree.marked_levels:
            names = map(printable, tree.level().names())
            self._group_names = dict(zip(tree.group_nodes().tolist(), names, strict=True))
        self._attached: dict[int, list[int]] = {}
        self._is_attached = np.zeros(tree.n_items, dtype=bool)
        if tree.marked_levels and (attached := tree.level().attached) is not None:
            self._is_attached[attached[:, 0]] = True
            nodes = tree.group_nodes()
            for item, group in sorted(attached.tolist()):
                self._attached.setdefault(int(nodes[group]), []).append(item)
        # The members of all of a deep tree's clusters would be quadratically many.
        titled = [node for node in self._group_names if node in shown] if is_complete else shown
        self._titles = dict(zip(titled, node_titles(tree, titled), strict=True))

    def lines(self) -> list[str]:
        """Return the lines.

        Indents would make a deep tree's text grow with the square of its depth. So a cluster that
        lies too deep refers to a later section, which starts again at the left margin.
        """
        lines: list[str] = []
        pending: deque[tuple[int | str, str, str]] = deque([(self._tree.root, "", "")])
        while pending:
            node, lead, indent = pending.pop()
            if isinstance(node, str):
                lines.append(lead + node)
            elif len(indent) > 3 * _DEEPEST_INDENT:
                lines.append(f"{lead}{self._tree.size[node]:,} items: see node {node}")
                pending.appendleft((node, f"\nNode {node}: ", ""))
            else:
                line, parts = self._entry(node, lead + self._heading(node), len(indent))
                if self._is_complete and node in self._attached:
                    room = _WIDTH - len(f"{indent}└─ attached: ")
                    rows = _rows(self._tree, np.array(self._attached[node]), room)
                    parts += [f"attached: {row}" for row in rows]
                lines.append(line)
                for index, part in enumerate(reversed(parts)):
                    branch, trunk = ("├─ ", "│  ") if index else ("└─ ", "   ")
                    pending.append((part, indent + branch, indent + trunk))
        return lines

    def _heading(self, node: int) -> str:
        tree, height = self._tree, self._tree.height[node]
        style = ",.0f" if 1e4 <= height < 1e9 else ".4g"
        heading = f"{tree.size[node]:,} items at {height:{style}}"
        if node in self._group_names:
            heading = f"group {self._group_names[node]}: {heading}"
        if node in self._attached:
            heading += f" and {len(self._attached[node]):,} attached"
        if node == tree.root:
            return heading
        if self._sureness is not None:
            heading = f"{_SYMBOLS[self._sureness[node]]} {heading}"
        results = [
            f"{printable(name)} {'yes' if value else 'no'}"
            if column.dtype.kind == "b"
            else f"{printable(name)} {value:.3g}"
            for name, column in tree.values.items()
            if column.dtype.kind in "bf"
            and (name != "distinct" or self._sureness is None)
            and not name.endswith("_se")
            and (value := column[node]) == value
        ]
        return f"{heading} ({', '.join(results[:_VALUES_SHOWN])})" if results else heading

    def _entry(self, node: int, heading: str, indent: int) -> tuple[str, list[int | str]]:
        """Return a cluster's own line, and the sub-clusters and lines of text that go below it."""
        tree, children = self._tree, self._tree.children(node)
        items, inner = children[children < tree.n_items], children[children >= tree.n_items]
        parts: list[int | str] = [child for child in inner.tolist() if child in self._shown]
        is_flat = not len(inner) and (node in self._group_names or not tree.marked_levels)
        if is_flat and len(names := _fitting(tree, items, _WIDTH - len(heading))) == len(items):
            return f"{heading}: {', '.join(names)}", []
        if node in self._titles and (is_flat or node != tree.root):
            heading = f"{heading}: {self._titles[node]}"
        if is_flat and not self._is_complete:
            return heading, []
        if hidden := [child for child in inner.tolist() if child not in self._shown]:
            noun = "group" if all(child in self._group_names for child in hidden) else "cluster"
            parts.append(f"… {counted(len(hidden), noun)} of {tree.size[hidden].sum():,} items")
        return heading, parts + list(self._loose(items, _WIDTH - indent - 3))

    def _loose(self, items: Ints, room: int) -> list[str]:
        """Return the lines for a cluster's own items, some of which may be groups of one."""
        tree, names = self._tree, self._group_names
        items = items[~self._is_attached[items]]
        alone = [item for item in items.tolist() if item in names] if names else []
        items = np.setdiff1d(items, np.array(alone, items.dtype)) if alone else items
        if self._is_complete:
            lines = [f"group {names[item]}: {short_label(tree, item)}" for item in alone]
            return lines + _rows(tree, items, room)
        lines = []
        if alone:
            lead = f"{counted(len(alone), 'group')} of one: "
            lines.append(lead + _first_names(tree, np.array(alone), room - len(lead)))
        if len(items):
            lead = "in no group: " if names else ""
            lines.append(lead + _first_names(tree, items, room - len(lead)))
        return lines


def _fitting(tree: Dendrogram, items: Ints, room: int) -> list[str]:
    """Return the first labels that fit in `room` columns; always at least one."""
    names: list[str] = []
    for item in items[:_WIDTH].tolist():
        name = short_label(tree, item)
        room -= len(name) + 2
        if names and room < 0:
            break
        names.append(name)
    return names


def _first_names(tree: Dendrogram, items: Ints, room: int) -> str:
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
