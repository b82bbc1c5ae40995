"""Objectives: scoring trees, deciding admissibility, and finding trees of low cost."""
