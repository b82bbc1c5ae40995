"""From a tree to an answer: cut, describe, assign and compare."""
