"""The formats that are no grids of cells: arrays, sequences and programs' own matrices."""
