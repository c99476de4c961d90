"""Reads a texture at a list of points."""

from typing import NamedTuple

from blitd.kernels.blits.conversion import LARGE_WORK, Conversion
from blitd.kernels.structs import Int, Struct, Uint, Uint4
from blitd.kernels.textures.unit import TextureUnit, knowing
from blitd.model.batches.launch import Launch, WorkShape
from blitd.model.batches.operation import Use, Uses
from blitd.model.choices import SampleMode
from blitd.model.images.regions import Region


class _Arguments(Struct, name="Points"):
    """A column is where a value begins among a point's words, or -1 if all points share it."""

    ddx: Uint4
    ddy: Uint4
    lod: Uint
    ddx_column: Int
    ddy_column: Int
    lod_column: Int
    length: Uint
    words: Uint
    coordinates: Uint
    mode: Uint
    component: Uint
    uses_gradients: Uint


class Sample(NamedTuple):
    """Four values for each of `length` points of `words` words: floats, or indices for a fetch."""

    unit: TextureUnit
    points: str
    values: str
    length: int
    words: int
    coordinates: int
    """How many of a point's first words are."""
    mode: SampleMode
    component: int
    # Each is absent, the words that all points share, or where its words begin in a point.
    lod: int | bytes | None
    ddx: int | bytes | None
    ddy: int | bytes | None

    @property
    def work(self) -> int:
        return self.length * self.unit.taps

    def uses(self) -> Uses:
        yield from self.unit.uses()
        yield Use.READ, Region(self.points, 0, 4 * self.words * self.length)
        yield Use.OVERWRITE, Region(self.values, 0, 16 * self.length)

    def launch(self, shape: WorkShape) -> Launch:
        unit, mode = self.unit, list(SampleMode).index(self.mode)
        uses_gradients = self.ddx is not None or self.ddy is not None
        points = _Arguments(
            ddx=_shared(self.ddx),
            ddy=_shared(self.ddy),
            lod=_shared(self.lod)[0],
            ddx_column=_column(self.ddx),
            ddy_column=_column(self.ddy),
            lod_column=_column(self.lod),
            length=self.length,
            words=self.words,
            coordinates=self.coordinates,
            mode=mode,
            component=self.component,
            uses_gradients=uses_gradients,
        )
        source = unit.source.plus("textures/sample.cl", structs=_Arguments.declarations)
        if self.work >= LARGE_WORK:
            source = unit.specialised(source, Conversion(unit.format, unit.format))
            source = knowing(
                source, coordinates=self.coordinates, mode=mode, uses_gradients=uses_gradients
            )
        arguments = *unit.arguments(), self.points, self.values, points
        return Launch(source, "sample_points", shape.along_rows(self.length, 1, 1), arguments)


def _shared(option: int | bytes | None) -> list[int]:
    return memoryview(option).cast("I").tolist() if option and isinstance(option, bytes) else [0]


def _column(option: int | bytes | None) -> int:
    return option if isinstance(option, int) else -1
