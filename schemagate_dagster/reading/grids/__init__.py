"""Finds the table in a grid of cells, whatever its format: the header, and the rows that are not data."""
