"""Keeping BLAS from starting threads of its own inside ours."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import threadpool_limits

# The limit is process-wide, so concurrent jobs share it: the first sets it, the last lifts it.
_lock = Lock()
_limit = ExitStack()
_holders = 0


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS to one thread, around a `run_all` whose tasks multiply matrices."""
    global _holders
    with _lock:
        if _holders == 0:
            _limit.enter_context(threadpool_limits(1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limit.close()
