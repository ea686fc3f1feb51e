"""Reads vector layers as units, and makes grids and quadrat squares."""
