"""Guarding what matplotlib keeps for the whole process: its settings and the warnings filters.

It reads its file settings from `rcParams` alone, and it saves and restores the warnings filters as
it sets ticks. Two threads that did either at once would leave each other's changes in place.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import RLock
from typing import Any

from matplotlib import rcParams

_lock = RLock()


@contextmanager
def exclusive_matplotlib(settings: Mapping[Any, Any] | None = None) -> Iterator[None]:
    """Let one thread at a time draw, under these `rcParams`.

    Only these are put back. `rc_context` would also undo what other threads set meanwhile.
    """
    with _lock:
        saved = {name: rcParams[name] for name in settings or {}}
        try:
            rcParams.update(settings or {})
            yield
        finally:
            rcParams.update(saved)
