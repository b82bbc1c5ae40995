"""Brute-force search, for stored matrices and points in many dimensions."""
