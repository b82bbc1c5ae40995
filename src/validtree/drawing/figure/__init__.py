"""Trees as matplotlib figures."""
