"""Stores, and the images that are read from them tile by tile."""
