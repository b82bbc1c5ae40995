"""The neighbour graph of any kind of data."""
