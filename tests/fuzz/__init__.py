"""Fuzz targets. They are run by hand; docs/files.md says how."""
