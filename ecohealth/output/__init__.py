"""The outputs of a run: tables, layers, maps, charts and the report."""
