"""Runs a compiled program at each texel of a destination."""

from functools import lru_cache
from math import ceil, prod
from typing import NamedTuple

from blitd.kernels.blits.conversion import (
    CONVERSION_SOURCE,
    Conversion,
    PackedConversion,
    packed_conversion,
    specialised,
)
from blitd.kernels.images.formats import SRGB_TABLE, TexelView, format_code
from blitd.kernels.structs import Struct, Uint, Uint4
from blitd.kernels.textures.unit import Sampling, TextureUnit, texture_source
from blitd.model.batches.launch import (
    Argument,
    Launch,
    Source,
    Table,
    Text,
    WorkShape,
    power_of_two_in,
)
from blitd.model.batches.operation import Use, Uses
from blitd.model.images.regions import Texels

_STEPS_IN_A_READ = 8
_STEPS_IN_A_CPU_RUN = 1 << 18
"""A work-item cannot give way, so its run is the shorter the longer the program is."""
_STEPS_IN_A_GPU_RUN = 1 << 9
_MOST_WAITING = 8
"""The strips that a GPU's work-item holds, or the texels that it takes one by one."""
_MOST_LINES_IN_STRIPS = 400
"""A strip repeats the program for each of its texels, and a longer one would be slow to build."""


class _Box(Struct, name="Box"):
    view: TexelView
    extent: Uint4


class _Arguments(Struct, name="Compute"):
    conversion: PackedConversion
    dst: _Box
    run: Uint


class Outline(NamedTuple):
    text: str
    """The body of the C function `program`."""
    lines: int
    has_loops: bool
    has_branches: bool


class SourceImage(NamedTuple):
    texels: Texels
    decodes: bool
    is_read_here: bool
    is_read_elsewhere: bool


class _KnownImage(NamedTuple):
    """What a build knows of an image."""

    format: int
    decodes: bool
    is_read_here: bool
    step: int
    is_dst: bool


