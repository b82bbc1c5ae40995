"""Array types, and the one form in which kernels receive users' arrays."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]

AnyArray = TypeVar("AnyArray", bound=Array)


def frozen(array: AnyArray) -> AnyArray:
    """Return a read-only view.

    Numba compiles read-only and writable arrays separately, so freezing all input both protects
    it and halves the compilations.
    """
    view = array.view()
    view.setflags(write=False)
    return view


def as_items(items: Ints) -> Ints:
    """Return item numbers in the one form that kernels take them in."""
    return frozen(np.ascontiguousarray(items, np.intp))
