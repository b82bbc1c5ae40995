"""Trees as figures and as a page to explore."""
