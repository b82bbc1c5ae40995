"""Two trees face to face, with a line joining the two places of each item."""
