"""Measures blitd through HTTP, beside a peer in the same run."""
