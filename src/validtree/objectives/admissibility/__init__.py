"""Deciding whether an objective is admissible."""
