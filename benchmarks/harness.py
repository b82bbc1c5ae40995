"""Timing and peak memory, measured the same way by every benchmark."""

import gc
import time
import tracemalloc
from collections.abc import Callable, Iterable, Sequence

_SHORTEST_TURN = 0.01  # seconds


def seconds(*calls: Callable[[], object], repeats: int = 3, patience: float = 4.0) -> list[float]:
    """Return each call's best time. The calls take turns, so that drift hits them alike.

    A quick call runs several times in a turn, and one that has used `patience` seconds is not
    repeated. Warm up compiled code first.
    """
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(repeats):
        for call, taken in zip(calls, times, strict=True):
            if sum(taken) < patience:
                gc.collect()
                due = time.perf_counter() + _SHORTEST_TURN
                while (start := time.perf_counter()) < due:
                    call()
                    taken.append(time.perf_counter() - start)
    return [min(taken) for taken in times]


def duration(taken: float) -> str:
    """Return seconds as a table shows them."""
    return f"{taken:.3g} s" if taken >= 0.1 else f"{1000 * taken:.3g} ms"


def ratio(theirs: float, ours: float) -> str:
    """Return how many times faster we are, as a table shows it."""
    return f"{theirs / ours:.{0 if theirs > 10 * ours else 1 if theirs > ours else 2}f}×"


def peak_mib(call: Callable[[], object]) -> float:
    """Return the most memory that Python, NumPy and Numba hold in a call, beyond its input."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
