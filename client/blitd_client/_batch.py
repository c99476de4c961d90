"""Builds the body of `POST /v1/blits`."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from blitd_client._arguments import BatchTexture, Table
from blitd_client._bodies import Body, File, file_body, json_body, multipart_body, plain
from blitd_client._buffers import Buffer
from blitd_client._images import Image
from blitd_client._programs import Program
from blitd_client._regions import Boxed, Operand, Region, layer_of
from blitd_client._shared_surfaces import SharedSurface
from blitd_client._sources import Source
from blitd_client._textures import Sampler, Texture, TextureRef, with_resource
from blitd_client.errors import ApiError
from blitd_client.types import (
    BatchTextureOptions,
    Blend,
    BlitOptions,
    Color,
    Compression,
    Durability,
    Effort,
    FileOptions,
    FilterOptions,
    Format,
    Look,
    MipmapOptions,
    NeighbourhoodOptions,
    Numbers,
    SamplerSettings,
    ShapeOptions,
    WarpOptions,
)


class Input(Boxed):
    """A file that travels with a batch, as an image that lives while the batch runs."""

    def __init__(self, name: str) -> None:
        self.name = name
        """In the request, and in its report."""

    def _whole(self) -> Region:
        return Region({"image": f"${self.name}"}, None)


class Temp(Input):
    """An image of zeros that lives while a batch runs."""

    def __init__(self, name: str, width: int, height: int | None) -> None:
        super().__init__(name)
        self._width, self._height = width, height

    def layer(self, index: int) -> Region:
        """One layer, or one slice of a volume, for a command."""
        return layer_of(self, index, self._width, self._height)


class Batch:
    """Commands that are checked together, then run in order with nothing in between.

    Building one sends nothing. A client's `run` or `submit` does, as often as you like.
    """

    def __init__(self) -> None:
        self._temps: dict[str, Any] = {}
        self._inputs: dict[str, Any] = {}
        self._files: dict[str, Body] = {}
        self._paths: dict[str, str] = {}
        self._commands: list[dict[str, Any]] = []
        self._programs: dict[int, Program] = {}
        self._results: dict[str | None, dict[str, Any]] = {}
        self._written: set[Durability] = set()
        self._acquired: Counter[tuple[str, str]] = Counter()

    def temp(
        self, format: Format, width: int, height: int | None = None, **shape: Unpack[ShapeOptions]
    ) -> Temp:
        name = f"temp{len(self._temps)}"
        self._temps[name] = plain({"format": format, "width": width, "height": height, **shape})
        return Temp(name, width, height or (width if shape.get("cube") else None))

    def file(self, file: File, **options: Unpack[FileOptions]) -> Input:
        """A file or an array, which is read each time the batch is sent."""
        name = f"file{len(self._files)}"
        self._files[name] = file_body(file)
        if isinstance(file, str | os.PathLike):
            self._paths[name] = os.fspath(file)
        if options:
            self._inputs[name] = plain(options)
        return Input(name)

    def stored_file(self, store: str, path: str, **options: Unpack[FileOptions]) -> Input:
        """A file that the service reads from a store, each time the batch runs."""
        name = f"stored{len(self._inputs)}"
        self._inputs[name] = plain({"store": store, "path": path, **options})
        return Input(name)

    def texture(
        self,
        resource: Image[Any] | Source[Any] | Buffer[Any] | Input,
        sampler: Sampler[Any] | SamplerSettings | None = None,
        **options: Unpack[BatchTextureOptions],
    ) -> BatchTexture:
        """A way for commands to read an image, a buffer, a temp or a file. It needs no handle."""
        if not isinstance(resource, Image | Source | Buffer | Input):
            wanted = "a whole image, a buffer, a temp or a batch's file"
            raise TypeError(f"a texture reads {wanted}, not {type(resource).__name__}")
        read = f"${resource.name}" if isinstance(resource, Input) else resource
        return BatchTexture(_given(with_resource(read, options) | {"sampler": sampler}))

    def copy(
        self, src: Operand | Region, dst: Operand | Region, *, size: int | None = None
    ) -> Self:
        """The same bits, between images and buffers. `size` is for two buffers."""
        return self._add("copy", **self._sides(src, dst), size=size)

    def fill(self, dst: Boxed | Region, color: Color, *, channels: str | None = None) -> Self:
        """`color` is r, g, b[, a], linear for an sRGB image, or `#rrggbb[aa]`."""
        return self._add("fill", dst=self._target(dst), color=color, channels=channels)

    def blit(
        self, src: Boxed | Region, dst: Boxed | Region, **options: Unpack[BlitOptions]
    ) -> Self:
        """Scale one box onto another, and convert between their formats."""
        return self._add("blit", **self._sides(src, dst), **options)

    def warp(
        self,
        texture: Texture[Any] | TextureRef[Any] | BatchTexture | Image[Any] | Source[Any] | Input,
        dst: Boxed | Region,
        *,
        sampler: Sampler[Any] | SamplerSettings | None = None,
        matrix: ArrayLike | None = None,
        map: Boxed | Region | None = None,
        units: Literal["texels", "normalized"] | None = None,
        blend: Blend | None = None,
        **options: Unpack[WarpOptions],
    ) -> Self:
        """Sample the texture at each texel of `dst`, where `matrix` or `map` says. An image, a
        temp or a file is read through `sampler`."""
        if not isinstance(texture, Texture | TextureRef | BatchTexture | str):
            texture = self.texture(texture, sampler)
        elif sampler is not None:
            raise TypeError("a texture has its own sampler; sampler= is for an image or a file")
        where = {"matrix": matrix, "map": map and _region(map)._fields, "units": units}
        sides = {"texture": _texture(texture), "dst": self._target(dst)}
        return self._add("warp", **sides, **where, blend=blend, **options)

    def compute(
        self,
        code: str | Callable[..., Any],
        dst: Boxed | Region,
        /,
        args: Mapping[str, Any] | None = None,
        *,
        stored: bool | None = None,
        blend: Blend | None = None,
        channels: str | None = None,
        **named: Any,
    ) -> Self:
        """Run a program once for each texel of `dst`.

        `code` is its text, or a function, which is sent with the functions that it calls and is
        never run here. Its arguments are keywords, or are in `args`, where any name will do.
        """
        program = Program.of(code)
        arguments = {
            name: self._argument(name, it) for name, it in dict(args or {}, **named).items()
        }
        options = {"stored": stored, "blend": blend, "channels": channels}
        self._add("compute", code=program.code, args=arguments, dst=self._target(dst), **options)
        self._programs[len(self._commands) - 1] = program
        return self

    def convolve(
        self,
        src: Boxed | Region,
        dst: Boxed | Region,
        *,
        kernel: ArrayLike | None = None,
        separable: Sequence[Numbers] | None = None,
        sigma: float | Numbers | None = None,
        **options: Unpack[NeighbourhoodOptions],
    ) -> Self:
        """Correlate with the rows of `kernel`, with weights for each axis, or with a Gaussian."""
        if isinstance(kernel, np.ndarray):
            kernel = kernel.astype(float)
        weights = {"kernel": kernel, "separable": separable, "sigma": sigma}
        return self._add("convolve", **self._sides(src, dst), **weights, **options)

    def rank(
        self,
        src: Boxed | Region,
        dst: Boxed | Region,
        mode: Literal["min", "max", "median"],
        size: int | Sequence[int],
        **options: Unpack[NeighbourhoodOptions],
    ) -> Self:
        """Erode, dilate or take the median. `size` is odd: one, or one for each axis."""
        return self._add("rank", **self._sides(src, dst), mode=mode, size=size, **options)

    def project(
        self,
        src: Boxed | Region,
        dst: Boxed | Region,
        mode: Literal["max", "min", "mean", "sum"],
        axis: Literal["x", "y", "z"] = "z",
        **options: Unpack[FilterOptions],
    ) -> Self:
        """Reduce a volume or an array along one axis, to a plane."""
        return self._add("project", **self._sides(src, dst), mode=mode, axis=axis, **options)

    def mipmaps(self, image: Boxed, **options: Unpack[MipmapOptions]) -> Self:
        """Fill every level from the first."""
        return self._add("mipmaps", **self._target(image), **options)

    def environment(
        self,
        src: Boxed | Region,
        dst: Boxed | Region,
        prefilter: Literal["none", "ggx", "irradiance"] | None = None,
        *,
        samples: int | None = None,
    ) -> Self:
        """Fill every level of the cube `dst` from a cube or an equirectangular panorama."""
        sides = self._sides(src, dst)
        return self._add("environment", **sides, prefilter=prefilter, samples=samples)

    def encode(
        self,
        src: Boxed | Region,
        dst: Boxed | Region,
        compression: Compression,
        effort: Effort | None = None,
    ) -> Self:
        """Compress 4×4 texels into each texel of the `uint32` image that a block view reads."""
        return self._add("encode", **self._sides(src, dst), compression=compression, effort=effort)

    def acquire(self, surface: SharedSurface[Any], planes: Sequence[int] | None = None) -> Self:
        return self._hand_over("acquire", surface, planes)

    def release(self, surface: SharedSurface[Any], planes: Sequence[int] | None = None) -> Self:
        return self._hand_over("release", surface, planes)

    def result(
        self,
        image: Boxed | Region,
        extension: str = "npy",
        *,
        name: str | None = None,
        channels_first: bool = False,
        quality: int | None = None,
        compression: Compression | None = None,
        effort: Effort | None = None,
        zstd: bool = False,
        **look: Unpack[Look],
    ) -> Self:
        """Answer with this image as it is at the end: `raw`, or any export or render extension.

        Any of the look options makes it a render. Each `name` adds a result, and the answer then
        has `parts` and a `report`. Beside named ones, a result without a name is called `result`.
        """
        for same in self._results.keys() & (
            {None, "result"} if name in (None, "result") else {name}
        ):
            del self._results[same]
            advice = "this result replaces an earlier one; give each its own name= to get both"
            warnings.warn(advice, stacklevel=2)
        options = {"as": extension, "channels_first": channels_first or None, "quality": quality}
        options |= {"compression": compression, "effort": effort, "zstd": zstd or None}
        self._results[name] = _given({**_region(image)._fields, **options, **look})
        return self

    def to_json(self) -> dict[str, Any]:
        """The batch as the HTTP API takes it, without its files."""
        optional = {"temps": self._temps, "inputs": self._inputs}
        if list(results := self._results) == [None]:
            optional["result"] = results[None]
        else:
            optional["results"] = {"result" if k is None else k: v for k, v in results.items()}
        return _given({"commands": self._commands} | {k: v or None for k, v in optional.items()})

    def _body(self) -> Body:
        batch = json_body(self.to_json())
        return multipart_body({"batch": batch, **self._files}) if self._files else batch

    @property
    def _is_harmless_twice(self) -> bool:
        """It writes only temps, and leaves shared surfaces' planes as it found them."""
        return not (self._written or any(self._acquired.values()))

    @property
    def _is_key_cheap(self) -> bool:
        """A key costs a commit, which a durable write makes anyway, and it keeps the result."""
        return "durable" in self._written and not self._results

    def _explain(self, error: ApiError) -> None:
        """Point to the user's own file, or line of a program."""
        for name in self._paths.keys() & (error.field or "").split("."):
            error.add_note(f"{name} is {self._paths[name]}")
        if error.line and error.command in self._programs:
            place = self._programs[error.command].place(error.line, error.column or 1)
            error.line, error.column = place.line, place.column
            error.add_note(str(place))

    def _argument(self, name: str, value: Any) -> Any:
        if isinstance(value, Texture | TextureRef | BatchTexture):
            return {"texture": _texture(value)}
        if isinstance(value, np.ndarray) and value.ndim > 1:
            value = self.file(value)
        if isinstance(value, Boxed | Region):
            return _region(value)._fields
        if isinstance(value, list | tuple | range | np.ndarray) and np.ndim(value):
            if np.ndim(value) == 1 and 2 <= len(value) <= 4:
                return value
            value = Table(value)
        if isinstance(value, Table):
            return {"table": value._numbers}
        if not isinstance(value, int | float | np.generic | np.ndarray | Mapping):
            wanted = "numbers, a table, an array, an image, a temp, a file, a box or a texture"
            raise TypeError(f"the argument {name} can be {wanted}, not {type(value).__name__}")
        return value

    def _sides(self, src: Operand | Region, dst: Operand | Region) -> dict[str, Any]:
        return {"src": _region(src)._fields, "dst": self._target(dst)}

    def _add(self, op: str, **fields: Any) -> Self:
        self._commands.append(_given({"op": op, **fields}))
        return self

    def _target(self, target: Operand | Region) -> dict[str, Any]:
        region = _region(target)
        if region._durability:
            self._written.add(region._durability)
        return region._fields

    def _hand_over(
        self, op: str, surface: SharedSurface[Any], planes: Sequence[int] | None
    ) -> Self:
        self._acquired[surface.id, str(plain(planes))] += 1 if op == "acquire" else -1
        return self._add(op, shared_surface=surface, planes=planes)


def _region(operand: Operand | Region) -> Region:
    if not isinstance(operand, Operand | Region):
        wanted = "a handle, a temp, a batch's file or a box of one"
        raise TypeError(f"a command takes {wanted}, not {type(operand).__name__}")
    return operand if isinstance(operand, Region) else operand._whole()


def _texture(texture: Texture[Any] | TextureRef[Any] | BatchTexture) -> Any:
    return texture._descriptor if isinstance(texture, BatchTexture) else texture


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: plain(value) for name, value in fields.items() if value is not None}
