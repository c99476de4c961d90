"""Undoes alpha that was multiplied into a picture's stored codes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from blitd.files.color.light import pieces


def unpremultiplied(samples: NDArray[Any]) -> NDArray[Any]:
    """Of unsigned rows, columns and channels, with alpha last. It may reuse their memory."""
    samples = np.require(samples, requirements="W")
    white = np.iinfo(samples.dtype).max
    for piece in pieces(samples):
        colors, alpha = samples[piece][..., :-1], samples[piece][..., -1:].astype(np.uint32)
        straight = (colors * np.uint32(white) + alpha // 2) // np.maximum(alpha, 1)
        colors[...] = np.where(alpha, np.minimum(straight, white), colors)
    return samples
