"""Timing and peak memory, measured the same way by every benchmark."""

import argparse
import gc
import time
import tracemalloc
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

_SHORTEST_TURN = 0.01  # seconds


class OwnTime(float):
    """What a call returns if it times itself, so as to leave out the start of another program."""


def timed(
    *calls: Callable[[], Any], repeats: int = 3, patience: float = 3.0
) -> tuple[list[float], list[Any]]:
    """Return each call's best time, and its result. They take turns, so that drift hits all alike.

    A quick call runs several times in a turn, and one that has used `patience` seconds is not
    repeated. Warm up compiled code first.
    """
    times: list[list[float]] = [[] for _ in calls]
    results: list[Any] = [None] * len(calls)
    for _ in range(repeats):
        for index, (call, taken) in enumerate(zip(calls, times, strict=True)):
            if sum(taken) < patience:
                gc.collect()
                due = time.perf_counter() + _SHORTEST_TURN
                while (start := time.perf_counter()) < due:
                    result = results[index] = call()
                    end = time.perf_counter()
                    taken.append(result if isinstance(result, OwnTime) else end - start)
    return [min(taken) for taken in times], results


def peak_mib(call: Callable[[], object]) -> float:
    """Return the most memory that Python, NumPy and Numba hold in a call, beyond its input."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def duration(taken: float) -> str:
    """Return seconds as a table shows them."""
    if taken < 0.1:
        return f"{1000 * taken:.2g} ms"
    return f"{taken:.{2 if taken < 1 else 1 if taken < 10 else 0}f} s"


def ratio(theirs: float, ours: float) -> str:
    """Return how many times faster we are, as a table shows it."""
    return f"{theirs / ours:.{0 if theirs > 10 * ours else 1 if theirs > ours else 2}f}×"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def run_part(description: str | None, *parts: Callable[..., None]) -> None:
    """Run the part that the command line names. Its parameters, if any, are paths."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    choices = parser.add_subparsers(required=True)
    for part in parts:
        choice = choices.add_parser(part.__name__)
        choice.set_defaults(part=part)
        for name in part.__code__.co_varnames[: part.__code__.co_argcount]:
            choice.add_argument(name, type=Path)
    arguments = vars(parser.parse_args())
    arguments.pop("part")(**arguments)
