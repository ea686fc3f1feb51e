"""GIS layers with their styles: a GeoPackage, shapefiles and GeoJSON."""
