"""Objectives, written plainly. A tree is nested pairs of items, and S a square of similarities."""

from itertools import combinations

import numpy as np

import validtree as vt


def all_trees(items):
    items = tuple(items)
    if len(items) == 1:
        yield items[0]
    for left, right in all_cuts(items):
        for first in all_trees(left):
            for second in all_trees(right):
                yield first, second


def all_cuts(items):
    for size in range(1, len(items)):
        for right in combinations(items[1:], size):
            yield tuple(x for x in items if x not in right), right


def random_tree(rng, n):
    roots = rng.permutation(n).tolist()
    lopsided = rng.random() < 0.5
    while len(roots) > 1:
        first = roots.pop(-1 if lopsided else rng.integers(len(roots)))
        roots.append((first, roots.pop(rng.integers(len(roots)))))
    return roots[0]


def leaves(tree):
    return [tree] if isinstance(tree, int) else leaves(tree[0]) + leaves(tree[1])


def splits(tree):
    if isinstance(tree, vt.Tree):
        inner = range(tree.n_items, tree.n_nodes)
        return [[tree.members(child).tolist() for child in tree.children(x)] for x in inner]
    if isinstance(tree, int):
        return []
    return [(leaves(tree[0]), leaves(tree[1])), *splits(tree[0]), *splits(tree[1])]


def as_tree(tree):
    return vt.Tree.from_clusters([a + b for a, b in splits(tree)], len(leaves(tree)))


def cost(tree, S, g=lambda a, b: a + b, kind="sum"):
    fold = sum if kind == "sum" else max
    return sum(g(len(a), len(b)) * fold(S[x][y] for x in a for y in b) for a, b in splits(tree))


def generates(tree, S):
    """Each split has one similarity across it, and no pair under the split has less."""
    return all(
        max(S[x][y] for x in a for y in b) == min(S[x][y] for x, y in combinations(a + b, 2))
        for a, b in splits(tree)
    )


def density(S, left, right):
    return np.mean(np.asarray(S)[np.ix_(left, right)])


def tied_similarities(rng, n, share=0.6, levels=4):
    upper = np.triu(rng.integers(1, levels + 1, (n, n)) * (rng.random((n, n)) < share), 1)
    return (upper + upper.T).astype(float)


def ultrametric_similarities(rng, n):
    """The depth to which two items' random addresses agree, so with many ties."""
    address = rng.integers(0, 3, (n, 4))
    return np.cumprod(address[:, None] == address[None], axis=2).sum(axis=2) * (1 - np.eye(n))
