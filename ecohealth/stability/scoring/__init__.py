"""The method of Fu and Li, from a table of quadrats to scores. It opens no file."""
