"""Reads PNG files, and animated ones."""

from functools import partial

import numpy as np

from blitd.files.color.conversion import Conversion, Indices
from blitd.files.color.profiles import PROFILE
from blitd.files.pictures import png_frames
from blitd.files.pictures.animation import Area, leaves_gaps
from blitd.files.pictures.picture import Loaded, opened_picture, turning
from blitd.files.pictures.png_chunks import Declarations
from blitd.files.reader import OpenedFile, damaged_file
from blitd.files.vips import load
from blitd.model.images.requests import ImportOptions


def open_png(data: bytes, options: ImportOptions) -> OpenedFile:
    file, declared = Loaded("PNG", load("PNG", data)), Declarations(data)
    (width, height, _), header = file.extent, declared.bodies
    if b"IHDR" not in header:
        raise damaged_file("PNG", "its header has a wrong checksum")
    canvas, view = Area(0, 0, width, height), turning(declared.orientation())
    animates = options.frames == "all" and b"acTL" in header
    frames = png_frames.animation_frames(data, canvas, header) if animates else []
    extent = width, height, len(frames) or 1

    if options.palette == "indices" and png_frames.has_a_palette(header):
        frames = frames or [png_frames.still_frame(data, canvas)]
        read = partial(png_frames.drawn_indices, header, frames, canvas)
        return opened_picture(Indices(), extent, read, view)

    space = declared.color_space(file.metadata(PROFILE))
    if not animates:
        conversion = Conversion(options, file.dtype, file.bands, space)
        return opened_picture(conversion, extent, file.read, view)

    gains_alpha = file.bands in (1, 3) and leaves_gaps(
        width, height, [it.placement for it in frames]
    )
    bands = file.bands + gains_alpha
    return opened_picture(
        Conversion(options, file.dtype, bands, space),
        extent,
        lambda: png_frames.drawn_colors(
            header, frames, np.zeros((height, width, bands), file.dtype)
        ),
        view,
    )
