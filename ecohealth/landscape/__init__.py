"""Landscape metrics, as pure functions of the scan's sums."""
