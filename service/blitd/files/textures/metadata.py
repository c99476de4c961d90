"""What an exported DDS or KTX2 file says of its image where the file type has no field for it."""

from typing import NamedTuple

from blitd.model.choices import Alpha, Transfer
from blitd.model.files.texture_codes import format_after
from blitd.model.images.formats import FORMATS, Format
from blitd.model.images.image import Image
from blitd.model.textures.blocks import Blocks


class Metadata(NamedTuple):
    format: Format
    transfer: Transfer
    alpha: Alpha

    def is_decoded_from(self, blocks: Blocks) -> bool:
        return format_after(blocks, self.format, self.transfer) is self.format


def write_metadata(image: Image) -> bytes:
    return f"{image.format} {image.transfer} {image.alpha}".encode()


def read_metadata(text: bytes) -> Metadata | None:
    try:
        format, transfer, alpha = text.rstrip(b"\0").decode().split(" ")
        return Metadata(FORMATS[format], Transfer(transfer), Alpha(alpha))
    except (ValueError, KeyError):
        return None
