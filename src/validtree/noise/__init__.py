"""Which clusters are real: the robust hierarchy, and the bootstrap."""
