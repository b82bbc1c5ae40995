"""Running short tasks on every core, with progress and a prompt Ctrl-C.

A public verb opens `job(n_jobs, progress)`; the layers below it call `run_all` and need not pass
those settings along. A kernel cannot be interrupted, so a task should take well under a second.
"""

import concurrent.futures
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import cache, partial
from numbers import Integral
from threading import Lock, Thread
from typing import Any, NamedTuple, TypeVar

from validtree.runtime.errors import InputError
from validtree.runtime.progress import Bar, is_watched

Task = TypeVar("Task")
Result = TypeVar("Result")


class _Settings(NamedTuple):
    threads: int | None = None
    progress: bool | None = None
    client: Any = None


_DEFAULTS = _Settings()
_INSIDE_A_TASK = _Settings(threads=1, progress=False)
_settings = ContextVar("settings", default=_DEFAULTS)


@cache
def _pool() -> concurrent.futures.Executor:
    """Return a pool that adds a thread when none is idle, so jobs never wait for each other."""
    return concurrent.futures.ThreadPoolExecutor(2**16, "validtree")


@cache
def usable_cores() -> int:
    """Return the number of cores that this process's affinity and its container's quota allow."""
    try:
        from joblib import cpu_count
    except RuntimeError:  # its process pools cannot load once the main thread has ended
        return os.cpu_count() or 1
    return int(cpu_count())


if hasattr(os, "register_at_fork"):  # a child has none of the threads, and may be pinned anew
    os.register_at_fork(after_in_child=_pool.cache_clear)
    os.register_at_fork(after_in_child=usable_cores.cache_clear)


def job(
    n_jobs: int | None = None, progress: bool | None = None, client: Any = None
) -> AbstractContextManager[None]:
    """Set the thread count, progress display and Dask client; `None` keeps an enclosing job's.

    As in scikit-learn, -1 means all cores, -2 all but one, and so on.
    """
    if n_jobs is None and progress is None and client is None:
        return nullcontext()
    if n_jobs is not None:
        if not isinstance(n_jobs, Integral) or n_jobs == 0:
            raise InputError(f"n_jobs must be a whole number other than 0; got {n_jobs!r}.")
        n_jobs = int(n_jobs) if n_jobs > 0 else max(1, usable_cores() + 1 + int(n_jobs))
    if client is not None:
        _check_client(client)
    given = zip((n_jobs, progress, client), _settings.get(), strict=True)
    return _under(_Settings._make(old if new is None else new for new, old in given))


def _check_client(client: Any) -> None:
    if not hasattr(client, "nthreads"):
        raise InputError(f"client must be a dask.distributed.Client; got {client!r}.")
    if client.status in ("closing", "closed"):
        raise InputError("The Dask client is closed; connect a new one.")


@contextmanager
def _under(settings: _Settings) -> Iterator[None]:
    token = _settings.set(settings)
    try:
        yield
    finally:
        _settings.reset(token)


def thread_count() -> int:
    """Return the number of threads that the current job may use."""
    return _settings.get().threads or usable_cores()


def current_client() -> Any:
    """Return the Dask client of the current job, or `None`."""
    return _settings.get().client


def progress_bar(title: str, total: float) -> Bar:
    """Return a bar for a loop of the caller's own, shown if the current job shows progress."""
    wanted = _settings.get().progress
    return Bar(title, total, bool(title) and (is_watched() if wanted is None else wanted))


def spans(total: int, step: int) -> list[tuple[int, int]]:
    """Split `range(total)` into consecutive (start, stop) pairs of at most `step`."""
    return [(start, min(start + step, total)) for start in range(0, total, step)]


def run_all(work: Callable[[Task], Result], tasks: Sequence[Task], title: str = "") -> list[Result]:
    """Return `[work(task) for task in tasks]`, from the job's threads, which take tasks in order.

    An error or Ctrl-C lets the running tasks end and starts no more. A `run_all` inside a task
    runs on that task's thread.
    """
    if len(tasks) <= 1:
        return [work(task) for task in tasks]
    results: list[Any] = [None] * len(tasks)
    failures: list[BaseException] = []
    queue, turn = enumerate(tasks), Lock()

    @_under(_INSIDE_A_TASK)
    def serve() -> None:
        try:
            while not failures:
                with turn:
                    entry = next(queue, None)
                if entry is None:
                    break
                results[entry[0]] = work(entry[1])
                bar.advance()
        except BaseException as failure:
            failures.append(failure)

    def assist(busy: Lock) -> None:
        with busy:
            serve()

    with progress_bar(title, len(tasks)) as bar:
        assistants = [Lock() for _ in range(min(thread_count(), len(tasks)) - 1)]
        for busy in assistants:
            _start(partial(assist, busy))
        serve()
        for busy in assistants:
            with busy:  # waits for one that is at work; one that starts later finds no task
                pass
    if failures:
        raise failures[0]
    return results


def _start(function: Callable[[], None]) -> None:
    """Call a function on another thread, if the system will start one."""
    try:
        _pool().submit(function)
    except RuntimeError:  # Python closes all pools when the main thread ends; others may go on
        with suppress(RuntimeError):
            Thread(target=function).start()


def run_spans(
    fill: Callable[..., Result], total: int, step: int, *args: Any, title: str = ""
) -> list[Result]:
    """Call `fill(*args, start, stop)` over `spans(total, step)`, on the job's threads."""
    if 0 < total <= step:
        return [fill(*args, 0, total)]
    return run_all(lambda span: fill(*args, *span), spans(total, step), title)
