"""Says what image a page becomes, and makes its texels."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blitd.files.color.conversion import Conversion, Indices, wants_srgb
from blitd.files.color.spaces import Colorimetry
from blitd.files.dtypes import TEXEL_TYPES, narrowed
from blitd.files.orientation import upright
from blitd.files.rasters.samples import are_counts, stretched
from blitd.files.reader import unsupported_file
from blitd.files.tiff.colors import declared_space, from_palette, lab_to_srgb, ycbcr_to_rgb
from blitd.files.tiff.masks import has_room_for_alpha, masked_shape, with_alpha
from blitd.files.tiff.nodata import declared_nodata
from blitd.files.tiff.page import Page
from blitd.files.tiff.roles import Roles, roles_of
from blitd.files.tiff.samples import read_samples, sample_type
from blitd.files.tiff.tags import Photometric
from blitd.model.choices import Alpha
from blitd.model.errors import BlitError
from blitd.model.files.file_shape import FileShape, flat_geometry
from blitd.model.images.formats import FORMATS
from blitd.model.images.requests import ImportOptions

_OF_CODES: dict[int, str] = {Photometric.PALETTE: "a palette", Photometric.YCBCR: "YCbCr"}


class PageReader:
    """The first page speaks for all, but each may have its own palette, profile and orientation."""

    def __init__(self, first: Page, options: ImportOptions) -> None:
        self._first, self._options, self.dtype = first, options, sample_type(first)
        self._has_codes = self.dtype in (np.uint8, np.uint16)
        if not self._has_codes and (what := _OF_CODES.get(first.photometric)):
            raise unsupported_file("TIFF", f"{what} with samples of the type {self.dtype}")
        has_palette = first.photometric == Photometric.PALETTE
        self._gives_indices = has_palette and options.palette == "indices"
        self._expands_palette = has_palette and not self._gives_indices
        converts = self._has_codes and wants_srgb(options.transfer)
        self._roles = Roles(1, 0) if self._gives_indices else roles_of(first, converts=converts)
        self._conversion = self._first_conversion()
        self._nodata = declared_nodata(first, self.dtype)
        self.missing = self._nodata or 0
        """The sample in a sparse file's gaps."""
        has_alpha = self._roles.alpha is not Alpha.DATA
        self._keeps_counts = not has_alpha and are_counts(first.bits, options, self._conversion)
        shape = self._shape()
        # No one colour stands for the missing texels then, so they become transparent.
        self._clears_nodata = (
            self._nodata is not None and self._changes_colors and has_room_for_alpha(shape)
        )
        self.shape = masked_shape(shape) if self._clears_nodata else shape
        """Of one page."""

    def texels(self, page: Page) -> NDArray[Any]:
        return self.texels_of(page, read_samples(page, self.missing))

    def texels_of(self, page: Page, stored: NDArray[Any]) -> NDArray[Any]:
        """Rows, columns and channels, unless the bands are layers."""
        if not self._clears_nodata:
            return self._converted(page, stored)
        colors = 1 if self._expands_palette else self._roles.colors
        is_missing = (stored[..., :colors] == self._nodata).all(axis=-1, keepdims=True)
        texels = with_alpha(self._converted(page, stored))
        np.copyto(texels, 0, where=upright(is_missing, page.orientation))
        return texels

    @property
    def _changes_colors(self) -> bool:
        conversion = self._conversion
        is_converted = conversion is not None and (self._first.is_lab or conversion.changes_values)
        return self._expands_palette or is_converted

    def _converted(self, page: Page, stored: NDArray[Any]) -> NDArray[Any]:
        samples = upright(self._values(page, stored)[..., : self._roles.kept], page.orientation)
        if conversion := self._conversion_of(page):
            samples = conversion.texels(samples)
        elif (self._roles.kept, self._roles.colors) == (2, 1):
            samples = samples.take([0, 0, 0, 1], axis=-1)
        are_layers = self.shape.extent[2] > 1
        return narrowed("TIFF", np.moveaxis(samples, -1, 0) if are_layers else samples)

    def _values(self, page: Page, samples: NDArray[Any]) -> NDArray[Any]:
        """Grey, RGB or inks, with 0 for none of them, and then the extra samples."""
        white = (1 << page.bits) - 1
        if page.photometric == Photometric.PALETTE:
            return samples if self._gives_indices else from_palette(page, samples)
        if page.photometric == Photometric.MIN_IS_WHITE and self.dtype.kind == "u":
            samples[..., 0] ^= self.dtype.type(white)
        if page.photometric == Photometric.YCBCR and not page.comes_as_rgb:
            ycbcr_to_rgb(page, samples)
        if self._has_codes and not self._keeps_counts:
            samples = stretched(samples, white)
        if page.is_lab and self._roles.colors:
            lab_to_srgb(page, samples)
        return samples

    def _first_conversion(self) -> Conversion | None:
        """None for data. Floats are that too, unless they have primaries or a curve."""
        (kept, colors, alpha, _), space = self._roles, declared_space(self._first)
        is_light = self.dtype.kind == "f" and colors == 3 and isinstance(space, Colorimetry)
        if not (colors and (self._has_codes or (is_light and wants_srgb(self._options.transfer)))):
            return None
        # In blitd's own files, alpha multiplies the light and not the codes.
        is_multiplied = alpha is Alpha.PREMULTIPLIED and not self._first.is_ours
        dtype = TEXEL_TYPES[self.dtype.str[1:]].dtype
        return Conversion(self._options, dtype, kept, space, is_multiplied, is_cmyk=colors == 4)

    def _conversion_of(self, page: Page) -> Conversion | None:
        if page is self._first or (first := self._conversion) is None:
            return self._conversion
        # Writers often describe only the first page's colours.
        own = replace(first, space=declared_space(page) or first.space)
        is_alike = own.space != first.space and own.shape((1, 1, 1)) == first.shape((1, 1, 1))
        return own if is_alike else first

    def _shape(self) -> FileShape:
        extent, roles = (*self._first.upright_size, 1), self._roles
        if self._gives_indices:
            shape = Indices(self.dtype).shape(extent)
        else:
            shape = self._conversion.shape(extent) if self._conversion else self._data_shape()
        update: dict[str, Any] = {"nodata": self._nodata_texel(), "opaque": roles.is_opaque}
        if roles.is_opaque or (roles.alpha is Alpha.PREMULTIPLIED and self._first.is_ours):
            update["alpha"] = roles.alpha
        return shape.model_copy(update=update)

    def _data_shape(self) -> FileShape:
        """Up to four bands are channels, and more are layers."""
        type, (kept, colors, alpha, _) = TEXEL_TYPES[self.dtype.str[1:]].name, self._roles
        order, layers = ("rgba"[:kept], 1) if kept <= 4 else ("r", kept)
        if colors == 1:
            order = "luminance" if kept == 1 else "rgba"
        return FileShape(
            # There is no luminance of integers.
            format=FORMATS.get(f"{order}_{type}") or FORMATS[f"r_{type}"],
            geometry=flat_geometry(layers),
            extent=(*self._first.upright_size, layers),
            alpha=alpha,
        )

    def _nodata_texel(self) -> float | None:
        page = self._first
        if self._nodata is None or self._changes_colors:
            return None
        if page.photometric == Photometric.YCBCR:
            # GDAL means the RGB that it reads.
            return self._nodata
        with suppress(BlitError), np.errstate(over="ignore"):
            sample = np.full((1, 1, 1), self._nodata, self.dtype)
            return float(narrowed("TIFF", self._values(page, sample)).item())
        return None
