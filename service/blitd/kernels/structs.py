"""Structs that Python and a kernel share. The Python class is their only declaration."""

import struct
from array import array
from collections.abc import Callable, Sequence
from functools import cache
from math import prod
from typing import Annotated, Any, ClassVar, NamedTuple, Self, dataclass_transform, get_origin

import numpy as np


class CType(NamedTuple):
    name: str
    size: int
    alignment: int
    code: str
    """Its format for the module `struct`."""
    convert: Callable[[Any], bytes] | None = None
    """Makes the bytes of a value, unless `struct` can take it as it is."""
    lengths: tuple[int, ...] = ()
    """Of an array."""
    declarations: tuple[str, ...] = ()
    """Of the structs that it needs, in order."""


def _scalar(name: str, code: str) -> CType:
    size = struct.calcsize(f"<{code}")
    return CType(name, size, size, code)


def _vector(name: str, code: str) -> CType:
    """Four values of 32 bits. Those that are left out are 0."""
    return CType(name, 16, 16, "16s", lambda values: array(code, values).tobytes())


# Unlike `struct`, `array` makes an infinity of what is too large for float32.
Float = Annotated[float, CType("float", 4, 4, "4s", lambda value: array("f", [value]).tobytes())]
Int = Annotated[int, _scalar("int", "i")]
Uint = Annotated[int, _scalar("uint", "I")]
Long = Annotated[int, _scalar("long", "q")]
Ulong = Annotated[int, _scalar("ulong", "Q")]
Float4 = Annotated[Sequence[float], _vector("float4", "f")]
Uint4 = Annotated[Sequence[int], _vector("uint4", "I")]


def _c_type(hint: Any) -> CType:
    found: CType = hint.__metadata__[0] if get_origin(hint) is Annotated else hint.c_type
    return found


def _dtype(hint: Any) -> Any:
    if get_origin(hint) is not Annotated:
        return hint.dtype()
    type = _c_type(hint)
    return {"float": "<f4", "float4": "4<f4", "uint4": "4<u4"}.get(type.name, f"<{type.code}")


def array_of(element: Any, *lengths: int) -> CType:
    """Its values are given flat, and those that are left out are 0."""
    each = _c_type(element)
    size = each.size * prod(lengths)

    def convert(values: Sequence[Any]) -> bytes:
        return b"".join(packed(element, value) for value in values)

    return each._replace(size=size, code=f"{size}s", convert=convert, lengths=lengths)


def packed(hint: Any, value: Any) -> bytes:
    """A kernel's argument that is no struct."""
    type = _c_type(hint)
    return struct.pack(f"<{type.code}", type.convert(value) if type.convert else value)


@dataclass_transform(kw_only_default=True)
class Struct(bytes):
    """Made from its fields, it is the bytes that OpenCL C would lay out for them."""

    c_type: ClassVar[CType]
    declarations: ClassVar[tuple[str, ...]]
    offsets: ClassVar[dict[str, int]]
    _layout: ClassVar[struct.Struct]
    _fields: ClassVar[dict[str, CType]]
    _converted: ClassVar[list[tuple[str, Callable[[Any], bytes]]]]

    def __init_subclass__(cls, name: str = "") -> None:
        """`name` is the struct's in C, if that is not the class's."""
        name = name or cls.__name__
        cls._fields = {field: _c_type(hint) for field, hint in cls.__annotations__.items()}
        cls.offsets, layout, members, end = {}, "<", "", 0
        for field, type in cls._fields.items():
            padding = -end % type.alignment
            cls.offsets[field], end = end + padding, end + padding + type.size
            layout += f"{padding}x{type.code}"
            members += f" {type.name} {field}{''.join(f'[{it}]' for it in type.lengths)};"
        alignment = max(type.alignment for type in cls._fields.values())
        cls._layout = struct.Struct(f"{layout}{-end % alignment}x")
        needed = (it for type in cls._fields.values() for it in type.declarations)
        cls.declarations = (*dict.fromkeys(needed), f"typedef struct {{{members} }} {name};")
        size = cls._layout.size
        cls.c_type = CType(name, size, alignment, f"{size}s", declarations=cls.declarations)
        cls._converted = [(field, it.convert) for field, it in cls._fields.items() if it.convert]

    def __new__(cls, **values: Any) -> Self:
        for field, convert in cls._converted:
            values[field] = convert(values[field])
        return bytes.__new__(cls, cls._layout.pack(*map(values.__getitem__, cls._fields)))

    @classmethod
    @cache
    def dtype(cls) -> np.dtype[np.void]:
        """For making a table of many at once. The struct must hold no arrays."""
        formats = [_dtype(hint) for hint in cls.__annotations__.values()]
        names, offsets, size = list(cls.offsets), list(cls.offsets.values()), cls.c_type.size
        return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})

    @classmethod
    def fields_of(cls, data: bytes) -> dict[str, bytes]:
        """The bytes of each field, in a struct that a kernel wrote. It may be cut short."""
        return {
            field: data[start : start + cls._fields[field].size]
            for field, start in cls.offsets.items()
        }
