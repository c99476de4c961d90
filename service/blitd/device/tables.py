"""Small read-only tables that kernels look things up in, kept on the device."""

from functools import lru_cache

import numpy as np
import pyopencl as cl

from blitd.device.programs import constant_buffer
from blitd.device.tap_tables import tap_table
from blitd.model.choices import Address, Filter
from blitd.model.operations import Span


class Tables:
    def __init__(self, context: cl.Context) -> None:
        self._context = context
        value = np.arange(256) / 255
        linear = np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
        self.srgb = constant_buffer(context, linear.astype(np.float32))
        self.taps = lru_cache(maxsize=128)(self._upload_taps)
        self.constant = lru_cache(maxsize=256)(self._upload)

    def _upload(self, data: bytes) -> cl.Buffer:
        return constant_buffer(self._context, np.frombuffer(data, np.uint8))

    def _upload_taps(
        self, filter: Filter, source: int, target: int, edge: Address, span: Span | None
    ) -> tuple[cl.Buffer, int]:
        """The table, and the words in each of its rows."""
        table = tap_table(filter, source, target, edge, span)
        return constant_buffer(self._context, table), table.shape[1]
