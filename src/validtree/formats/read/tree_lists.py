"""A file of one tree or, in Newick, of many."""

import re

from validtree.formats.content import naming, open_file
from validtree.formats.read.trees import parse_tree
from validtree.formats.write.targets import StrPath
from validtree.runtime.errors import InputError
from validtree.tree.tree import Tree

# Up to a semicolon that is in no quotes and no comment; or else all that is left.
_NEWICK = re.compile(r"""(?:'[^']*+'|"[^"\r\n]*+"|\[[^\]]*+\]|[^;'\[])*+;|.+""", re.DOTALL)


def read_trees(path: StrPath) -> list[Tree]:
    """Return the trees in a file of any format that `read_tree` takes."""
    with naming(path):
        file = open_file(path)[0]
        text = file.as_utf8().buffer[:].decode().strip() if file.container == "text" else ""
        parts = _NEWICK.findall(text) if text.startswith(("(", "[")) else []
        if len(parts) < 2:
            return [parse_tree(file)]
        trees: list[Tree] = []
        for part in parts:
            try:
                trees.append(Tree.from_newick(part))
            except InputError as error:
                raise InputError(f"In tree {len(trees) + 1:,}: {error}") from None
        return trees
