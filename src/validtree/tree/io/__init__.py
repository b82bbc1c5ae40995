"""A tree as Newick text and as a notebook's output."""
