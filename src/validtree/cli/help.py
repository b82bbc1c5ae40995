"""A command's help, in sections: its own options first, and the many reading options last."""

from typing import Self

import click

from validtree.cli.options import bundle_names

_OWN = "Options"
_HEADINGS = {
    "output": "Output",
    "groups": "Other groups than the tree's own",
    "cut": "Cutting the tree into groups",
    "objective": "The objective",
    "conversion": "Making similarities",
    "data_file": "Reading the data",
}
"""The bundles that have a section, in the order of the help."""


class SectionedCommand(click.Command):
    """A command whose help lists each bundle of options under a heading."""

    @classmethod
    def of(cls, plain: click.Command) -> Self:
        """Return the same command with this layout."""
        return cls(plain.name, callback=plain.callback, params=plain.params, help=plain.help)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        bundle_of = bundle_names(self.callback)
        sections: dict[str, list[tuple[str, str]]] = {x: [] for x in (_OWN, *_HEADINGS.values())}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                sections[_HEADINGS.get(bundle_of.get(str(option.name), ""), _OWN)].append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records, col_max=24)
