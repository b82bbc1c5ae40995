"""Brute-force search on a Dask cluster."""
