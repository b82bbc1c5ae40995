"""A matrix of pairs, dense or sparse, as a `Source`."""
