"""The scan: each block of a raster is decoded once, for all units and classes together."""
