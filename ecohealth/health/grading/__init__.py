"""The method of Li, Wu and Liu, from a table of indicators to grades. It opens no file."""
