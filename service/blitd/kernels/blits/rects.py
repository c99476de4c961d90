"""Many planes of one source, each scaled in its own way, in one launch."""

from fractions import Fraction
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from blitd.kernels.blits.axes import Axes, Axis, pack_axes
from blitd.kernels.blits.conversion import Conversion
from blitd.kernels.blits.resample import Part, Resample
from blitd.model.batches.launch import Launch, Table, WorkShape
from blitd.model.batches.operation import Use, Uses
from blitd.model.choices import Filter
from blitd.model.images.regions import Region, Texels

_ONE_SLICE = Axis(Filter.NEAREST, 1, 1)


class Cuts(NamedTuple):
    """Each array has a column for each cut. Those of two rows are for the source's x and y."""

    src_offsets: NDArray[np.int64]
    """The bytes from the source's first texel to the plane that the cut reads."""
    dst_offsets: NDArray[np.int64]
    sizes: NDArray[np.int64]
    """Of that plane, which no tap leaves."""
    begins: NDArray[np.float64]
    """Where the first destination texel begins. One beyond the plane repeats its edge."""
    steps: NDArray[np.float64]
    """The source's texels for each of the destination's."""
    extents: NDArray[np.int64]
    """Of the destination."""

    @property
    def reductions(self) -> NDArray[np.float64]:
        """The steps that cost as much, on average. A texel beyond the plane takes only one tap."""
        ends = np.minimum(self.begins + self.steps * self.extents, self.sizes)
        inside: NDArray[np.float64] = (ends - np.maximum(self.begins, 0)) / self.extents
        return np.maximum(inside, 1)

    def chosen(self, columns: NDArray[Any] | slice) -> Self:
        return self._replace(**{name: it[..., columns] for name, it in self._asdict().items()})


class CutRun(NamedTuple):
    envelope: Resample
    """As large and as much reduced as any cut, with a slice for each."""
    parts: Table
    read: Region
    written: Region
    work: int

    @classmethod
    def of(
        cls,
        cuts: Cuts,
        src: Texels,
        dst: Texels,
        filters: tuple[Filter, Filter],
        conversion: Conversion,
        *,
        from_sums: bool = False,
        to_sums: bool = False,
    ) -> Self:
        count = len(cuts.src_offsets)
        parts = np.zeros(count, Part.dtype())
        parts["extent"][:, :2], parts["extent"][:, 2] = cuts.extents.T, 1
        for field, texels, offsets in (
            ("src", src, cuts.src_offsets),
            ("dst", dst, cuts.dst_offsets),
        ):
            view = parts[field]
            view["offset"] = offsets + texels.offset
            view["step_x"], view["step_y"], _ = texels.strides
        for axis, (field, filter) in enumerate(zip("xy", filters, strict=True)):
            pack_axes(parts[field], filter, cuts.sizes[axis], cuts.begins[axis], cuts.steps[axis])

        width, height = cuts.extents.max(1).tolist()
        sizes = cuts.sizes.max(1).tolist()
        widest, dearest = (_axes(filters, sizes, it) for it in (cuts.steps, cuts.reductions))
        largest = dst._replace(extent=(width, height, count))
        envelope = Resample(src, largest, widest, conversion, from_sums, to_sums)
        work = envelope._replace(axes=dearest).work
        # Without the view, NumPy would copy one field at a time.
        return cls(
            envelope, Table(parts.view(np.uint8).tobytes()), src.footprint, dst.footprint, work
        )

    def uses(self) -> Uses:
        return (Use.READ, self.read), (Use.UPDATE, self.written)

    def launch(self, shape: WorkShape) -> Launch:
        return self.envelope.launch_parts(shape, self.parts)


def _axes(filters: tuple[Filter, Filter], sizes: list[int], steps: NDArray[np.float64]) -> Axes:
    x, y = (
        Axis(filter, size, 1, span=(Fraction(0), Fraction(step)), overhangs=True)
        for filter, size, step in zip(filters, sizes, steps.max(1).tolist(), strict=True)
    )
    return x, y, _ONE_SLICE
