"""The levels of `cluster`: scoring the candidates, choosing among them, and their tree."""
