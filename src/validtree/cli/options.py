"""Options that several commands share, and the means to hand a group of them over as one value."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeAlias

import click

Callback: TypeAlias = Callable[..., Any]
Decorator: TypeAlias = Callable[[Callback], Callback]


class AnswerIsNo(Exception):
    """Ends a check that has printed its answer, with the exit code for no."""


def bundle(name: str, build: Callable[..., Any], **parameters: Decorator) -> Decorator:
    """Add `parameters` to a command, which receives `build(**their values)` as `name`."""

    def decorate(callback: Callback) -> Callback:
        @wraps(callback)
        def bundled(**values: Any) -> Any:
            own = {key: values.pop(key) for key in parameters}
            return callback(**values, **{name: build(**own)})

        # `wraps` hands this on to any wrapper around it, and so to the command's callback.
        vars(bundled)["bundle_of"] = bundle_names(callback) | dict.fromkeys(parameters, name)
        decorated: Callback = bundled
        for parameter in reversed(parameters.values()):
            decorated = parameter(decorated)
        return decorated

    return decorate


def bundle_names(callback: Callback | None) -> dict[str, str]:
    """Return the name of the bundle that each of a callback's bundled parameters is in."""
    return getattr(callback, "bundle_of", {})


def tell(message: str) -> None:
    """Say something that is no result, on standard error."""
    click.echo(message, err=True)


def count_option(*names: str, help: str, default: int | None = None, least: int = 1) -> Decorator:
    """Return an option that takes a whole number."""
    count = click.IntRange(min=least)
    return click.option(
        *names, type=count, default=default, show_default=True, metavar="N", help=help
    )


def choice_option(name: str, choices: Sequence[str], *, help: str) -> Decorator:
    """Return an option that takes one of some words, by default the first."""
    return click.option(
        name, type=click.Choice(choices), default=choices[0], show_default=True, help=help
    )


def paths_option(help: str, *, required: bool = False) -> Decorator:
    """Return `-o`, as `paths`."""
    text = f"{help} May be repeated."
    return click.option(
        "-o", "--output", "paths", multiple=True, required=required, metavar="PATH", help=text
    )


jobs_option = count_option("-j", "--jobs", "n_jobs", help="Threads to use.  [default: all cores]")
seed_option = count_option(
    "--seed", default=0, least=0, help="The same seed gives the same result."
)

_TOLERANCE = {
    "margin": click.option(
        "--margin",
        type=click.FloatRange(min=0),
        default=0.0,
        metavar="X",
        help="Keep only clusters whose gap is above this, in the data's units.",
    ),
    "rtol": click.option(
        "--rtol",
        type=click.FloatRange(min=0),
        metavar="X",
        help="Relative difference that counts as a tie.  [default: the data's rounding]",
    ),
}

tolerance_options = bundle("tolerance", dict, **_TOLERANCE)
"""`--margin` and `--rtol`, as `tolerance: dict`."""

validity_options = bundle(
    "validity",
    dict,
    **_TOLERANCE,
    separation=choice_option(
        "--separation",
        ["local", "global"],
        help="Compare each member's own distances, or the whole cluster's extremes.",
    ),
)
"""Those and `--separation`, as `validity: dict`."""
