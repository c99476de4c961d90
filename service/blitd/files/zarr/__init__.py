"""Reads OME-Zarr, and plain Zarr arrays, of versions 2 and 3."""
