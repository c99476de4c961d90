"""The neighbourhood that a filter takes, and its weights."""

from collections.abc import Iterable, Sequence
from itertools import chain
from math import fsum, prod
from typing import NamedTuple, Self

from blitd.kernels.filters.passes import Reduction
from blitd.model.images.geometry import Triple, triple, with_axis

Line = tuple[float, ...]

MOST_TAPS_IN_REGISTERS = 17
"""On each axis. Longer separable windows take a pass for each axis."""
_IDENTITY: Line = (1,)
_LEAST_FLOAT32 = 2.0**-126


class Window(NamedTuple):
    reduction: Reduction
    taps: Triple
    """Odd, and centred on the texel."""
    lines: tuple[Line, ...] = ()
    """The weights of x, y and z, if they are separable."""
    rows: Line = ()
    """Or else all the weights, row by row."""
    is_signed: bool = False
    """Whether the weights make no average: one is negative, or all are 0."""
    before: float = 1
    """What the weights of the earlier passes come to."""

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[float]]) -> Self:
        weights = _without_tiny(chain.from_iterable(rows))
        taps = len(rows[0]), len(rows), 1
        return cls(Reduction.WEIGHTED, taps, rows=weights, is_signed=_is_signed(weights))

    @classmethod
    def of_lines(cls, lines: Sequence[Line]) -> Self:
        """An axis with one weight needs no pass, so that weight goes into another axis."""
        longest = max(range(3), key=lambda axis: len(lines[axis]))
        factor = prod(it[0] for axis, it in enumerate(lines) if len(it) == 1 and axis != longest)
        merged = [_IDENTITY if len(line) == 1 else _without_tiny(line) for line in lines]
        merged[longest] = _without_tiny(factor * weight for weight in lines[longest])
        taps, is_signed = triple(list(map(len, lines))), any(map(_is_signed, merged))
        return cls(Reduction.WEIGHTED, taps, tuple(merged), is_signed=is_signed)

    @property
    def is_separable(self) -> bool:
        return not self.rows and self.reduction is not Reduction.MEDIAN

    @property
    def is_one_pass(self) -> bool:
        x, y, z = self.taps
        is_small_plane = z == 1 and max(x, y) <= MOST_TAPS_IN_REGISTERS
        return not self.is_separable or is_small_plane or self.taps.count(1) == 2

    @property
    def total(self) -> float:
        """Of the weights, with those of the earlier passes."""
        return self.before * prod(map(fsum, self.lines or [self.rows or _IDENTITY]))

    @property
    def weights(self) -> Line:
        """As the kernels take them: the rows, or the line of x and then that of y."""
        return self.rows or tuple(chain.from_iterable(self.lines[:2]))

    def pass_along(self, axis: int) -> Self:
        """Passes run from z to x."""
        return self._replace(
            taps=with_axis((1, 1, 1), axis, self.taps[axis]),
            lines=tuple(it if own == axis else _IDENTITY for own, it in enumerate(self.lines)),
            before=prod(map(fsum, self.lines[axis + 1 :])),
        )

    def with_y_for_z(self) -> Self:
        (x, y, z), lines = self.taps, self.lines
        return self._replace(taps=(x, z, y), lines=lines and (lines[0], lines[2], lines[1]))

    def padded(self) -> Self:
        """Zeros bring each line's reach to a power of two, so that a new sigma needs no build."""
        if not self.lines:
            return self
        reaches = [taps // 2 and 1 << (taps // 2 - 1).bit_length() for taps in self.taps]
        zeros = [(0,) * (far - taps // 2) for far, taps in zip(reaches, self.taps, strict=True)]
        lines = tuple(pad + line + pad for pad, line in zip(zeros, self.lines, strict=True))
        return self._replace(taps=triple(list(map(len, lines))), lines=lines)


def _is_signed(weights: Line) -> bool:
    return min(weights) < 0 or not any(weights)


def _without_tiny(weights: Iterable[float]) -> Line:
    """A device has no digits for these, so they must not count as taps here either."""
    return tuple(it if abs(it) >= _LEAST_FLOAT32 else 0.0 for it in weights)
