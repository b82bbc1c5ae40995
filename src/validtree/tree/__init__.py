"""`Tree`: one immutable class for binary and non-binary trees."""
