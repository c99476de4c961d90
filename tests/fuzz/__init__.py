"""Fuzz targets. They are run by hand; docs/files.md and docs/development.md say how."""
