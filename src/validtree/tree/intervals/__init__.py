"""A tree as intervals of its items, for LCAs and for the clusters that two trees share."""
