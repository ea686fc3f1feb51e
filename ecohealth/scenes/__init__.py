"""NDVI from satellite scenes: finding them, reading their metadata, and compositing."""
