"""Delimited text, workbooks and Parquet, as rows of cells."""
