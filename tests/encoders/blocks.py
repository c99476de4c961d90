"""Encodes arrays with the command `encode`, and decodes blocks with other libraries."""

import imagecodecs
import numpy as np
from PIL import Image

from tests.support.client import encode

EFFORTS = "fast", "normal", "best"
_FORMATS = {"u1": "unorm8", "i1": "snorm8", "u2": "unorm16", "f2": "float16", "f4": "float32"}


def image_of(api, texels):
    """Of an array of height, width and channels, whose dtype gives the format."""
    format = f"{'rgba'[: texels.shape[-1]]}_{_FORMATS[texels.dtype.str[1:]]}"
    return api.image_of(format, texels)


def image_for_blocks(api, compression, height, width):
    format = "rg_uint32" if compression[:3] in ("bc1", "bc4") else "rgba_uint32"
    return api.image(format, -(-width // 4), -(-height // 4))


def encoded(api, texels, compression, **options):
    """The blocks' bytes."""
    dst = image_for_blocks(api, compression, *texels.shape[:2])
    api.run(encode(image_of(api, texels), dst, compression, **options))
    return api.read(dst)


def decoded(blocks, compression, height, width):
    """The channels that the format holds: halves for BC6H, and otherwise 8-bit codes."""
    number, is_signed = int(compression[2]), compression.endswith("_signed")
    shape = -(-height // 4) * 4, -(-width // 4) * 4
    channels = {4: 1, 5: 2, 6: 3}.get(number, 4)
    if is_signed and number < 6:
        # Only Pillow decodes signed BC5, which is two blocks of signed BC4.
        pairs = np.frombuffer(blocks, "u8").repeat(2 // channels).tobytes()
        picture = Image.frombytes("RGB", shape[::-1], pairs, "bcn", (5, "BC5S"))
        # It gives -128 for some of the texels that are -1, and -127 for the others.
        texels = (np.array(picture, int)[..., :channels] - 128).clip(-127).astype("i1")
    else:
        shape += (channels,) * (channels > 1)
        texels = imagecodecs.bcn_decode(blocks, -number if is_signed else number, shape=shape)
    return np.atleast_3d(texels)[:height, :width]


def round_trip(api, texels, compression, **options):
    return decoded(encoded(api, texels, compression, **options), compression, *texels.shape[:2])
