"""A batch's result on its way to the client."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blitd.model.batch import Outcome
from blitd.model.output import Output
from blitd.pool.transport import Chunk


@dataclass(frozen=True)
class Download:
    output: Output
    size: int
    chunks: AsyncIterator[Chunk]
    outcome: Outcome
    codec_ms: float

    async def array(self) -> NDArray[Any]:
        data = b"".join([chunk async for chunk in self.chunks])
        return np.ndarray(self.output.shape, self.output.dtype, data, self.size - self.output.size)
