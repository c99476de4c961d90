"""What commands read through: textures in place, and a program's tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blitd_client._bodies import plain
from blitd_client._regions import Boxed, Region


class BatchTexture(Boxed):
    """A texture that has no handle: each command that reads it carries its descriptor."""

    def __init__(self, descriptor: Mapping[str, Any]) -> None:
        self._descriptor = plain(descriptor)

    def _whole(self) -> Region:
        return Region({"image": self._descriptor}, None)


class Table:
    """Numbers that a program looks up as `w[i]`, however many or few they are."""

    def __init__(self, numbers: ArrayLike) -> None:
        array = np.asarray(numbers)
        if array.ndim != 1 or array.dtype.kind not in "biuf":
            raise TypeError(f"a table is a row of numbers, not {array.dtype} shaped {array.shape}")
        self._numbers = plain(array)
