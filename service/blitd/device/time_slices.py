"""Runs launches a few milliseconds at a time, so that others can have the device in between."""

import time
from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import prod
from typing import NamedTuple

import pyopencl as cl

from blitd.device.binding import BoundLaunch
from blitd.device.program import is_cpu
from blitd.model.images.geometry import Triple


class TimeSlice(NamedTuple):
    device_ms: float
    """From its first kernel's start to its last one's end."""
    progress: float
    """The share of the launches' work that is done; 1 only after the last."""


class _Piece(NamedTuple):
    launch: BoundLaunch
    event: cl.Event
    work: float
    expected_seconds: float


class TimeSlicer:
    def __init__(self, queue: cl.CommandQueue) -> None:
        self._queue = queue
        # Long beside the pause between two time slices, and short beside a request.
        self._seconds = 0.025 if is_cpu(queue.device) else 0.002
        self._least_groups: int = queue.device.max_compute_units

    def run(self, launches: Sequence[BoundLaunch]) -> Iterator[TimeSlice]:
        """Nothing of these launches is on the device while this is suspended."""
        index = items_done = 0
        work_before = [0, *accumulate(max(launch.work, 1) for launch in launches)]
        while index < len(launches):
            pieces: list[_Piece] = []
            budget, until = self._seconds, time.perf_counter() + self._seconds
            try:
                while index < len(launches) and (not pieces or time.perf_counter() < until):
                    launch, items = launches[index], prod(launches[index].grid)
                    item_work = max(launch.work, 1) / items
                    item_seconds = item_work * launch.kernel.pace
                    offset, grid = self._piece(launch, items_done, self._seconds / item_seconds)
                    expected = prod(grid) * item_seconds
                    if pieces and expected > budget:
                        break
                    event = launch.kernel.launch(self._queue, grid, offset, launch.arguments)
                    pieces.append(_Piece(launch, event, prod(grid) * item_work, expected))
                    budget -= expected
                    if (items_done := items_done + prod(grid)) == items:
                        index, items_done = index + 1, 0
            finally:
                if pieces:
                    pieces[-1].event.wait()
            nanoseconds = pieces[-1].event.profile.end - pieces[0].event.profile.start
            self._learn(pieces, nanoseconds / 1e9)
            work_done = work_before[index] + (items_done * item_work if items_done else 0)
            yield TimeSlice(nanoseconds / 1e6, work_done / work_before[-1])

    def _piece(self, launch: BoundLaunch, done: int, most: float) -> tuple[Triple, Triple]:
        """The offset and size of the next work-items: whole slices, whole rows, or part of one."""
        (width, height, depth), group = launch.grid, launch.kernel.group
        count = max(int(most), self._least_groups * group)
        x, y, z = offset = done % width, done // width % height, done // (width * height)
        if x or count < width:
            return offset, (min(count // group * group, width - x), 1, 1)
        if y or count < width * height:
            return offset, (width, min(count // width, height - y), 1)
        return offset, (width, height, min(count // (width * height), depth - z))

    def _learn(self, pieces: list[_Piece], seconds: float) -> None:
        """A small piece's time says more of the launch's overhead than of its kernel."""
        notable = self._seconds / 16
        for launch, event, work, expected in pieces:
            if expected > notable or seconds > 2 * self._seconds:
                taken = (event.profile.end - event.profile.start) / 1e9
                if max(expected, taken) > notable:
                    launch.kernel.pace = max(max(taken, 1e-6) / work, launch.kernel.least_pace)
