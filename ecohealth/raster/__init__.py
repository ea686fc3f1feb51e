"""Opens and reads rasters: files, tiles, bands, no data, legends and cell sizes."""
