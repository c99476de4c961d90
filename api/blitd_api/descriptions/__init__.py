"""The JSON that clients are answered with."""
