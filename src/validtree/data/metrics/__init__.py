"""The metrics: their names, their arithmetic, and the forms of rows that they read."""
