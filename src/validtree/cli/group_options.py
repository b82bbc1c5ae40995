"""The options that `cluster` and `robust` share."""

import click

from validtree.cli.options import choice_option

alpha_option = click.option(
    "--alpha",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.01,
    show_default=True,
    metavar="X",
    help="The false-alarm level: how often structureless data may show a group as distinct.",
)

neighbors_option = choice_option(
    "--neighbors",
    ["auto", "exact", "approximate"],
    help="How to search for nearest neighbours. auto is approximate only for many wide rows.",
)
