"""What the figure and the page have in common."""
