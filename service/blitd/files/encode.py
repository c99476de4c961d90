"""Writes pictures with libvips, which releases the GIL and so can run in threads."""

import pyvips

from blitd.model.choices import Container
from blitd.model.output import Output

pyvips.cache_set_max(0)


def encode_picture(pixels: bytes | bytearray, output: Output) -> bytes:
    height, width, bands = output.shape
    is_deep = output.dtype.endswith("2")
    spaces = ("grey16", "rgb16") if is_deep else ("b-w", "srgb")
    picture = pyvips.Image.new_from_memory(
        pixels, width, height, bands, "ushort" if is_deep else "uchar"
    ).copy(interpretation=spaces[bands > 2])
    if output.container is Container.PNG:
        # Time matters more here than the last few percent of size.
        encoded = picture.pngsave_buffer(keep="none", compression=3, filter="up")
    elif output.container is Container.AVIF:
        encoded = picture.heifsave_buffer(
            keep="none", Q=output.quality, compression="av1", bitdepth=8, effort=0
        )
    elif output.container is not Container.WEBP:
        encoded = picture.jpegsave_buffer(keep="none", Q=output.quality)
    elif output.quality is None:
        encoded = picture.webpsave_buffer(keep="none", lossless=True, exact=True)
    else:
        encoded = picture.webpsave_buffer(keep="none", Q=output.quality)
    return bytes(encoded)
