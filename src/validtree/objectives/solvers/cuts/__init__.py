"""Cutting a set of parts in two, and building trees from the top down by such cuts."""
