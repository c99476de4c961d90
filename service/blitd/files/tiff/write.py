"""The start of an uncompressed TIFF, after which its pages' texels follow as they are."""

from functools import partial
from itertools import accumulate

import numpy as np

from blitd.files.tiff.ome import ome_description
from blitd.files.tiff.tags import (
    ASSOCIATED_ALPHA,
    BIG,
    CLASSIC,
    HEAD_BYTES,
    SAMPLE_FORMATS,
    SOFTWARE,
    STRAIGHT_ALPHA,
    UNSPECIFIED,
    Compression,
    Form,
    Photometric,
    Tag,
    Tags,
    directory,
    file_head,
    fraction,
    longs,
    shorts,
    text,
)
from blitd.model.choices import Alpha
from blitd.model.files.output import Output
from blitd.model.images.image import Image

_MOST_BYTES_A_DIRECTORY = 384
_NO_UNIT = 1


def tiff_header(output: Output) -> bytes:
    image = output.image
    assert image is not None
    pages, tags = image.extent[2], _tags(image)
    description = ome_description(image) if image.axes else ""
    first = {**tags, Tag.DESCRIPTION: text(description)} if description else tags
    most = image.size + pages * _MOST_BYTES_A_DIRECTORY + len(description)
    form = CLASSIC if most < 2**32 else BIG
    page = partial(_page, form, image.size // pages)
    sizes = [len(page(first, 0, 0, 0)), *[len(page(tags, 0, 0, 0))] * (pages - 1)]
    *places, start = accumulate(sizes, initial=HEAD_BYTES)
    pixels = range(start, start + image.size, image.size // pages)
    directories = map(page, [first, *[tags] * (pages - 1)], pixels, places, [*places[1:], 0])
    return file_head(form, HEAD_BYTES) + b"".join(directories)


def _page(form: Form, size: int, tags: Tags, pixels: int, offset: int, following: int) -> bytes:
    strip = {
        Tag.STRIP_OFFSETS: np.array([pixels], form.word),
        Tag.STRIP_BYTES: np.array([size], form.word),
    }
    return directory(form, {**tags, **strip}, offset, following)


def _tags(image: Image) -> Tags:
    """Those that all pages have."""
    format, (width, height, _) = image.format, image.extent
    count = format.components
    tags = {
        Tag.WIDTH: longs(width),
        Tag.HEIGHT: longs(height),
        Tag.BITS: shorts(*[8 * format.type.size] * count),
        Tag.COMPRESSION: shorts(Compression.NONE),
        Tag.PHOTOMETRIC: shorts(Photometric.RGB if count > 2 else Photometric.MIN_IS_BLACK),
        Tag.SAMPLES: shorts(count),
        Tag.ROWS_PER_STRIP: longs(height),
        Tag.X_RESOLUTION: fraction(1, 1),
        Tag.Y_RESOLUTION: fraction(1, 1),
        Tag.PLANAR: shorts(1),
        Tag.RESOLUTION_UNIT: shorts(_NO_UNIT),
        Tag.SOFTWARE: text(SOFTWARE),
        Tag.SAMPLE_FORMAT: shorts(*[SAMPLE_FORMATS[format.type.dtype[1]]] * count),
    }
    if count in (2, 4):
        # Alpha that is `data` is called straight too, since an unspecified band is `opaque`.
        alpha = ASSOCIATED_ALPHA if image.alpha is Alpha.PREMULTIPLIED else STRAIGHT_ALPHA
        is_alpha = format.has_alpha and not (image.opaque and count == 4)
        tags[Tag.EXTRA_SAMPLES] = shorts(alpha if is_alpha else UNSPECIFIED)
    if image.nodata is not None:
        tags[Tag.NODATA] = text(f"{image.nodata:.17g}")
    return tags
