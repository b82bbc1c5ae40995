"""`python -m validtree`."""

from validtree.cli.main import main

main(prog_name="validtree")
