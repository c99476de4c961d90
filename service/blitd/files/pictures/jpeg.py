"""Reads JPEG files."""

from math import prod

import numpy as np

from blitd.files.color.conversion import Conversion
from blitd.files.color.spaces import from_profile
from blitd.files.exif import EXIF_MARK, camera_color_space, declared_orientation
from blitd.files.orientation import upright_size
from blitd.files.pictures.jpeg_stream import Frame, Jpeg
from blitd.files.pictures.picture import Loaded, Samples, opened_picture, shown, turning
from blitd.files.reader import OpenedFile
from blitd.model.images.requests import ImportOptions

_XMP_MARK, _PROFILE_MARK = b"http://ns.adobe.com/xap/1.0/\0", b"ICC_PROFILE\0"


def open_jpeg(data: bytes, options: ImportOptions) -> OpenedFile:
    jpeg = Jpeg(data)
    orientation = declared_orientation(_first(jpeg, EXIF_MARK), _first(jpeg, _XMP_MARK))
    if options.at_least is None or (whole := jpeg.frame) is None:
        return _open(jpeg, orientation, options)
    jpeg.reduce(*upright_size(options.at_least[0], options.at_least[1], orientation))
    opened = _open(jpeg, orientation, options)
    extent = *upright_size(whole.width, whole.height, orientation), 1
    in_full = {"reduced_from": extent, "unpacked_bytes": prod(whole)}
    return opened._replace(shape=opened.shape.model_copy(update=in_full))


def _open(jpeg: Jpeg, orientation: int, options: ImportOptions) -> OpenedFile:
    """libvips takes as long to open a file as a small one takes to decode, so it comes last."""
    if (frame := jpeg.frame) is None:
        file = Loaded("JPEG", jpeg.load())
        frame = Frame(file.extent[1], file.extent[0], file.bands)
    height, width, channels = frame
    exif, view = _first(jpeg, EXIF_MARK), turning(orientation)
    space = from_profile(_profile(jpeg)) or (camera_color_space(exif) if exif else None)
    conversion = Conversion(options, "u1", channels, space, is_cmyk=channels == 4)

    def read() -> Samples:
        samples = Loaded("JPEG", jpeg.load()).read()
        jpeg.check_decoding()
        return samples

    def decode_into(memory: memoryview) -> bool:
        if not jpeg.decode_strictly(channels, memory):
            return False
        if view or conversion.changes_values:
            samples = np.frombuffer(memory, np.uint8)
            texels = shown(conversion.texels(samples.reshape(frame))[None], view)
            if not np.may_share_memory(texels, samples):
                samples[:] = texels.ravel()
        return True

    opened = opened_picture(conversion, (width, height, 1), read, view)
    is_quick = channels in (1, 3) and opened.shape.format.element_size == channels
    return opened._replace(decode_into=decode_into) if is_quick else opened


def _first(jpeg: Jpeg, mark: bytes) -> bytes | None:
    return next((it for it in jpeg.metadata if it.startswith(mark)), None)


def _profile(jpeg: Jpeg) -> bytes:
    """Each segment has its number and their count before its part."""
    at = len(_PROFILE_MARK)
    parts = {it[at : at + 1]: it[at + 2 :] for it in jpeg.metadata if it.startswith(_PROFILE_MARK)}
    return b"".join(parts[number] for number in sorted(parts))
