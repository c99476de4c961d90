"""Formats. Texels are arrays of bytes whose last axis is one element."""

import numpy as np

from tests.reference.packed_floats import from_fields, to_fields

BYTE_TYPES = ["snorm8", "unorm8", "sint8", "uint8"]
FRACTIONS = ["snorm8", "snorm16", "unorm8", "unorm16", "float16", "float32"]
PLAIN = [*FRACTIONS, "sint8", "sint16", "sint32", "uint8", "uint16", "uint32"]
HSA_PACKED = {
    "unorm555": ("<u2", [(10, 5), (5, 5), (0, 5)]),
    "unorm565": ("<u2", [(11, 5), (5, 6), (0, 5)]),
    "unorm101010": ("<u4", [(20, 10), (10, 10), (0, 10)]),
}
PACKED = HSA_PACKED | {
    "unorm1010102": ("<u4", [(0, 10), (10, 10), (20, 10), (30, 2)]),
    "ufloat111110": ("<u4", [(0, 11), (11, 11), (22, 10)]),
    "ufloat999e5": ("<u4", [(0, 9), (9, 9), (18, 9), (27, 5)]),
}
NAMES = [
    f"{order}_{type}"
    for orders, types in [
        ("a r rx rg rgx ra rgba rgb bgr", PLAIN),
        ("rgb rgbx", HSA_PACKED),
        ("rgba", ["unorm1010102"]),
        ("rgb", ["ufloat111110", "ufloat999e5"]),
        ("bgra argb abgr", BYTE_TYPES),
        ("srgb srgbx srgba sbgra", ["unorm8"]),
        ("intensity luminance", FRACTIONS),
        ("depth", ["unorm16", "unorm24", "float32"]),
        ("depth_stencil", ["unorm24", "float32"]),
    ]
    for order in orders.split()
    for type in types
]


def to_linear(value):
    value = np.asarray(value, np.float64)
    return np.where(value <= 0.04045, value / 12.92, (np.abs(value + 0.055) / 1.055) ** 2.4)


def to_srgb(value):
    value = np.asarray(value, np.float64)
    return np.where(value < 0.0031308, 12.92 * value, 1.055 * np.abs(value) ** (1 / 2.4) - 0.055)


def on_color(curve, colors):
    return np.concatenate([curve(colors[..., :3]), colors[..., 3:]], axis=-1)


class Format:
    def __init__(self, name):
        self.name = name
        self.order, _, self.type = name.rpartition("_")
        self.is_packed_float = self.type.startswith("ufloat")
        self.number = "float" if self.is_packed_float else self.type.rstrip("0123456789")
        self.is_integer = self.number.endswith("int")
        self.is_srgb = self.order.startswith("s")
        self.has_stencil = self.order == "depth_stencil"
        is_single = self.order in ("intensity", "luminance", "depth", "depth_stencil")
        self.channels = "r" if is_single else self.order.removeprefix("s").removesuffix("x")
        if self.type in PACKED:
            self.bits = np.array([bits for _, bits in PACKED[self.type][1]])
            self.bits = np.full(3, 32) if self.is_packed_float else self.bits
            self.size = np.dtype(PACKED[self.type][0]).itemsize
        else:
            self.bits = np.array([int(self.type.removeprefix(self.number))] * len(self.channels))
            self.size = int(self.bits.sum()) // 8
        if self.has_stencil:
            self.size = 4 if self.type == "unorm24" else 8
        is_signed = self.number in ("snorm", "sint")
        self.greatest = 2 ** (self.bits - is_signed) - 1
        self.least = -self.greatest - 1 if is_signed else 0 * self.bits
        letter = "f" if self.number == "float" else "i" if is_signed else "u"
        self.dtype = f"<{letter}{self.bits[0] // 8}"

    def __repr__(self):
        return self.name

    def random(self, rng, *shape):
        """Any bits at all."""
        return rng.integers(0, 256, (*shape, self.size), np.uint8)

    def texels(self, data, *shape):
        return np.frombuffer(data, np.uint8).reshape(*shape or [-1], self.size)

    def codes(self, texels):
        """Stored values in memory order, without a stencil."""
        texels = np.ascontiguousarray(texels)
        if self.type in PACKED:
            dtype, fields = PACKED[self.type]
            word = texels.view(dtype)[..., 0]
            codes = np.stack([word >> at & 2**bits - 1 for at, bits in fields], -1)
            return from_fields(codes) if self.is_packed_float else codes.astype(float)
        if self.type == "unorm24":
            return (texels[..., :3] @ [1.0, 256, 65536])[..., None]
        with np.errstate(invalid="ignore"):
            return texels.view(self.dtype)[..., : len(self.channels)].astype(float)

    def pack(self, codes):
        if self.type in PACKED:
            dtype, fields = PACKED[self.type]
            codes = to_fields(codes, len(fields)) if self.is_packed_float else codes
            words = (codes @ [2.0**at for at, _ in fields])[..., None].astype(dtype)
            return words.view(np.uint8)
        with np.errstate(over="ignore"):
            stored = np.ascontiguousarray(codes, "<u4" if self.type == "unorm24" else self.dtype)
        stored = stored.view(np.uint8)
        return np.concatenate([stored, np.zeros_like(stored)], -1)[..., : self.size]

    def read(self, texels):
        """r, g, b, a, with no curve applied."""
        values = self.codes(texels)
        if self.number.endswith("norm"):
            values = np.maximum(values / self.greatest, -1)
        colors = np.zeros((*values.shape[:-1], 4)) + np.array([0, 0, 0, 1])
        colors[..., ["rgba".index(channel) for channel in self.channels]] = values
        spread = {"luminance": 3, "intensity": 4}.get(self.order, 0)
        colors[..., :spread] = values[..., :1]
        return colors

    def write(self, colors):
        values = np.asarray(colors, float)[..., ["rgba".index(it) for it in self.channels]]
        if self.number.endswith("norm"):
            values = np.clip(values, -1, 1) * self.greatest
        if self.number != "float":
            values = np.clip(np.rint(np.nan_to_num(values)), self.least, self.greatest)
        return self.pack(values)


FORMATS = [Format(name) for name in NAMES]