class Compute(NamedTuple):
    program: Outline
    words: bytes
    steps: int
    """For each texel."""
    load: int
    """The steps, weighted by how long they take."""
    images: tuple[SourceImage, ...]
    textures: tuple[TextureUnit, ...]
    tables: str | None
    dst: Texels
    conversion: Conversion
    counts_codes: bool
    """Whether the result is in the stored units of a normalized format."""

    @property
    def work(self) -> int:
        return prod(self.dst.extent) * max(1, self.load // _STEPS_IN_A_READ)

    def uses(self) -> Uses:
        for image in self.images:
            yield Use.READ, image.texels.region
        for texture in self.textures:
            yield from texture.uses()
        yield self.conversion.write, self.dst.region

    def launch(self, shape: WorkShape) -> Launch:
        width, height, depth = self.dst.extent
        source, strip = self._specialised(), 1
        if shape.on_cpu:
            run = min(ceil(_STEPS_IN_A_CPU_RUN / max(self.load, 1)), shape.run)
            # The compiler vectorises only plain arithmetic on components that are loaded apart.
            source = source.plus("programs/compute_cpu.cl", ALIGNED=0, PLAIN_HALVES=1)
        else:
            source = source.plus("images/strips_gpu.cl", "programs/compute_gpu.cl")
            if (strip := self._strip()) == 1:
                run = min(ceil(_STEPS_IN_A_GPU_RUN / max(self.steps, 1)), _MOST_WAITING)
            else:
                run = min(ceil(_MOST_WAITING / max(len(self.images), 1)), shape.run)
                source = source.plus(RUN=run, LOCAL_CURVE=any(it.decodes for it in self.images))
        grid = shape._replace(run=run).along_rows(ceil(width / strip), height, depth)
        return Launch(source.plus(STRIP=strip), "compute", grid, self._arguments(run))

    def _strip(self) -> int:
        """How many texels of each image a GPU's work-item can load at once."""
        texels = [self.dst, *(it.texels for it in self.images)]
        is_simple = (
            not (self.program.has_loops or self.textures)
            and self.program.lines <= _MOST_LINES_IN_STRIPS
            and self.dst.has_plain_rows
            and not any(it.is_read_elsewhere for it in self.images)
            and not any(it.format.has_stencil or it.extent[0] == 1 for it in texels)
        )
        largest = max(it.format.element_size for it in texels)
        return power_of_two_in(16, largest) if is_simple else 1

    def _specialised(self) -> Source:
        source = CONVERSION_SOURCE
        if self.textures:
            source = texture_source(
                has_blocks=any(it.blocks for it in self.textures),
                has_cubic=any(it.is_cubic for it in self.textures),
                has_cubes=any(it.is_cube for it in self.textures),
            )
        images = tuple(
            _KnownImage(
                format_code(texels.format), decodes, is_here, _step(texels), texels == self.dst
            )
            for texels, decodes, is_here, _ in self.images
        )
        choices = tuple(tuple(it.choices().items()) for it in self.textures)
        touched = [it.texels for it in self.images]
        touched += [level for texture in self.textures for level in texture.levels]
        return specialised(source, self.conversion, self.dst, *touched).plus(
            _declarations(images, choices),
            "programs/elementary.cl",
            "programs/primitives.cl",
            "programs/inputs.cl",
            # Apart, since a batch's commands share one long text and should not each copy it.
            *map(Text, ("PROGRAM {", self.program.text, "}")),
            structs=_Arguments.declarations,
            IMAGES=len(images),
            TEXTURES=len(choices),
            COUNTS_CODES=self.counts_codes,
            SEVERAL_TEXTURES=1,
            IEEE_DIVISION=1,
            UNEVEN=20 * any([self.program.has_loops, self.program.has_branches, self.textures]),
        )

    def _arguments(self, run: int) -> tuple[Argument, ...]:
        """Those that COMPUTE_ARGUMENTS declares. Tables keep them within any driver's limit."""
        arguments: list[Argument] = [it.texels.memory for it in self.images]
        levels, samplings = [], []
        for texture in self.textures:
            memory, its_levels, _, sampling = texture.arguments()
            assert isinstance(its_levels, Table)
            assert isinstance(sampling, Sampling)
            arguments.append(memory)
            levels.append(its_levels.data)
            samplings.append(sampling)
        boxes = [_box(it.texels) for it in self.images]
        for parts in (boxes, levels, samplings, [self.words]):
            arguments.append(Table(data) if (data := b"".join(parts)) else None)
        compute = _Arguments(
            conversion=packed_conversion(self.conversion), dst=_box(self.dst), run=run
        )
        return *arguments, self.tables, SRGB_TABLE, self.dst.memory, compute


def _step(texels: Texels) -> int:
    return texels.format.element_size if texels.extent[0] > 1 else 0


def _box(texels: Texels) -> _Box:
    """An axis of one texel stands still, so that its texel serves the whole destination."""
    x, y, z = (step * (size > 1) for step, size in zip(texels.strides, texels.extent, strict=True))
    view = TexelView(offset=texels.offset, step_x=x, step_y=y, step_z=z)
    return _Box(view=view, extent=texels.extent)


@lru_cache(maxsize=256)
def _declarations(
    images: tuple[_KnownImage, ...],
    textures: tuple[tuple[tuple[str, int], ...], ...],
) -> Text:
    """What inputs.cl needs to know of each image and texture."""

    def listing(name: str, numbers: list[int]) -> str:
        return f"#define {name}(DO) {' '.join(f'DO({number})' for number in numbers)}"

    lines = [
        listing("FOR_EACH_IMAGE", list(range(len(images)))),
        listing("FOR_EACH_READ_HERE", [n for n, it in enumerate(images) if it.is_read_here]),
        listing("FOR_EACH_TEXTURE", list(range(len(textures)))),
    ]
    for n, (format, decodes, _, step, is_dst) in enumerate(images):
        known = {"FORMAT": format, "DECODES": decodes, "STRIDE": step, "IS_DST": is_dst}
        lines += [f"#define {name}_{n} {value:d}" for name, value in known.items()]
    for n, choices in enumerate(textures):
        settings = ", ".join(f"how.{field} = {value:d}" for field, value in choices)
        lines.append(f"#define CHOICES_{n}(how) {settings}")
    return Text("\n".join(lines))
