"""Approximate neighbours of dense points in many dimensions. `search` has the plan."""
