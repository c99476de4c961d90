"""Reads WebP files."""

from blitd.files.color.conversion import Conversion
from blitd.files.color.profiles import PROFILE
from blitd.files.color.spaces import from_profile
from blitd.files.exif import declared_orientation
from blitd.files.pictures.picture import Loaded, opened_picture, turning
from blitd.files.reader import OpenedFile
from blitd.files.vips import load
from blitd.model.images.requests import ImportOptions


def open_webp(data: bytes, options: ImportOptions) -> OpenedFile:
    file = Loaded("WebP", load("WebP", data, n=1 if options.frames == "first" else -1))
    conversion = Conversion(options, file.dtype, file.bands, from_profile(file.metadata(PROFILE)))
    orientation = declared_orientation(file.metadata("exif-data"), file.metadata("xmp-data"))
    return opened_picture(conversion, file.extent, file.read, turning(orientation))
