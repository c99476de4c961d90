"""TIFF and EXR files, written and read by tifffile and OpenEXR."""

import io

import OpenEXR
import tifffile


def as_tiff(*pages, bigtiff=False, byteorder=None, **options):
    """A page is an array, or an array and options of its own."""
    file = io.BytesIO()
    with tifffile.TiffWriter(file, bigtiff=bigtiff, byteorder=byteorder) as writer:
        for page in pages:
            array, own = page if isinstance(page, tuple) else (page, {})
            writer.write(array, **options | own)
    return file.getvalue()


def as_exr(channels, **header):
    file = io.BytesIO()
    OpenEXR.File(header, {name: plane.copy() for name, plane in channels.items()}).write(file)
    return file.getvalue()


def from_exr(data):
    file = OpenEXR.File(io.BytesIO(data), separate_channels=True)
    return {name: channel.pixels for name, channel in file.channels().items()}


def meaning(image):
    return image["format"], image["transfer"], image["alpha"]
