"""Formats, geometry, layouts, descriptors and errors. Pure: no I/O and no device."""
