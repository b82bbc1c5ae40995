"""Refusing, at once, a job that cannot fit."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from validtree.runtime.errors import TooLargeError

_ALWAYS_FITS = 64 * 2**20


class _Cgroups(NamedTuple):
    """Where one version of Linux control groups keeps its memory figures.

    Attributes:
        usage: The fields of `memory.stat` that the kernel cannot reclaim, as it can cached files.
    """

    mount: str
    limit: str
    usage: tuple[str, ...]


# By the controller that a line of /proc/self/cgroup names: none in version 2.
_CGROUPS = {
    "": _Cgroups("sys/fs/cgroup", "memory.max", ("anon", "shmem")),
    "memory": _Cgroups(
        "sys/fs/cgroup/memory", "memory.limit_in_bytes", ("total_rss", "total_shmem")
    ),
}


def available_memory(root: Path = Path("/")) -> int:
    """Return the bytes that this process can still allocate without swapping or being killed.

    The limits of containers and batch schedulers are read from the file system under `root`.
    """
    import psutil

    room = [psutil.virtual_memory().available]
    for folder, cgroups in _enclosing_cgroups(root):
        with suppress(OSError, ValueError):  # no limit here: no such file, or the word "max"
            limit = int((folder / cgroups.limit).read_text())
            room.append(limit - _usage(folder, cgroups))
    return max(0, min(room))


def fits_in_memory(n_bytes: float) -> bool:
    """Return whether `n_bytes` more can be allocated."""
    return n_bytes <= _ALWAYS_FITS or n_bytes <= available_memory()


def require_memory(n_bytes: float, purpose: str, alternative: str) -> None:
    """Raise `TooLargeError`, with the amount and the `alternative`, unless `n_bytes` are free."""
    if not fits_in_memory(n_bytes):
        raise TooLargeError(
            f"{purpose} needs {n_bytes / 2**30:,.1f} GiB of memory, "
            f"and {available_memory() / 2**30:,.1f} GiB is free. {alternative}"
        )


def _enclosing_cgroups(root: Path) -> Iterator[tuple[Path, _Cgroups]]:
    """Yield the folder of this process's control group, and of each group around it.

    SLURM sets its limit on the job, some levels above the task. A container sees its own group at
    the mount point, where the deeper folders do not exist.
    """
    for line in _lines(root / "proc/self/cgroup"):
        _, controllers, path = line.split(":", 2)
        own = PurePosixPath(path.lstrip("/"))
        for controller in _CGROUPS.keys() & controllers.split(","):
            for group in own, *own.parents:
                yield root / _CGROUPS[controller].mount / group, _CGROUPS[controller]


def _usage(folder: Path, cgroups: _Cgroups) -> int:
    """Return the bytes that all processes of a control group hold."""
    fields = map(str.split, _lines(folder / "memory.stat"))
    return sum(int(value) for name, value in fields if name in cgroups.usage)


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text(errors="surrogateescape").splitlines()
    except OSError:
        return []
