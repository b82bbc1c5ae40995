"""The table in a grid: its titles, header, footnotes and decimal mark."""
