"""Reads CSV files, workbooks and TOML files, and joins tables to units."""
