"""Finding trees of low cost."""
