"""Readers of the file types that hold a plain picture, and that libvips does not read here."""
