"""Writing trees to files."""
