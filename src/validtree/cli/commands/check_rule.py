"""`validtree check-rule`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

import validtree as vt
from validtree.cli.commands.linkage import read_rule
from validtree.cli.options import AnswerIsNo, choice_option

if TYPE_CHECKING:
    from validtree.agglomerate.rules import Rule


@click.command("check-rule")
@click.argument("rule", callback=read_rule)
@choice_option("--kind", ["distances", "similarities"], help="What the rule is meant for.")
def command(rule: str | Rule, kind: str) -> None:
    """Check whether a linkage rule keeps every valid cluster.

    RULE is a method's name, a formula in d12, d13, d23, n1, n2 and n3, or Lance-Williams
    coefficients, as alpha1,alpha2,beta,gamma. If it can lose a valid cluster, a matrix on which it
    does is printed as CSV, and the exit code is 3.

    \b
    Examples:
      validtree check-rule ward
      validtree check-rule "sqrt(d13*d23)"
      validtree check-rule 0.625,0.625,-0.25
    """
    verdict = vt.check_rule(rule, kind)
    click.echo(verdict)
    if verdict.counterexample is not None:
        for row in verdict.counterexample.tolist():
            click.echo(",".join(repr(value).removesuffix(".0") for value in row))
        raise AnswerIsNo
