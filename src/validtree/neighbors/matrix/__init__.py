"""Brute-force search of a dense matrix that is in memory."""
