"""Reads HEIC through pillow-heif, which is optional. libheif crops and turns the picture."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from blitd.files.color.conversion import Conversion
from blitd.files.heif.container import Container, as_damaged_boxes
from blitd.files.rasters.samples import as_frames, stretched, unorm_type
from blitd.files.reader import OpenedFile, damaged_file, unsupported_file
from blitd.model.errors import BlitError, Code
from blitd.model.images.requests import ImportOptions

if _IS_INSTALLED := find_spec("pillow_heif") is not None:
    import pillow_heif

_BANDS = {"L": 1, "I": 1, "LA": 2, "RGB": 3, "RGBA": 4}


def open_heic(data: bytes, options: ImportOptions) -> OpenedFile:
    if not _IS_INSTALLED:
        detail = "the file is HEIC, which needs blitd's extra `heic`: pip install 'blitd[heic]'"
        raise BlitError(Code.UNSUPPORTED_FILE, detail)
    with _as_refusal():
        file = pillow_heif.open_heif(data, convert_hdr_to_8bit=False, hdr_to_16bit=False)
        main = file[file.primary_index]
    frames = [it for it in file if _kind(it) == _kind(main)] if options.frames == "all" else [main]
    (width, height), white = main.size, 2 ** cast(int, main.info["bit_depth"]) - 1
    bands = _BANDS[main.mode.partition(";")[0].upper()]

    def read() -> Iterator[NDArray[Any]]:
        for frame in frames:
            with _as_refusal():
                samples = np.atleast_3d(np.asarray(frame))
            if samples.shape != (height, width, bands):
                raise damaged_file(
                    "HEIC", f"its picture is not the {width}×{height} that it claims"
                )
            yield stretched(samples, white)

    # pillow-heif gives only one of a picture's colour boxes, and none of its tiles'.
    with as_damaged_boxes("HEIC"):
        space = coded.space if (coded := Container(data).primary()) else None
    conversion = Conversion(options, unorm_type(white), bands, space, main.premultiplied_alpha)
    return as_frames(conversion, (width, height, len(frames)), read)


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
