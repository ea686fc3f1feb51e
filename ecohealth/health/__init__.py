"""The health assessment: from land use and NDVI to graded units."""
