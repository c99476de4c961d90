"""Starts workers, keeps them alive, and carries calls to them."""
