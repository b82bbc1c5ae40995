"""Keeping BLAS from starting threads of its own inside ours."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from threading import Lock

from threadpoolctl import ThreadpoolController

# The limit is process-wide, so concurrent jobs share it: the first sets it, the last lifts it.
_lock = Lock()
_limit = ExitStack()
_holders = 0


@lru_cache(maxsize=1)
def _libraries(n_modules: int) -> ThreadpoolController:
    """Find the loaded libraries. That is slow, so it is redone only after an import."""
    return ThreadpoolController()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS to one thread, around a `run_all` whose tasks multiply matrices."""
    global _holders
    with _lock:
        if _holders == 0:
            _limit.enter_context(_libraries(len(sys.modules)).limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limit.close()
