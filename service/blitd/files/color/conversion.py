"""Says what image a picture's samples become, and makes its texels. Every reader goes this way."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from blitd.files.color import curves
from blitd.files.color.alpha import unpremultiplied
from blitd.files.color.light import Step, converter, pieces
from blitd.files.color.primaries import BT709
from blitd.files.color.profiles import through_profile
from blitd.files.color.spaces import Colorimetry, ColorSpace, Profile
from blitd.model.choices import Alpha, Transfer
from blitd.model.files.file_shape import FileShape, flat_geometry
from blitd.model.files.texture_codes import srgb_twin
from blitd.model.images.formats import FORMATS
from blitd.model.images.geometry import Triple
from blitd.model.images.requests import ImportOptions

_ORDERS = {1: "luminance", 2: "rgba", 3: "rgb", 4: "rgba"}


def wants_srgb(transfer: Transfer | None) -> bool:
    """A client that names another transfer gets the file's own values."""
    return transfer in (None, Transfer.SRGB)


@dataclass(frozen=True)
class Conversion:
    """What a header says of a picture's samples, and what the client asks for."""

    options: ImportOptions
    dtype: DTypeLike
    """uint8 or uint16, with white at the largest code, or float16 or float32."""
    bands: int
    """The colours, and then alpha if there is any."""
    space: ColorSpace | None = None
    is_premultiplied: bool = False
    is_cmyk: bool = False

    def shape(self, extent: Triple) -> FileShape:
        bands = self.bands - (self.is_cmyk and wants_srgb(self.options.transfer))
        number = "float" if self._result.kind == "f" else "unorm"
        format = FORMATS[f"{_ORDERS[min(bands, 4)]}_{number}{8 * self._result.itemsize}"]
        alpha = Alpha.DATA if self.transfer is Transfer.DATA and bands == 1 else Alpha.STRAIGHT
        stays_multiplied = self.is_premultiplied and not self._divides_by_alpha
        return FileShape(
            format=srgb_twin(format),
            geometry=flat_geometry(extent[2]),
            extent=extent,
            transfer=self.transfer,
            alpha=Alpha.PREMULTIPLIED if stays_multiplied else alpha,
        )

    def texels(self, samples: NDArray[Any]) -> NDArray[Any]:
        """Of rows, columns and perhaps channels. It may reuse their memory."""
        samples = np.atleast_3d(samples)
        if self._divides_by_alpha:
            samples = unpremultiplied(samples)
        if self._colorimetry:
            samples = self._by_colorimetry(samples)
        elif self._uses_a_profile:
            profile = self.space.data if isinstance(self.space, Profile) else None
            samples = through_profile(samples, self._colors, profile)
        return samples.take([0, 0, 0, 1], axis=-1) if self.bands == 2 else samples[..., :4]

    @property
    def transfer(self) -> Transfer:
        if self._result.kind == "f":
            return Transfer.LINEAR
        is_deep_grey = self._stored.itemsize > 1 and self._colors == 1
        return Transfer.DATA if is_deep_grey and not self._declared else Transfer.SRGB

    @property
    def changes_values(self) -> bool:
        return self._divides_by_alpha or self._uses_a_profile or self._colorimetry is not None

    @property
    def _stored(self) -> np.dtype[Any]:
        return np.dtype(self.dtype)

    @property
    def _colors(self) -> int:
        return 4 if self.is_cmyk else 3 if self.bands > 2 else 1

    @property
    def _declared(self) -> ColorSpace | None:
        """Primaries say nothing of grey, and only a profile can describe inks."""
        if self.space is None or not wants_srgb(self.options.transfer):
            return None
        if isinstance(self.space, Colorimetry) and self._colors != 3:
            has_a_grey_curve = self.space.curves and not self.is_cmyk
            return self.space._replace(primaries=BT709) if has_a_grey_curve else None
        return self.space

    @cached_property
    def _colorimetry(self) -> Colorimetry | None:
        """None if the samples are in the result's space already."""
        if not isinstance(space := self._declared, Colorimetry):
            return None
        curve = curves.linear if self._stored.kind == "f" else curves.srgb
        return None if space in (Colorimetry(), Colorimetry((curve,))) else space

    @property
    def _uses_a_profile(self) -> bool:
        has_inks = self.is_cmyk and wants_srgb(self.options.transfer)
        return self._stored.kind == "u" and (has_inks or isinstance(self._declared, Profile))

    @property
    def _divides_by_alpha(self) -> bool:
        """blitd's `premultiplied` means light times alpha, which floats are and codes are not."""
        if not (self.is_premultiplied and wants_srgb(self.options.transfer)):
            return False
        are_codes = self._stored.kind == "u" and self.transfer is not Transfer.DATA
        return are_codes and self.options.alpha in (None, Alpha.STRAIGHT)

    @cached_property
    def _result(self) -> np.dtype[Any]:
        is_hdr = self._colorimetry is not None and self._colorimetry.is_hdr
        becomes_halves = is_hdr and self._stored.kind == "u" and self.options.transfer is None
        return np.dtype(np.float16) if becomes_halves else self._stored

    @cached_property
    def _convert(self) -> Step:
        assert self._colorimetry
        return converter(self._colorimetry, self._stored, self._colors, self._result)

    def _by_colorimetry(self, samples: NDArray[Any]) -> NDArray[Any]:
        is_reused = samples.flags.writeable and samples.itemsize == self._result.itemsize
        result = samples.view(self._result) if is_reused else np.empty(samples.shape, self._result)
        opaque = 1 if self._result == self._stored else np.iinfo(self._stored).max
        with np.errstate(all="ignore"):
            for piece in pieces(samples):
                colors, alpha = np.split(samples[piece], [self._colors], axis=-1)
                result[piece][..., : self._colors] = self._convert(colors)
                result[piece][..., self._colors :] = alpha if opaque == 1 else alpha / opaque
        return result


@dataclass(frozen=True)
class Indices:
    """Stands for a conversion where a palette's indices are wanted, which no filter should mix."""

    dtype: DTypeLike = np.uint8

    def shape(self, extent: Triple) -> FileShape:
        format = FORMATS[f"r_uint{8 * np.dtype(self.dtype).itemsize}"]
        return FileShape(format=format, geometry=flat_geometry(extent[2]), extent=extent)

    def texels(self, samples: NDArray[Any]) -> NDArray[Any]:
        return samples
