"""The owner of one device: its locks, its memory and its commits."""
