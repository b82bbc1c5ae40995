"""Hierarchical clustering that shows only the clusters the data supports.

Two nouns, *data* (`Points`, `Distances`, `Similarities`) and `Tree`; every verb takes the one, the
other or both. Names load on first use, so importing the package is instant.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
