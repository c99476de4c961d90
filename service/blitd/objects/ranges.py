"""Turns the ranges that a caller wants into the reads that a store is asked for, and back."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

READ_BYTES = 4 << 20
"""The most that one read takes, so that one limit on its time suits all."""


def spans_of(ranges: Sequence[range], gap: int) -> list[range]:
    """They cover the ranges, in order and without overlap. Neighbours are joined, as long as the
    gaps between them add up to little more than what is wanted."""
    spare = READ_BYTES + sum(map(len, ranges))
    joined: list[range] = []
    for it in sorted(filter(None, ranges), key=lambda it: it.start):
        if joined and it.start <= joined[-1].stop + min(gap, spare):
            spare -= max(0, it.start - joined[-1].stop)
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, it.stop))
        else:
            joined.append(it)
    return [piece for span in joined for piece in pieces_of(span)]


def pieces_of(span: range) -> list[range]:
    return [span[start : start + READ_BYTES] for start in range(0, len(span), READ_BYTES)]


def reads_of(spans: Iterable[range], most: int) -> Iterator[list[range]]:
    """Each has up to `most` spans."""
    read: list[range] = []
    size = 0
    for span in spans:
        if len(read) == most or size + len(span) > READ_BYTES:
            yield read
            read, size = [], 0
        read.append(span)
        size += len(span)
    if read:
        yield read


def cut_out(ranges: Iterable[range], spans: Sequence[range], data: Sequence[bytes]) -> list[bytes]:
    """The bytes of each range, from those of the spans."""
    starts = [span.start for span in spans]

    def pieces(wanted: range) -> Iterator[bytes]:
        first, end = bisect_right(starts, wanted.start) - 1, bisect_right(starts, wanted.stop - 1)
        for start, piece in zip(starts[first:end], data[first:end], strict=True):
            yield piece[max(0, wanted.start - start) : wanted.stop - start]

    return [b"".join(pieces(it)) if it else b"" for it in ranges]
