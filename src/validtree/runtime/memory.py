"""Refusing, at once, a job that cannot fit."""

from pathlib import Path

from validtree.runtime.errors import TooLargeError

_ALWAYS_FITS = 64 * 2**20
# A container's limit, under version 2 and version 1 of Linux control groups.
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_memory() -> int:
    """The bytes that this process can still allocate without swapping or being killed."""
    import psutil

    room = [psutil.virtual_memory().available]
    for path in map(Path, _CONTAINER_LIMITS):
        if path.exists() and (limit := path.read_text().strip()).isdigit():
            usage = psutil.Process().memory_info()
            room.append(int(limit) - (usage.rss - getattr(usage, "shared", 0)))
    return max(0, min(room))


def fits_in_memory(n_bytes: float) -> bool:
    return n_bytes <= _ALWAYS_FITS or n_bytes <= available_memory()


def require_memory(n_bytes: float, purpose: str, alternative: str) -> None:
    """Raise `TooLargeError`, with the amount and the `alternative`, unless `n_bytes` are free."""
    if not fits_in_memory(n_bytes):
        raise TooLargeError(
            f"{purpose} needs {n_bytes / 2**30:,.1f} GiB of memory, "
            f"and {available_memory() / 2**30:,.1f} GiB is free. {alternative}"
        )
