"""The hook by which a notebook shows a tree.

Drawing stands on `Tree`, so `Tree` cannot import it. The package's `__init__` fills this in.
"""

from collections.abc import Callable
from typing import Any

render_html: Callable[[Any], str] | None = None
