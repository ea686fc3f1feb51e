"""The stages that both assessments use: site keys, rasters, added quantities, spatial tests."""
