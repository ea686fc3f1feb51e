"""Maps and charts, ready to print."""
