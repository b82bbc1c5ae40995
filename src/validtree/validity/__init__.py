"""Which clusters are valid, and why."""
