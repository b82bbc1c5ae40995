"""What a table holds: points, a matrix or a list of pairs."""
