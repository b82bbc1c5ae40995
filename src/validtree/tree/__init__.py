"""The second noun: one immutable class for binary and non-binary trees."""
