"""Options that several commands share, and the means to hand a group of them over as one value."""

from collections.abc import Callable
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

        decorated: Callback = bundled
        for parameter in reversed(parameters.values()):
            decorated = parameter(decorated)
        return decorated

    return decorate


def tell(message: str) -> None:
    """Say something that is no result, on standard error."""
    click.echo(message, err=True)


jobs_option: Decorator = click.option(
    "-j", "--jobs", "n_jobs", type=click.IntRange(min=1), metavar="N",
    help="Threads to use.  [default: all cores]",
)  # fmt: skip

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
    separation=click.option(
        "--separation",
        type=click.Choice(["local", "global"]),
        default="local",
        show_default=True,
        help="Compare each member's own distances, or the whole cluster's extremes.",
    ),
)
"""Those and `--separation`, as `validity: dict`."""
