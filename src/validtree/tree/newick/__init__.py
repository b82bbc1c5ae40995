"""Newick text, in and out."""
