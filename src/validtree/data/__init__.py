"""The first noun: points, distances and similarities."""
