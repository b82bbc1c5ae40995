"""Agglomerative clustering: `linkage`, its rules, and the algorithms that compute it."""
