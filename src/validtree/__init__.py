"""Hierarchical clustering that shows only the clusters the data supports.

Two nouns, *data* (`Points`, `Distances`, `Similarities`) and `Tree`; every verb takes the one, the
other or both. Names load on first use, so importing the package is instant.
"""

import typing as _typing

import lazy_loader

from validtree.tree.io import notebook as _notebook

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _notebook_html(tree: _typing.Any) -> str:
    from validtree.drawing.page import notebook_html

    return notebook_html(tree)


_notebook.render_html = _notebook_html
