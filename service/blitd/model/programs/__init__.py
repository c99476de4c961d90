"""Requests that carry a program."""
