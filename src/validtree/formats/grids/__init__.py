"""Files of rows and columns, as cells under a header."""
