"""Linkage on a working copy of all distances: any data, and any method or rule."""
