"""What a page shows, read from screenshots as a user would see it."""

import io
import time

import numpy as np
from PIL import Image

PATIENCE_SECONDS = 120
"""A cold device builds its kernels first."""

RED, GREEN, BLUE, WHITE = (220, 30, 40), (20, 200, 60), (30, 50, 230), (250, 250, 250)
QUARTERS = [RED, GREEN, BLUE, WHITE]
QUARTER_CENTRES = [(0.3, 0.3), (0.7, 0.3), (0.3, 0.7), (0.7, 0.7)]


def quartered(width, height):
    return np.uint8([[RED, GREEN], [BLUE, WHITE]]).repeat(height // 2, 0).repeat(width // 2, 1)


def colors_at(element, places):
    """`places` are fractions of the element's width and height."""
    shot = Image.open(io.BytesIO(element.screenshot())).convert("RGB")
    return np.array([shot.getpixel((x * shot.width, y * shot.height)) for x, y in places])


def expect_colors(element, colors, places=QUARTER_CENTRES):
    """To within what JPEG and WebP do to a flat colour."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while abs((seen := colors_at(element, places)) - colors).max() > 4:
        assert time.monotonic() < deadline, f"{seen.tolist()} is shown, not {colors}"
