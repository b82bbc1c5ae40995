"""The `validtree` command: its table of subcommands, and how it ends."""

import atexit
import errno
import gc
import io
import os
import sys
import warnings
from functools import partial
from importlib import import_module
from typing import Any

import click

from validtree.cli.help import SectionedCommand
from validtree.cli.options import AnswerIsNo, tell
from validtree.runtime.errors import InputError, check_choice
from validtree.runtime.version import __version__

_SECTIONS = {
    "Start here": ["cluster"],
    "Work with a tree's groups": ["describe", "assign", "cut", "compare", "consensus"],
    "Draw": ["plot", "heatmap"],
    "Other ways to make a tree": ["robust", "finest", "bootstrap", "linkage", "optimize"],
    "Judge a tree from any program": ["audit", "prune", "explain", "cost"],
    "Check a method": ["check-rule", "check-objective"],
}
COMMANDS = {name: name.replace("-", "_") for names in _SECTIONS.values() for name in names}
"""Each subcommand, and the module of `commands/` that holds it as `command`."""

_PACKAGE = "validtree.cli.commands"

# Exit codes. Click ends with 1 for bad data, and with 2 for misuse.
ANSWER_IS_NO = 3
_INTERRUPTED = 130
_PIPE_CLOSED = 141

_OBJECTS_PER_COLLECTION = 500_000


class _Commands(click.Group):
    """Loads a subcommand when it is asked for, and ends without a traceback."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # As a program. Searching the libraries' objects for garbage, again and again as they load
        # and once more at exit, would take a quarter of a small job's time.
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        atexit.register(gc.freeze)
        return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        try:
            check_choice("The command", cmd_name, COMMANDS)
        except InputError as error:
            if ctx.resilient_parsing:  # a shell is completing the word
                return None
            ctx.fail(str(error))
        return _load(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for heading, names in _SECTIONS.items():
            rows = [(name.ljust(width), _load(name).get_short_help_str(100)) for name in names]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a pipe would be Windows-1252
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            with warnings.catch_warnings():
                warnings.showwarning = partial(_tell_warning, set())
                return super().invoke(ctx)
        except AnswerIsNo:
            ctx.exit(ANSWER_IS_NO)
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            if _is_closed_pipe(error):
                # Python flushes standard output as it exits, and would complain a second time.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                ctx.exit(_PIPE_CLOSED)
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}.") from None
        except MemoryError:
            raise click.ClickException("There is not enough memory for this job.") from None


class _Command(SectionedCommand):
    """Tells a user at a terminal why a first run is slow."""

    def invoke(self, ctx: click.Context) -> Any:
        if not sys.stderr.isatty():
            return super().invoke(ctx)
        from validtree.runtime.numba_compat import before_compiling

        with before_compiling(lambda: tell("Compiling, which takes some seconds, but only once.")):
            return super().invoke(ctx)


def _load(name: str) -> click.Command:
    return _Command.of(import_module(f"{_PACKAGE}.{COMMANDS[name]}").command)


def _is_closed_pipe(error: OSError) -> bool:
    """Windows reports a write to a closed pipe as an invalid argument."""
    is_windows_pipe = os.name == "nt" and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or is_windows_pipe


def _tell_warning(told: set[str], message: object, *_: object, **__: object) -> None:
    """Print a warning once, without the line of source that Python would add."""
    if str(message) not in told:
        told.add(str(message))
        tell(f"Warning: {message}")


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="`validtree COMMAND --help` has a command's options, and an example.",
)
@click.version_option(__version__, prog_name="validtree")
def main() -> None:
    """Hierarchical clustering that shows only the clusters the data supports.

    Start with `cluster`. It gives each row of a table a group, and says whether each group is
    distinct, stable or convenient. Save the tree as .json, and the other commands go on from it.

    \b
    Example:
      validtree cluster data.csv --standardize -o groups.csv -o report.html -o tree.json
      validtree describe tree.json data.csv
      validtree plot tree.json -o tree.pdf
    """
