"""Surfaces: one level of an image, texel by texel."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blitd_client._arrays import texel_type
from blitd_client._bodies import json_body
from blitd_client._handles import Collection, Field
from blitd_client._images import Image
from blitd_client._modes import Mode, operation
from blitd_client._pixels import Pixels
from blitd_client._tiles import Tiled
from blitd_client.types import Boundary, SurfaceOptions


class Surface(Pixels[Mode], Tiled[Mode]):
    _collection = "/v1/surfaces"

    level = Field[int]()
    boundary = Field[Boundary]()

    @operation
    async def read_texels(self, coords: ArrayLike, *, x_in_bytes: bool = False) -> NDArray[Any]:
        """The stored components at N points, x first, as an array of N rows."""
        fields = {"coords": coords, "x_in_bytes": x_in_bytes}
        answer = await self._wire.json("POST", f"{self._path}/read", fields)
        dtype, _ = texel_type(self.format) or (np.float64, None)
        return np.array(answer["values"], dtype)

    @operation
    async def write_texels(
        self, coords: ArrayLike, values: ArrayLike, *, x_in_bytes: bool = False
    ) -> None:
        """Store a row of components at each point. The last write to a texel wins."""
        body = json_body({"coords": coords, "values": values, "x_in_bytes": x_in_bytes})
        await self._wire.call("POST", f"{self._path}/write", body)


class Surfaces(Collection[Surface[Mode], Mode]):
    @operation
    async def create(
        self, image: Image[Mode] | Mapping[str, Any], **options: Unpack[SurfaceOptions]
    ) -> Surface[Mode]:
        """On an image, or on the descriptor of a new one that is deleted with the surface."""
        return await self._create(image=image, **options)
