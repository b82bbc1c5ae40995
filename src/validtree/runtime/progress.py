"""A progress bar that costs nothing until a step has proved slow."""

import sys
import time
from threading import Lock
from typing import Any, Self

_DELAY_SECONDS = 1.0


def is_watched() -> bool:
    """Return whether a person is likely to see standard error: on a terminal or in a notebook."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Bar:
    """Counts finished work from any thread; appears after a second, and vanishes when closed."""

    def __init__(self, title: str, total: float, shown: bool) -> None:
        self._title, self._total, self._shown = title, total, shown
        self._done = 0.0
        self._due = time.monotonic() + _DELAY_SECONDS
        self._lock = Lock()
        self._display: Any = None

    def advance(self, amount: float = 1) -> None:
        """Count some of the total as done."""
        if not self._shown:
            return
        with self._lock:
            self._done += amount
            if self._display is not None:
                self._display.update(amount)
            elif time.monotonic() > self._due:
                from tqdm import tqdm

                self._display = tqdm(
                    desc=self._title,
                    total=self._total,
                    initial=self._done,
                    leave=False,
                    bar_format="{l_bar}{bar}| {remaining} left",
                )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._display is not None:
            self._display.close()
