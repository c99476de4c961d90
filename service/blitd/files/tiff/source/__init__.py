"""Reads a TIFF as a source, from pieces of it. model/sources/tiff.py describes the jobs."""
