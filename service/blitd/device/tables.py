"""Small read-only tables that kernels look things up in, kept on the device."""

from functools import lru_cache

import numpy as np
import pyopencl as cl

from blitd.device.programs import constant_buffer
from blitd.device.tap_tables import banded, tap_table
from blitd.model.operations import Axis


class Tables:
    def __init__(self, context: cl.Context) -> None:
        self._context = context
        value = np.arange(256) / 255
        linear = np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
        self.srgb = constant_buffer(context, linear.astype(np.float32))
        self._taps = lru_cache(maxsize=128)(self._upload_taps)
        self.constant = lru_cache(maxsize=256)(self._upload)

    def taps(self, axis: Axis) -> tuple[cl.Buffer, int]:
        """The table, and the words in each of its rows."""
        return self._taps(axis._replace(start=0), False)

    def banded_taps(self, axis: Axis) -> tuple[cl.Buffer, int]:
        return self._taps(axis, True)

    def _upload(self, data: bytes) -> cl.Buffer:
        return constant_buffer(self._context, np.frombuffer(data, np.uint8))

    def _upload_taps(self, axis: Axis, in_bands: bool) -> tuple[cl.Buffer, int]:
        table = tap_table(axis.filter, axis.source, axis.target, axis.edge, axis.span)
        table = banded(table) if in_bands else table
        return constant_buffer(self._context, table), table.shape[1]
