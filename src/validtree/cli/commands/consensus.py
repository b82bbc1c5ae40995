"""`validtree consensus`."""

import click

import validtree as vt
from validtree.cli.inputs import InputPath
from validtree.cli.options import tell
from validtree.cli.outputs import Output, output_options
from validtree.runtime.wording import counted


@click.command("consensus")
@click.argument("tree_paths", metavar="TREE...", nargs=-1, required=True, type=InputPath())
@click.option(
    "--threshold",
    type=click.FloatRange(0.5, 1),
    default=0.5,
    show_default=True,
    metavar="SHARE",
    help="Keep the clusters in more than this share of the trees, or for 1 in all.",
)
@output_options
def command(tree_paths: tuple[str, ...], threshold: float, output: Output) -> None:
    """Keep the clusters that most of several trees have.

    Each TREE is a saved .json tree, a linkage matrix, or Newick with one or many trees. Items are
    matched by label. Each cluster that is kept gets its share of the trees.

    \b
    Example:
      validtree consensus ward.nwk average.nwk complete.nwk -o agreed.pdf
    """
    from validtree.formats.read.tree_lists import read_trees

    trees = [tree for path in tree_paths for tree in read_trees(path)]
    tell(f"Read {counted(len(trees), 'tree')}.")
    output.emit(vt.consensus(trees, threshold))
