"""A program's arguments: what the compiler is told of each, and what the kernel is given."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence

from blitd.kernels.textures.unit import sample_taps
from blitd.language import signature
from blitd.language.tree import Kind
from blitd.model.batches.requests import ImageSide
from blitd.model.errors import BlitError, Code, within
from blitd.model.images.geometry import Geometry
from blitd.model.programs.requests import Argument, TableArgument, TextureArgument
from blitd.model.textures.descriptors import Texture
from blitd.plan.batches.scope import Scope
from blitd.plan.images.selection import Selection
from blitd.plan.textures.descriptors import resolve_texture

_KINDS = {bool: Kind.BOOL, int: Kind.INT, float: Kind.FLOAT}


class Arguments:
    def __init__(self, scope: Scope, given: Mapping[str, Argument], dst: Selection) -> None:
        self.numbers: dict[str, Sequence[float]] = {}
        self.tables: dict[str, Sequence[float]] = {}
        self.images: dict[str, Selection] = {}
        self.textures: dict[str, Texture] = {}
        self._dst = _within_reach(dst, "dst")
        for field, argument in given.items():
            # As Python does with the names in the code.
            name = unicodedata.normalize("NFKC", field)
            if isinstance(argument, ImageSide):
                selection = scope.read(argument, f"args.{field:.80}")
                self.images[name] = _within_reach(selection, f"args.{field:.80}")
            elif isinstance(argument, TextureArgument):
                with within(f"args.{field:.80}"):
                    self.textures[name] = resolve_texture(scope, argument.texture, "texture")
            elif isinstance(argument, TableArgument):
                self.tables[name] = argument.table
            else:
                self.numbers[name] = argument if isinstance(argument, list) else [argument]

    def types(self) -> Iterator[tuple[str, signature.Argument]]:
        for name, numbers in self.numbers.items():
            yield name, signature.Numbers(_kind(numbers), len(numbers), _are_whole(numbers))
        for name, numbers in self.tables.items():
            yield name, signature.Table(_kind(numbers), _are_whole(numbers))
        for name, selection in self.images.items():
            yield name, self._image_type(selection)
        for name, texture in self.textures.items():
            geometry = texture.image.geometry
            yield (
                name,
                signature.Texture(
                    Kind.INT if texture.reads_integers else Kind.FLOAT,
                    len(geometry.axes),
                    geometry.dimensions,
                    sample_taps(texture.sampler, geometry),
                    is_only_fetched=geometry is Geometry.D1_BUFFER,
                    has_blocks=texture.blocks is not None,
                    cube_coordinates=len(texture.axes) if texture.cube else 0,
                ),
            )

    def uniforms(self, tables: Sequence[str]) -> dict[str | None, Sequence[float]]:
        """`tables` are those that the program reads, in the order in which they are staged."""
        starts, start = {}, 0
        for name in tables:
            starts[name], start = start, start + len(self.tables[name])
        named = {
            **self.numbers,
            **{name: (len(it), starts.get(name, 0)) for name, it in self.tables.items()},
            **{name: it.texels.extent for name, it in self.images.items()},
            **{name: _as_ints(it.extent()) for name, it in self.textures.items()},
        }
        return dict([(None, self._dst.texels.extent), *named.items()])

    def _image_type(self, selection: Selection) -> signature.Image:
        format, extent = selection.image.format, selection.texels.extent
        theirs = self._dst.texels.extent
        fits = all(size in (1, wanted) for size, wanted in zip(extent, theirs, strict=True))
        return signature.Image(
            Kind.INT if format.is_integer else Kind.FLOAT,
            Kind.FLOAT if format.is_float else Kind.INT,
            len(selection.image.geometry.axes),
            fits,
        )


def _kind(numbers: Sequence[float]) -> Kind:
    return max(map(_KINDS.__getitem__, set(map(type, numbers))))


def _are_whole(numbers: Sequence[float]) -> bool:
    return all(-(2**31) <= it < 2**31 and it == int(it) for it in numbers)


def _as_ints(extent: Sequence[int]) -> list[int]:
    return [min(size, 2**31 - 1) for size in extent]


def _within_reach(selection: Selection, field: str) -> Selection:
    if (width := selection.texels.extent[0]) >= 2**31:
        detail = f"a program counts in ints of 32 bits, which a width of {width} is too much for"
        raise BlitError(Code.SIZE_UNSUPPORTED, detail, field)
    return selection
