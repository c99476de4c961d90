"""Encoders of block-compressed textures."""
