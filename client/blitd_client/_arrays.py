"""NumPy arrays to and from the service's bytes."""

import io
import re
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike, NDArray

_PLAIN_FORMAT = re.compile(r"([a-z]+)_(unorm|uint|snorm|sint|float)(8|16|32)")
_LONGEST_HEADER = 4096


def _little_endian(array: NDArray[Any]) -> np.dtype[Any]:
    if array.dtype.kind not in "biuf":
        raise TypeError(f"an array of numbers is needed, not of {array.dtype}")
    return array.dtype.newbyteorder("<")


def bytes_of(array: NDArray[Any]) -> memoryview:
    """In C order, and in place if the array is so already."""
    return np.ascontiguousarray(array, _little_endian(array)).reshape(-1).view(np.uint8).data


def npy_header(array: NDArray[Any]) -> bytes:
    header = io.BytesIO()
    fields = {"descr": _little_endian(array).str, "fortran_order": False, "shape": array.shape}
    npy.write_array_header_1_0(header, fields)
    return header.getvalue()


def from_npy(data: bytearray) -> NDArray[Any]:
    """A writable array on the same memory."""
    header = io.BytesIO(data[:_LONGEST_HEADER])
    npy.read_magic(header)
    shape, _, dtype = npy.read_array_header_1_0(header)
    return np.ndarray(shape, dtype, data, header.tell())


def texel_type(format: str) -> tuple[np.dtype[Any], int] | None:
    """The type and the count of a texel's components; None if they are packed."""
    if not (match := _PLAIN_FORMAT.fullmatch(format)):
        return None
    order, number, bits = match.groups()
    letter = {"f": "f", "s": "i", "u": "u"}[number[0]]
    is_single = order in ("intensity", "luminance", "depth")
    return np.dtype(f"<{letter}{int(bits) // 8}"), 1 if is_single else len(order.strip("sx"))


def as_texels(values: ArrayLike, format: str, axes: int) -> NDArray[Any]:
    """The values in the format's own type, with `axes` axes and then one of channels."""
    if not (texel := texel_type(format)):
        raise TypeError(f"{format} is packed: use write_bytes, or blit from another format")
    (dtype, channels), array = texel, np.asarray(values)
    if axes == 1 and array.ndim == 3 and len(array) == 1:
        array = array[0]  # A 1D image is read as one row.
    if channels == 1 and array.ndim == axes:
        array = array[..., None]
    if array.ndim != axes + 1 or array.shape[-1] != channels or not array.size:
        wanted = ", ".join([*["depth or layers", "height", "width"][-axes:], str(channels)])
        raise ValueError(f"{format} texels have the shape ({wanted}), not {np.shape(values)}")
    if dtype.kind != "f" and not np.can_cast(array.dtype, dtype):
        limits = np.iinfo(dtype)
        if array.dtype.kind == "f" or array.min() < limits.min or array.max() > limits.max:
            given = f"{array.dtype} from {array.min()} to {array.max()}"
            raise ValueError(f"{format} stores integers {limits.min} to {limits.max}, not {given}")
    return array.astype(dtype, casting="unsafe" if dtype.kind != "f" else "same_kind", copy=False)


def number(value: Any) -> Any:
    """JSON spells NaN and the infinities as text."""
    return float(value) if isinstance(value, str) else value
