"""Merges runs of small copies or blits, which take less time to make than to launch."""

from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from itertools import groupby
from math import prod
from operator import attrgetter
from typing import Any, NamedTuple

from blitd.kernels.blits.axes import Axis
from blitd.kernels.blits.copy import Copy
from blitd.kernels.blits.resample import Resample
from blitd.kernels.structs import Struct, Uint, Ulong, packed
from blitd.model.batches.launch import Launch, Source, Table, WorkShape
from blitd.model.batches.operation import Launchable
from blitd.model.choices import Filter
from blitd.model.images.regions import Region

_SHORTEST, _LONGEST = 8, 256
_SMALL_COPY_BYTES = 4096
_SMALL_BLIT_SIDE = 512
"""Each blit of a run is given as many work-items as the largest, so none may be very large."""
_SMALL_BLIT_TAPS = 1 << 23
MOST_WASTE = 8
"""For the same reason, a run of very unequal blits is split."""


class SmallCopy(Struct):
    src_offset: Ulong
    src_row_pitch: Ulong
    src_slice_pitch: Ulong
    dst_offset: Ulong
    dst_row_pitch: Ulong
    dst_slice_pitch: Ulong
    row_bytes: Uint
    rows: Uint
    slices: Uint


_SOURCE = Source().plus("blits/runs.cl", structs=SmallCopy.declarations)


class CopyRun(NamedTuple):
    """Small copies from one piece of memory to another, in order."""

    src: str
    dst: str
    copies: Table
    work: int
    """Their number."""

    def launch(self, shape: WorkShape) -> Launch:
        arguments = self.src, self.dst, self.copies, packed(Uint, self.work)
        return Launch(_SOURCE, "copy_run", (shape.group, 1, 1), arguments)


class BlitRun(NamedTuple):
    """Small blits that run side by side, as they read one memory and write apart in another."""

    envelope: Resample
    """As large and as much reduced as any of them, with a slice for each."""
    parts: Table

    @property
    def work(self) -> int:
        return self.envelope.work

    def launch(self, shape: WorkShape) -> Launch:
        return self.envelope.launch_parts(shape, self.parts)


def merge_runs(operations: Sequence[Launchable]) -> Iterator[Launchable]:
    for kind, group in groupby(operations, _kind_of_run):
        alike: list[Any] = list(group)
        if kind is None or len(alike) < _SHORTEST:
            yield from alike
        elif type(alike[0]) is Copy:
            yield from (
                _copy_run(alike[at : at + _LONGEST]) for at in range(0, len(alike), _LONGEST)
            )
        else:
            for run in _written_apart(alike):
                yield from _blit_runs(run)


def _kind_of_run(operation: Launchable) -> Hashable:
    """Equal for operations that can share a launch, and None for one that cannot."""
    if type(operation) is Copy and operation.dst.size <= _SMALL_COPY_BYTES:
        return operation.src.memory, operation.dst.memory
    if type(operation) is not Resample:
        return None
    src, dst, (x, y, z), conversion, from_sums, to_sums = operation
    is_small = max(dst.extent) <= _SMALL_BLIT_SIDE and operation.taps <= _SMALL_BLIT_TAPS
    if not is_small or from_sums or to_sums or z.source * z.target > 1 or src.memory == dst.memory:
        return None
    layouts = [(it.memory, it.strides, it.offset % it.format.element_size) for it in (src, dst)]
    return conversion, x.filter, x.edge, y.edge, x.is_filtered, y.is_filtered, *layouts


def _copy_run(copies: list[Copy]) -> CopyRun:
    table = b"".join(
        SmallCopy(
            src_offset=src.offset,
            src_row_pitch=src.row_pitch,
            src_slice_pitch=src.slice_pitch,
            dst_offset=dst.offset,
            dst_row_pitch=dst.row_pitch,
            dst_slice_pitch=dst.slice_pitch,
            row_bytes=dst.row_bytes,
            rows=dst.rows,
            slices=dst.slices,
        )
        for src, dst in copies
    )
    return CopyRun(copies[0].src.memory, copies[0].dst.memory, Table(table), len(copies))


def _written_apart(blits: list[Resample]) -> Iterator[list[Resample]]:
    """The blits in order, in runs in which no two write the same byte."""
    run: list[Resample] = []
    written: list[Region] = []
    end = 0
    for blit in blits:
        region = blit.dst.footprint
        collides = region.offset < end and not all(map(region.is_apart_from, written))
        if collides or len(run) == _LONGEST:
            yield run
            run, written, end = [], [], 0
        run.append(blit)
        written.append(region)
        end = max(end, region.end)
    yield run


def _blit_runs(blits: list[Resample]) -> Iterator[Launchable]:
    if len(blits) < _SHORTEST:
        yield from blits
    elif _span(envelope := _envelope(blits)) <= MOST_WASTE * sum(map(_span, blits)):
        yield BlitRun(envelope, Table(b"".join(blit.part() for blit in blits)))
    else:
        yield from _blit_runs(blits[: len(blits) // 2])
        yield from _blit_runs(blits[len(blits) // 2 :])


def _span(blit: Resample) -> float:
    """The texels that it covers, taking the longer of its two sides on each axis."""
    x, y, _ = blit.axes
    return prod(blit.dst.extent) * max(1, x.reduction) * max(1, y.reduction)


def _envelope(blits: list[Resample]) -> Resample:
    first = blits[0]
    widths, heights, _ = zip(*(blit.dst.extent for blit in blits), strict=True)
    across, down, _ = zip(*(blit.axes for blit in blits), strict=True)
    return first._replace(
        dst=first.dst._replace(extent=(max(widths), max(heights), len(blits))),
        axes=(_most_reduced(across), _most_reduced(down), first.axes[2]),
    )


def _most_reduced(axes: Sequence[Axis]) -> Axis:
    axis = max(axes, key=attrgetter("reduction"))
    if axis.is_filtered and axis.filter is Filter.BOX and not axis.span:
        # A whole ratio takes a tap fewer than the others may, unless it has a span.
        return axis._replace(span=(Fraction(0), Fraction(axis.source)))
    return axis
