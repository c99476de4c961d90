"""The format table, which drives validation, the kernels and `/v1/formats`."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache, cached_property
from string import ascii_lowercase


class Number(Enum):
    UNORM = auto()
    SNORM = auto()
    UINT = auto()
    SINT = auto()
    FLOAT = auto()


@dataclass(frozen=True)
class ComponentType:
    name: str
    number: Number
    size: int
    """Bytes of one component, or of the whole word in a packed type."""
    packed_bits: tuple[int, ...] = ()
    """Widths of red, green, blue and any alpha."""
    red_is_lowest: bool = False
    """WebGPU packs from the low bits up, and HSA from the high bits down."""

    @property
    def is_packed_float(self) -> bool:
        return bool(self.packed_bits) and self.number is Number.FLOAT

    @property
    def shares_exponent(self) -> bool:
        """Its components are only mantissas, and the bits above them scale them all."""
        return self.is_packed_float and sum(self.packed_bits) < 8 * self.size

    def code_bits(self, component: int) -> int:
        """Of a component once it is unpacked. Packed floats then are float32."""
        if self.packed_bits and not self.is_packed_float:
            return self.packed_bits[component]
        return 8 * self.size

    @property
    def dtype(self) -> str:
        """The narrowest NumPy type that holds an unpacked component."""
        letter = {Number.FLOAT: "f", Number.SNORM: "i", Number.SINT: "i"}.get(self.number, "u")
        bits = self.code_bits(0)
        return f"<{letter}{1 if bits <= 8 else 2 if bits <= 16 else 4}"


TYPES = {
    component.name: component
    for component in (
        ComponentType("snorm8", Number.SNORM, 1),
        ComponentType("snorm16", Number.SNORM, 2),
        ComponentType("unorm8", Number.UNORM, 1),
        ComponentType("unorm16", Number.UNORM, 2),
        ComponentType("unorm24", Number.UNORM, 3),
        ComponentType("unorm555", Number.UNORM, 2, (5, 5, 5)),
        ComponentType("unorm565", Number.UNORM, 2, (5, 6, 5)),
        ComponentType("unorm101010", Number.UNORM, 4, (10, 10, 10)),
        ComponentType("unorm1010102", Number.UNORM, 4, (10, 10, 10, 2), red_is_lowest=True),
        ComponentType("sint8", Number.SINT, 1),
        ComponentType("sint16", Number.SINT, 2),
        ComponentType("sint32", Number.SINT, 4),
        ComponentType("uint8", Number.UINT, 1),
        ComponentType("uint16", Number.UINT, 2),
        ComponentType("uint32", Number.UINT, 4),
        ComponentType("float16", Number.FLOAT, 2),
        ComponentType("float32", Number.FLOAT, 4),
        ComponentType("ufloat111110", Number.FLOAT, 4, (11, 11, 10), red_is_lowest=True),
        ComponentType("ufloat999e5", Number.FLOAT, 4, (9, 9, 9), red_is_lowest=True),
    )
}

_PACKED = ("unorm555", "unorm565", "unorm101010")
_PLAIN = tuple(name for name, type in TYPES.items() if not type.packed_bits and type.size != 3)
_BYTES = ("snorm8", "unorm8", "sint8", "uint8")
_FRACTIONAL = ("snorm8", "snorm16", "unorm8", "unorm16", "float16", "float32")


@dataclass(frozen=True)
class Order:
    name: str
    stores: str
    """The channel that each component keeps, at rising addresses. A stencil is not a channel."""
    reads: str
    """What red, green, blue and alpha read as: a stored channel, 0 or 1."""
    types: tuple[str, ...]

    @property
    def border_alpha(self) -> int:
        """The border is opaque only if the order has no alpha, nor an x in its place."""
        return int(self.reads[3] == "1" and not self.name.endswith("x"))


ORDERS = (
    Order("a", "a", "000a", _PLAIN),
    Order("r", "r", "r001", _PLAIN),
    Order("rx", "r", "r001", _PLAIN),
    Order("rg", "rg", "rg01", _PLAIN),
    Order("rgx", "rg", "rg01", _PLAIN),
    Order("ra", "ra", "r00a", _PLAIN),
    Order("rgb", "rgb", "rgb1", (*_PLAIN, *_PACKED, "ufloat111110", "ufloat999e5")),
    Order("rgbx", "rgb", "rgb1", _PACKED),
    Order("bgr", "bgr", "rgb1", _PLAIN),
    Order("rgba", "rgba", "rgba", (*_PLAIN, "unorm1010102")),
    Order("bgra", "bgra", "rgba", _BYTES),
    Order("argb", "argb", "rgba", _BYTES),
    Order("abgr", "abgr", "rgba", _BYTES),
    Order("srgb", "rgb", "rgb1", ("unorm8",)),
    Order("srgbx", "rgb", "rgb1", ("unorm8",)),
    Order("srgba", "rgba", "rgba", ("unorm8",)),
    Order("sbgra", "bgra", "rgba", ("unorm8",)),
    Order("intensity", "r", "rrrr", _FRACTIONAL),
    Order("luminance", "r", "rrr1", _FRACTIONAL),
    Order("depth", "r", "r001", ("unorm16", "unorm24", "float32")),
    Order("depth_stencil", "r", "r001", ("unorm24", "float32")),
)


@dataclass(frozen=True, eq=False)
class Format:
    """One pair of order and type. Each exists once, so they compare by identity."""

    order: Order
    type: ComponentType

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        if FORMATS.get(self.name) is self:
            return _named, (self.name,)
        return format_of, (self.order, self.type)

    @cached_property
    def name(self) -> str:
        return f"{self.order.name}_{self.type.name}"

    @cached_property
    def element_size(self) -> int:
        if self.has_stencil:
            return 4 if self.type.size == 3 else 8
        return self.type.size * (1 if self.type.packed_bits else len(self.order.stores))

    @cached_property
    def alignment(self) -> int:
        """What offsets and pitches must be multiples of."""
        if self.has_stencil:
            return 4
        return 1 if self.type.size == 3 else self.type.size

    @cached_property
    def components(self) -> int:
        """How many values a texel stores, a stencil included."""
        return len(self.order.stores) + self.has_stencil

    @cached_property
    def is_integer(self) -> bool:
        return self.type.number in (Number.UINT, Number.SINT)

    @cached_property
    def is_normalized(self) -> bool:
        return self.type.number in (Number.UNORM, Number.SNORM)

    @cached_property
    def is_float(self) -> bool:
        return self.type.number is Number.FLOAT

    @cached_property
    def is_srgb(self) -> bool:
        return self.order.name.startswith("s")

    @cached_property
    def is_depth(self) -> bool:
        return self.order.name.startswith("depth")

    @cached_property
    def has_stencil(self) -> bool:
        return self.order.name == "depth_stencil"

    @cached_property
    def has_alpha(self) -> bool:
        """Whether an alpha is stored beside some colour."""
        return self.order.reads[3] == "a" and len(self.order.stores) > 1

    @cached_property
    def plain(self) -> "Format":
        """The twin of an sRGB format, with the same bits and no curve; else the format itself."""
        return FORMATS[f"{self.order.stores}_unorm8"] if self.is_srgb else self

    def read_as(self, number: Number) -> "Format":
        """The same bits as another kind of number. No image need be able to have this format."""
        if number is self.type.number:
            return self
        name = number.name.lower() + self.type.name.lstrip(ascii_lowercase)
        return format_of(self.plain.order, replace(self.type, name=name, number=number))

    def bit_field(self, component: int) -> tuple[int, int]:
        """The lowest bit and the width of a component, in the little-endian texel."""
        if packed := self.type.packed_bits:
            below = packed[:component] if self.type.red_is_lowest else packed[component + 1 :]
            return sum(below), packed[component]
        width = 8 * self.type.size
        return component * width, 8 if self.has_stencil and component else width

    def code_range(self, component: int = 0) -> tuple[int, int]:
        """The least and greatest stored value of a component that is not a float."""
        _, width = self.bit_field(component)
        if self.type.number in (Number.SNORM, Number.SINT):
            return -(1 << width - 1), (1 << width - 1) - 1
        return 0, (1 << width) - 1

    def can_store(self, value: float, component: int = 0) -> bool:
        """Whether a component can have this value in stored units. A float has the nearest."""
        if self.is_float and not (self.has_stencil and component):
            return True
        least, greatest = self.code_range(component)
        return value.is_integer() and least <= value <= greatest

    def greatest_code(self, channel: str) -> int:
        """Of the component that a channel reads, or of the first if it reads none."""
        component = self.order.stores.find(self.order.reads["rgba".index(channel)])
        return self.code_range(max(component, 0))[1]


@cache
def format_of(order: Order, type: ComponentType) -> Format:
    return Format(order, type)


FORMATS = {
    format.name: format
    for format in (format_of(order, TYPES[name]) for order in ORDERS for name in order.types)
}


def _named(name: str) -> Format:
    return FORMATS[name]
