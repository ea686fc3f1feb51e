"""The scan: it decodes each strip of a raster once, for all units and all products together.

Start with `product.py`, which says what a product is, and `driver.py`, which runs products.
"""
