"""Runs a real service, and calls it."""
