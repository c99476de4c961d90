"""The ways a client may name a format: ours, WebGPU's, and HIP's channel descriptor."""

import re
from typing import Annotated, Any

from pydantic import GetPydanticSchema, WithJsonSchema
from pydantic_core import core_schema

from blitd.model.errors import BlitError, Code
from blitd.model.images.formats import FORMATS, ORDERS, Format

_CHANNELS = ("r", "rg", "rgb", "rgba")
_HIP_KINDS = {"unsigned": "uint", "signed": "sint", "float": "float"}
_BLOCK_NAMES = re.compile("bc[1-7]|dxt[1-5]|ati[12]|s3tc|rgtc|bptc", re.IGNORECASE)

ALIASES = {
    alias: FORMATS[name]
    for alias, name in {
        **{
            f"{order}{bits}{number}": f"{order}_{number}{bits}"
            for order in ("r", "rg", "rgba")
            for bits in (8, 16, 32)
            for number in ("unorm", "snorm", "uint", "sint", "float")
        },
        "rgba8unorm-srgb": "srgba_unorm8",
        "bgra8unorm": "bgra_unorm8",
        "bgra8unorm-srgb": "sbgra_unorm8",
        "rgb10a2unorm": "rgba_unorm1010102",
        "rg11b10ufloat": "rgb_ufloat111110",
        "rgb9e5ufloat": "rgb_ufloat999e5",
        "depth16unorm": "depth_unorm16",
        "depth24plus": "depth_unorm24",
        "depth24plus-stencil8": "depth_stencil_unorm24",
        "depth32float": "depth_float32",
        "depth32float-stencil8": "depth_stencil_float32",
    }.items()
    if name in FORMATS
}


def advice_on_blocks(value: object) -> str | None:
    """For a block format in any API's spelling, where that cannot be given."""
    if not _BLOCK_NAMES.search(f"{value!s:.80}"):
        return None
    return (
        "to make blocks, give an option such as compression=bc7 to a dds or ktx2 export or result, "
        "or to the command encode; to sample blocks, name their format in a texture's view"
    )


def parse_format(value: object) -> Format:
    if isinstance(value, Format):
        return value
    if isinstance(value, dict):
        return _from_channel_descriptor(value)
    name = str(value).lower()
    if found := FORMATS.get(name) or ALIASES.get(name):
        return found
    order = next((order for order in ORDERS if order.name == name.rpartition("_")[0]), None)
    hint = advice_on_blocks(name) or (
        f"the order {order.name} takes {', '.join(order.types)}"
        if order
        else "a name is ORDER_TYPE, such as rgba_unorm8; /v1/formats lists them"
    )
    raise BlitError(Code.FORMAT_UNSUPPORTED, f"{value!r:.80} is not a format: {hint}")


def _from_channel_descriptor(descriptor: dict[str, Any]) -> Format:
    widths = [descriptor.get(axis, 0) for axis in "xyzw"]
    count = 4 - widths.count(0)
    number = _HIP_KINDS.get(str(descriptor.get("kind")).lower())
    name = f"{_CHANNELS[count - 1]}_{number}{widths[0]!r}"
    leading = widths[:count] == widths[:1] * count
    if name in FORMATS and leading and descriptor.keys() <= {*"xyzw", "kind"}:
        return FORMATS[name]
    raise BlitError(
        Code.FORMAT_UNSUPPORTED,
        f"{descriptor!r:.120} is not a channel descriptor: it takes 1 to 4 leading channels of one "
        "width (8, 16 or 32; floats 16 or 32) and a kind of unsigned, signed or float",
    )


FORMAT_SCHEMA: dict[str, Any] = {
    "description": "ORDER_TYPE as in /v1/formats, a WebGPU name, or a HIP channel descriptor.",
    "examples": ["rgba_unorm8"],
    "anyOf": [
        {"type": "string"},
        {
            "type": "object",
            "properties": {
                **{axis: {"enum": [0, 8, 16, 32]} for axis in "xyzw"},
                "kind": {"enum": list(_HIP_KINDS)},
            },
            "required": ["x", "kind"],
            "additionalProperties": False,
        },
    ],
}

FormatName = Annotated[
    Format,
    # Unlike a PlainValidator, this builds no schema of the dataclass, which would slow the start.
    GetPydanticSchema(
        lambda *_: core_schema.no_info_plain_validator_function(
            parse_format, serialization=core_schema.to_string_ser_schema(when_used="always")
        )
    ),
    WithJsonSchema(FORMAT_SCHEMA, mode="validation"),
    WithJsonSchema({"type": "string", "examples": ["rgba_unorm8"]}, mode="serialization"),
]
