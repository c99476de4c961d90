"""What a picture's samples mean, and how they become sRGB or linear light."""

from blitd.files.color.conversion import wants_srgb
from blitd.files.color.profiles import in_srgb, with_profile

__all__ = ["in_srgb", "wants_srgb", "with_profile"]
