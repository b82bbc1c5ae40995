"""Reading a data file as a saved tree's data was read, unless the user says otherwise."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from validtree.data.labels import printable
from validtree.formats.settings import FOR_GOWER
from validtree.runtime.errors import InputError

# Changing a setting voids the saved ones that only qualify it.
_QUALIFIERS = {"metric": ("p", *FOR_GOWER), "kernel": ("neighbors", "search", "bandwidth")}
_FOR_POINTS = ("metric", "standardize", "transpose", "transform", "most_variable", "components")
_LONGEST_FLAG = 80


def inherited_settings(
    given: Mapping[str, Any], trees: Sequence[tuple[str, Mapping[str, Any]]]
) -> dict[str, Any]:
    """Return the trees' saved settings that this command takes and the user has not given.

    `trees` has each tree's path and `data_settings`; `given` has `None` for a setting left unset.
    """
    inherited: dict[str, Any] = {}
    for path, saved in trees:
        for name, value in _still_applying(saved, given).items():
            value = _as_option(path, name, value)
            if inherited.setdefault(name, value) != value:
                raise click.UsageError(
                    f"The trees were made with different settings: {_flag(name, inherited[name])} "
                    f"and {_flag(name, value)}. Give {_option(name)}, or --no-saved-settings."
                )
    return inherited


def _still_applying(saved: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    kind = given["kind"] or ("points" if any(given[name] for name in _FOR_POINTS) else None)
    if kind not in (None, saved.get("kind", "points")):  # this is other data
        return {}
    void = {
        qualifier
        for name, qualifiers in _QUALIFIERS.items()
        if given.get(name) not in (None, saved.get(name))
        for qualifier in qualifiers
    }
    if not Path(str(saved.get("metadata", ""))).is_file():  # the tree has its annotations
        void.add("metadata")
    unset = {name for name, value in given.items() if value is None}
    return {name: value for name, value in saved.items() if name in unset - void}


def _as_option(path: str, name: str, value: Any) -> Any:
    """Check and convert a saved value as its option would a typed one."""
    context = click.get_current_context()
    option = next(option for option in context.command.params if option.name == name)
    try:
        if value is None or isinstance(value, dict):
            raise TypeError
        return option.type_cast_value(context, value)
    except (click.BadParameter, TypeError, AttributeError, OverflowError):
        raise InputError(
            f"{path}: The saved setting {name!r} cannot be {value!r}. Give {_option(name)}."
        ) from None


def as_flags(settings: Mapping[str, Any]) -> str:
    """Return settings as a user would type them, with … for the value of a long one."""
    flags = {name: _flag(name, value) for name, value in settings.items()}
    return " ".join(
        flag if len(flag) <= _LONGEST_FLAG else f"{_option(name)} …" for name, flag in flags.items()
    )


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _flag(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return _option(name) if value else f"--no-{name}"
    values = value if isinstance(value, tuple) else [value]
    return " ".join(f"{_option(name)} {shlex.quote(printable(str(one)))}" for one in values)
