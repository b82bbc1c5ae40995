"""`validtree linkage`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from validtree.cli.commands.prune import emit_pruned
from validtree.cli.inputs import DataFile, InputPath, data_argument
from validtree.cli.options import jobs_option, tell, validity_options
from validtree.cli.outputs import Output, sized_output_options
from validtree.formats.settings import Settings
from validtree.runtime.errors import InputError

if TYPE_CHECKING:
    from validtree.agglomerate.rules import Rule
    from validtree.data.base import Data


def read_rule(_: click.Context, __: click.Parameter, text: str) -> str | Rule:
    """Parse a parameter that holds a method's name, a formula or coefficients."""
    from validtree.agglomerate.expression import parse_rule

    try:
        return parse_rule(text)
    except InputError as error:
        raise click.BadParameter(str(error)) from None


def _check_connectivity(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> str | None:
    return text if text in (None, "ordered") else InputPath().convert(text, parameter, context)


def _read_graph(path: str) -> Data:
    """Read a file of neighbours, and tell what was read on standard error."""
    from validtree.formats.read.data import load

    try:
        graph, notes = load(path, Settings("similarities", symmetrize="max", as_flags=True))
    except InputError as error:
        raise InputError(
            f"{error}\nReading options apply only to the data. The plainest --connectivity file "
            "has the header from,to and then two neighbours on each line."
        ) from None
    tell("\n".join(notes))
    return graph


@click.command("linkage")
@data_argument
@click.option(
    "-m",
    "--method",
    default="single",
    show_default=True,
    metavar="RULE",
    callback=read_rule,
    help="single, complete, average (upgma), weighted (wpgma), ward, centroid or median; a formula "
    "in d12, d13, d23, n1, n2 and n3; or Lance-Williams coefficients, as alpha1,alpha2,beta,gamma.",
)
@click.option(
    "--connectivity",
    metavar="FILE|ordered",
    callback=_check_connectivity,
    help="Let only neighbours merge: the pairs or non-zero matrix entries in a file, or "
    "successive items.",
)
@click.option("--prune", is_flag=True, help="Keep only the tree's valid clusters.")
@validity_options
@sized_output_options
@jobs_option
def command(
    data_file: DataFile,
    method: str | Rule,
    connectivity: str | None,
    prune: bool,
    validity: dict[str, Any],
    output: Output,
    n_jobs: int | None,
) -> None:
    """Build a classical binary tree, by any linkage rule.

    The two closest clusters merge until one is left. The methods are SciPy's. A formula gives the
    value between the union of clusters 1 and 2 and a cluster 3. To group the items that are linked
    within a threshold, use single linkage, the default.

    \b
    Examples:
      validtree linkage examples/languages.csv --kind distances -m average -o tree.nwk
      validtree linkage examples/languages.csv --kind distances -m "sqrt(d13*d23)" --prune
    """
    from validtree.agglomerate.linkage import linkage_tree
    from validtree.runtime.parallel import job

    for name in validity:
        given = click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT
        if given and not prune:
            raise click.UsageError(f"--{name} has an effect only with --prune.")
    data = data_file.read()
    graph = connectivity if connectivity in (None, "ordered") else _read_graph(str(connectivity))
    with job(n_jobs):
        tree = linkage_tree(data, method, graph)
        if prune:
            emit_pruned(tree, data, output, **validity)
        else:
            output.emit(tree, data)
