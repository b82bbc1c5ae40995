"""Agglomerative clustering: `linkage`, its rules, and the routes that compute it."""
