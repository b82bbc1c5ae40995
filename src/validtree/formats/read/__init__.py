"""Reading data and trees from files."""
