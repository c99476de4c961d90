"""Intel's ISPC Texture Compressor, beside which the encoders are judged."""

import ispc_texcomp
import numpy as np


def peer_encoded(texels, compression, profile=None):
    """The blocks' bytes. Only BC6H and BC7 have profiles, and there are no signed forms.

    It takes one byte a texel for BC4, two for BC5, four halves for BC6H, and otherwise RGBA8.
    """
    texels = np.ascontiguousarray(texels)
    height, width, _ = texels.shape
    surface = ispc_texcomp.RGBASurface(texels, width, height, texels.strides[0])
    compress = getattr(ispc_texcomp, f"compress_blocks_{compression}")
    if not profile:
        # The binding leaves room for 16 bytes a block of BC1, which has 8.
        return compress(surface)[: height * width // 2 if compression == "bc1" else None]
    settings = getattr(ispc_texcomp, f"{compression.upper()}EncSettings")
    return compress(surface, settings.from_profile(profile))
