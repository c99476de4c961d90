"""Convolutions, rank filters and projections."""
