"""Reads HEIC through pillow-heif, which is optional."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from blitd.files.color.conversion import Conversion
from blitd.files.heif.container import Coded, Container, as_damaged_boxes
from blitd.files.heif.properties import transformed
from blitd.files.pictures.picture import opened_picture
from blitd.files.rasters.samples import check_size, stretched, unorm_type
from blitd.files.reader import OpenedFile, damaged_file, unsupported_file
from blitd.model.errors import BlitError, Code
from blitd.model.images.requests import ImportOptions

if _IS_INSTALLED := find_spec("pillow_heif") is not None:
    import pillow_heif

_BANDS = {"L": 1, "I": 1, "LA": 2, "RGB": 3, "RGBA": 4}


def open_heic(data: bytes, options: ImportOptions) -> OpenedFile:
    if not _IS_INSTALLED:
        detail = "the file is HEIC, which needs blitd to be installed with its extra `heic`"
        raise BlitError(Code.UNSUPPORTED_FILE, detail)
    with as_damaged_boxes("HEIC"):
        container = Container(data)
        if (coded := container.primary()) is None:
            if container.has_tracks:
                raise unsupported_file("HEIC", "a video without a still picture")
            raise damaged_file("HEIC", "it has no primary picture")
        if options.frames == "all":
            # Each picture has its own crop and turns, so those are left to libheif.
            return _open_picture(data, coded._replace(properties=[]), options)
        return _open_picture(bytes(container.data), coded, options)


def _open_picture(data: bytes, coded: Coded, options: ImportOptions) -> OpenedFile:
    with _as_refusal():
        file = pillow_heif.open_heif(data, convert_hdr_to_8bit=False, hdr_to_16bit=False)
        main = file[file.primary_index]
    frames = [it for it in file if _kind(it) == _kind(main)] if options.frames == "all" else [main]
    (width, height), white = main.size, 2 ** cast(int, main.info["bit_depth"]) - 1
    bands = _BANDS[main.mode.partition(";")[0].upper()]
    check_size("HEIC", width, height)

    def read() -> NDArray[Any]:
        with _as_refusal():
            samples = np.stack([np.asarray(it).reshape(height, width, bands) for it in frames])
        return stretched(samples, white)

    conversion = Conversion(options, unorm_type(white), bands, coded.space, coded.is_premultiplied)
    view = partial(transformed, coded.properties)
    return opened_picture(conversion, (width, height, len(frames)), read, view)


def _kind(image: "pillow_heif.HeifImage") -> object:
    return image.size, image.mode, image.info["bit_depth"]


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except SyntaxError as error:
        raise unsupported_file("HEIC", f"what libheif calls: {error}") from error
    except (ValueError, EOFError, RuntimeError, IndexError) as error:
        raise damaged_file("HEIC", str(error).strip()) from error
