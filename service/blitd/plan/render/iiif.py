"""The IIIF Image API 3.0: what its URLs ask of a render, and what an image offers."""

import math
import re
from fractions import Fraction
from typing import Any

from blitd.kernels.blits.axes import Span
from blitd.kernels.render.shade import Tone
from blitd.model.choices import Container, Flip
from blitd.model.errors import BlitError, Code, invalid
from blitd.model.files.file_types import RENDERED, WRITERS, one_of
from blitd.model.images.geometry import Box
from blitd.model.images.image import Image
from blitd.model.limits import Limits
from blitd.model.render.look import Look
from blitd.model.render.requests import RenderQuery
from blitd.plan.blits.fit import largest_inside, scaled
from blitd.plan.render.spec import RenderSpec, look_spec, plane_size
from blitd.plan.render.viewport import Size, Viewport

_TILE = 512
_LEVEL_2_FORMATS = (Container.JPG, Container.PNG)
_EXTRA_FORMATS = [it.value for it in RENDERED if it not in _LEVEL_2_FORMATS]
_EXTENSIONS = [it for it in Container if WRITERS[it].is_rendered]
_MAX_SIDE = min(WRITERS[it].longest_side for it in RENDERED)
# `^max` asks for this much of any image, however small.
_MAX_AREA = 1 << 26
_TONES = {"default": Tone.COLOR, "color": Tone.COLOR, "gray": Tone.GREY, "bitonal": Tone.BITONAL}

_CHOOSE_A_PLANE = frozenset({"slice", "axis", "project", "t", "z", "c", "band", "expression"})

_WHOLE = "([0-9]{1,20})"
_DECIMAL = r"([0-9]{1,20}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})"

_Rectangle = tuple[range, range]


