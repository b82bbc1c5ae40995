"""Running tasks on a Dask cluster, a few at a time, with progress and a prompt Ctrl-C."""

from collections.abc import Callable, Sequence
from itertools import islice
from pkgutil import resolve_name
from typing import Any, TypeVar

from validtree.runtime.blas import single_threaded_blas
from validtree.runtime.errors import InputError
from validtree.runtime.parallel import job, progress_bar
from validtree.runtime.version import __version__

Task = TypeVar("Task")


def cluster_threads(client: Any) -> int:
    """Return the number of tasks that the cluster can run at once."""
    threads: int = sum(client.nthreads().values())
    if not threads:
        raise InputError("The Dask cluster has no workers; see client.wait_for_workers.")
    return threads


def send(client: Any, value: Any) -> Any:
    """Put a value on the cluster, once.

    It goes as a task and not by `scatter`, so that the scheduler can replace it if a worker dies.
    """
    import dask

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
        return client.submit(_unwrap, _Opaque(value), pure=False)


def run_remotely(
    client: Any,
    tasks: Sequence[Task],
    prepare: Callable[[Task], tuple[Any, ...]],
    absorb: Callable[[Task, Any], None],
    title: str = "",
) -> None:
    """For each task, call `function(*args)` on a worker and hand the result to `absorb`.

    `prepare` gives `(function, *args)`, as late as it can, so that it sees the earlier results.
    Arguments that are futures arrive as their values. Results come back in any order.
    """
    from distributed import Future, as_completed

    _check_versions(client)
    waiting, running, finished = iter(tasks), {}, as_completed(loop=client.loop)

    def submit(count: int) -> None:
        for task in islice(waiting, count):
            call = (part if isinstance(part, Future) else _Opaque(part) for part in prepare(task))
            future = client.submit(_call, *call, pure=False)
            running[future] = task
            finished.add(future)

    try:
        with progress_bar(title, len(tasks)) as bar:
            submit(2 * cluster_threads(client))
            for future in finished:
                absorb(running.pop(future), future.result())
                bar.advance()
                submit(1)
    finally:
        client.cancel(list(running))


def _check_versions(client: Any) -> None:
    """Refuse workers whose validtree is not this one. The question needs none of its code."""
    versions = client.run(resolve_name, "validtree:__version__", on_error="return")
    for worker, version in versions.items():
        # An OSError is a lost connection. The scheduler hands that worker's tasks to the others.
        if version != __version__ and not isinstance(version, OSError):
            found = f"has validtree {version}" if isinstance(version, str) else "lacks validtree"
            raise InputError(
                f"The Dask worker at {worker} {found}, and this process has {__version__}. "
                "Install the same version on every worker."
            )


class _Opaque:
    """Keeps Dask from searching a value for tasks, and from taking a tuple for one."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __sizeof__(self) -> int:
        return int(getattr(self.value, "nbytes", 0))


def _unwrap(part: Any) -> Any:
    return part.value if isinstance(part, _Opaque) else part


def _call(*call: Any) -> Any:
    """Run a task on one thread, since the worker runs as many tasks as it has threads."""
    function, *args = map(_unwrap, call)
    with job(1, progress=False), single_threaded_blas():
        return function(*args)
