"""A stable sort at nearly the speed of NumPy's default.

The default is vectorised and several times faster than `kind="stable"`, but its order among ties
depends on the processor. So runs of ties are sorted again, by position.
"""

import numpy as np

from validtree.runtime.arrays import Floats, Ints


def stable_argsort(values: Floats) -> Ints:
    """Return `np.argsort(values, kind="stable")`, for fewer than 2³¹ values and no NaN."""
    order = np.argsort(values)
    rising = values[order]
    if (is_new := rising[1:] != rising[:-1]).all():
        return order
    order[1:] |= np.cumsum(is_new) << 32
    order.sort()
    return order & 0xFFFFFFFF
