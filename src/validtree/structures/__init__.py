"""Data structures that kernels share."""
