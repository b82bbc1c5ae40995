"""A tree in words, as an outline, as Newick and as a notebook's output."""
