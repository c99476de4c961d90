"""The launcher of each operation, and the programs to build before any is asked for."""

from collections.abc import Callable
from typing import Any

from blitd.device.launch import resample, shade, stats, unpack
from blitd.device.launch.base import Launch, Resources
from blitd.device.launch.coverage import launch_coverage
from blitd.device.launch.rows import launch_copy, launch_fill
from blitd.device.launch.sample import launch_sample
from blitd.device.launch.scatter import launch_scatter
from blitd.device.launch.warp import launch_warp
from blitd.device.launch.yuv import launch_yuv
from blitd.model.measures import ChooseDigit, Measure
from blitd.model.operations import (
    Copy,
    Coverage,
    Fill,
    Operation,
    Resample,
    Sample,
    Scatter,
    Shade,
    Unpack,
    Warp,
)
from blitd.model.yuv import Yuv

LAUNCHERS: dict[type[Operation], Callable[[Resources, Any], Launch]] = {
    Copy: launch_copy,
    Fill: launch_fill,
    Resample: resample.launch_resample,
    Shade: shade.launch_shade,
    Yuv: launch_yuv,
    Unpack: unpack.launch_unpack,
    Sample: launch_sample,
    Warp: launch_warp,
    Scatter: launch_scatter,
    Coverage: launch_coverage,
    Measure: stats.launch_measure,
    ChooseDigit: stats.launch_choose_digit,
}
# A request's own build waits for the one under way, so these are few, and the quickest is first.
LIKELY_SOURCES = (unpack.SOURCE, stats.SOURCE, shade.SOURCE, resample.GENERIC)
