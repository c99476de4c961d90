"""Reads PNG, JPEG, WebP, AVIF and GIF files."""
