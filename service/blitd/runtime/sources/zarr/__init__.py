"""Fetches what the decoder of a Zarr needs: its metadata, and then its chunks."""
