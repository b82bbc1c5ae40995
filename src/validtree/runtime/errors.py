"""The errors that users can cause, and mend."""

from collections.abc import Collection
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """The data or a setting is wrong; the message names the cause and the place."""


class TooLargeError(InputError):
    """The job is past a stated limit, or cannot fit in memory."""


def check_whole(name: str, value: object, least: int) -> None:
    """Refuse a setting that is not a whole number from `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number from {least}; got {value!r}.")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse a setting that is not one of `choices`."""
    if isinstance(value, str) and value in choices:
        return
    close = get_close_matches(str(value).lower(), list(choices), n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}.{hint}")
