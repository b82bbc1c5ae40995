"""`validtree explain`."""

from typing import Any

import click

import validtree as vt
from validtree.cli.inputs import DataFile, data_argument
from validtree.cli.options import AnswerIsNo, jobs_option, tolerance_options


@click.command("explain")
@data_argument
@click.argument("members", nargs=-1, required=True)
@tolerance_options
@jobs_option
def command(
    data_file: DataFile, members: tuple[str, ...], tolerance: dict[str, Any], n_jobs: int | None
) -> None:
    """Say why a group is or is not valid, and what spoils it.

    It is valid when each member is closer to all the other members than to any outsider. MEMBERS
    are labels or, if FILE has none, row numbers from 0. The exit code is 3 if it is not valid.

    \b
    Example:
      validtree explain languages.csv --kind distances English German Dutch
    """
    explanation = vt.explain(members, data_file.read(), **tolerance, n_jobs=n_jobs)
    click.echo(explanation)
    if not explanation:
        raise AnswerIsNo