def describe(image: Image, look: Look, limits: Limits) -> dict[str, Any]:
    """The part of info.json that depends on the image."""
    width, height = _full_size(image, look)
    area = _max_area(limits)
    tile = min(_TILE, math.isqrt(area))
    factors = [1 << n for n in range((-(-max(width, height) // tile) - 1).bit_length() + 1)]
    sizes = [(-(-width // factor), -(-height // factor)) for factor in reversed(factors)]
    shows_all = look.channel is None and "g" in image.format.order.stores
    has_color = shows_all or look.colormap or look.band or look.expression
    return {
        "width": width,
        "height": height,
        "maxWidth": _MAX_SIDE,
        "maxHeight": _MAX_SIDE,
        "maxArea": area,
        "sizes": [{"width": w, "height": h} for w, h in sizes if _is_allowed((w, h), area)],
        "tiles": [{"width": tile, "height": tile, "scaleFactors": factors}],
        "extraFormats": _EXTRA_FORMATS,
        "extraQualities": ["color", "gray", "bitonal"][0 if has_color else 1 :],
        "extraFeatures": ["mirroring", "profileLinkHeader", "sizeUpscaling"],
    }


def iiif_spec(
    image: Image, look: Look, limits: Limits, region: str, size: str, rotation: str, file: str
) -> RenderSpec:
    full = _full_size(image, look)
    part = _region(region, full)
    shown = _size(size, (len(part[0]), len(part[1])), _max_area(limits))
    mirrors, degrees = _rotation(rotation)
    quality, _, extension = file.partition(".")
    if quality not in _TONES:
        raise _refused("quality", quality, ", ".join(_TONES))
    if extension not in _EXTENSIONS:
        raise _refused("format", extension, one_of([*_LEVEL_2_FORMATS, *_EXTRA_FORMATS]))
    viewport = Viewport(0, Box((0, 0, 0), (*full, 1)), 2, _spans(part, shown, full), shown)
    query = RenderQuery(flip=Flip.X if mirrors else None, rotate=degrees, **look.look)
    return look_spec(image, query, Container(extension), lambda _: viewport, tone=_TONES[quality])


def _full_size(image: Image, look: Look) -> Size:
    dimensions = image.geometry.dimensions
    if dimensions == 1 or (dimensions == 3 and _CHOOSE_A_PLANE.isdisjoint(look.look)):
        way = "use its render route" if dimensions == 1 else "give slice or project"
        detail = f"IIIF serves 2D images, and this one is {image.geometry}: {way}"
        raise BlitError(Code.INVALID_VALUE, detail, "id")
    return plane_size(image, look)


def _max_area(limits: Limits) -> int:
    return min(_MAX_AREA, limits.max_pixels)


def _is_allowed(size: Size, area: int) -> bool:
    return min(size) > 0 and max(size) <= _MAX_SIDE and size[0] * size[1] <= area


def _refused(field: str, given: str, forms: str) -> BlitError:
    return invalid(field, f"the {field} is {given!r:.80}; it can be {forms}")


def _nearest(value: Fraction) -> int:
    return math.floor(value + Fraction(1, 2))


def _region(text: str, full: Size) -> _Rectangle:
    width, height = full
    if text == "full":
        edges = [0, 0, width, height]
    elif text == "square":
        x, y = ((length - min(full)) // 2 for length in full)
        edges = [x, y, x + min(full), y + min(full)]
    elif match := re.fullmatch(",".join([_WHOLE] * 4), text):
        x, y, across, down = map(int, match.groups())
        edges = [x, y, x + across, y + down]
    elif match := re.fullmatch("pct:" + ",".join([_DECIMAL] * 4), text):
        left, top, wide, high = map(Fraction, match.groups())
        percents = left, top, left + wide, top + high
        edges = [_nearest(it * length / 100) for it, length in zip(percents, full * 2, strict=True)]
    else:
        raise _refused("region", text, "full, square, x,y,w,h or pct:x,y,w,h")
    region = range(width)[edges[0] : edges[2]], range(height)[edges[1] : edges[3]]
    if not all(region):
        detail = f"the region {text} has no pixel of the {width}×{height} image"
        raise BlitError(Code.OUT_OF_BOUNDS, detail, "region")
    return region


def _size(text: str, shape: Size, area: int) -> Size:
    form = text.removeprefix("^")
    may_grow = form != text
    bounds = (_MAX_SIDE, _MAX_SIDE) if may_grow else shape
    if form == "max":
        size = _largest(shape, bounds, area)
    elif match := re.fullmatch(f"!{_WHOLE},{_WHOLE}", form):
        size = _largest(shape, (min(int(match[1]), bounds[0]), min(int(match[2]), bounds[1])), area)
    elif match := re.fullmatch(f"{_WHOLE},{_WHOLE}", form):
        size = int(match[1]), int(match[2])
    elif match := re.fullmatch(f"{_WHOLE},", form):
        size = int(match[1]), scaled(shape[1], int(match[1]), shape[0])
    elif match := re.fullmatch(f",{_WHOLE}", form):
        size = scaled(shape[0], int(match[1]), shape[1]), int(match[1])
    elif (match := re.fullmatch(f"pct:{_DECIMAL}", form)) and (
        may_grow or Fraction(match[1]) <= 100
    ):
        factor = Fraction(match[1]) / 100
        size = _nearest(shape[0] * factor), _nearest(shape[1] * factor)
    else:
        raise _refused("size", text, "max, w,h, w, or ,h, !w,h, or pct:n up to 100; ^ enlarges")
    width, height = size
    if not may_grow and (width > shape[0] or height > shape[1]):
        detail = (
            f"{width}×{height} is larger than the region's {shape[0]}×{shape[1]}: ask for ^{text}"
        )
        raise invalid("size", detail)
    if not _is_allowed(size, area):
        detail = f"{width}×{height} is not 1 to {_MAX_SIDE} pixels a side and at most {area} in all"
        raise BlitError(Code.SIZE_UNSUPPORTED, detail, "size")
    return size


def _largest(shape: Size, bounds: Size, area: int) -> Size:
    if not all(bounds):
        return bounds
    width, height = largest_inside(shape, (min(bounds[0], _MAX_SIDE), min(bounds[1], _MAX_SIDE)))
    if width * height <= area:
        return width, height
    height = min(max(1, math.isqrt(area * height // width)), area)
    return min(scaled(shape[0], height, shape[1]), area // height, width), height


def _rotation(text: str) -> tuple[bool, int]:
    match = re.fullmatch(f"(!?){_DECIMAL}", text)
    if not match or Fraction(match[2]) not in range(0, 361, 90):
        raise _refused("rotation", text, "0, 90, 180, 270 or 360, after a ! to mirror first")
    return bool(match[1]), int(Fraction(match[2]))


def _spans(region: _Rectangle, size: Size, full: Size) -> tuple[Span, Span]:
    """A viewer's tile is cut from the whole image at its scale; any other region is as given.

    The two differ where a scale factor does not divide the image's size, and then by less than a
    pixel of the picture.
    """
    axes = list(zip(region, size, full, strict=True))
    for factor in (1 << n for n in range(max(full).bit_length() + 1)):
        if all(_is_tile(*axis, factor) for axis in axes):
            across, down = (tile_span(*axis, factor) for axis in axes)
            return across, down
    across, down = ((Fraction(part.start), Fraction(part.stop)) for part in region)
    return across, down


def _is_tile(part: range, size: int, full: int, factor: int) -> bool:
    is_on_grid = part.start % factor == 0 and (part.stop % factor == 0 or part.stop == full)
    return is_on_grid and -(-len(part) // factor) == size


def tile_span(part: range, size: int, full: int, factor: int) -> Span:
    pitch, first = Fraction(full, -(-full // factor)), part.start // factor
    return first * pitch, (first + size) * pitch
