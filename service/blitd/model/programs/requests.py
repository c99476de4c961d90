"""The command `compute`."""

import math
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    PlainValidator,
    Tag,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
)

from blitd.model.batches.requests import Command, ImageSide
from blitd.model.choices import Blend
from blitd.model.fields import Channels, LongList, Request
from blitd.model.limits import Limits
from blitd.model.textures.requests import TextureOrId, texture_names

_NOT_FINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}
_FORMS = (
    'an argument is a number, a boolean, a list of 2 to 4 numbers, {"table": […]}, '
    '{"image": …} or {"texture": …}'
)


def _number(value: Any) -> float:
    """Keeps JSON's own type, but an integer of more than 32 bits is a float."""
    if isinstance(value, int) and not -(2**31) <= value < 2**31:
        return float(min(max(value, -(2**200)), 2**200))
    if isinstance(value, int | float):
        return value
    if isinstance(value, str) and value in _NOT_FINITE:
        return _NOT_FINITE[value]
    raise ValueError("vectors and tables are flat lists of numbers")


def _lone_number(value: Any) -> float:
    try:
        return _number(value)
    except ValueError:
        raise ValueError(_FORMS) from None


def _fits_a_vector(numbers: list[Any]) -> list[Any]:
    if not 2 <= len(numbers) <= 4:
        raise ValueError('a vector has 2 to 4 numbers; pass any other list as {"table": […]}')
    return numbers


_NUMBER_SCHEMA = WithJsonSchema({"type": ["number", "boolean"]})
Number = Annotated[float, PlainValidator(_number), _NUMBER_SCHEMA]
Vector = Annotated[list[Number], Field(min_length=2, max_length=4), BeforeValidator(_fits_a_vector)]


class TableArgument(Request):
    table: Annotated[LongList[Number], Field(min_length=1)]

    @field_validator("table", mode="before")
    @classmethod
    def _is_within_limit(cls, numbers: Any, info: ValidationInfo) -> Any:
        if isinstance(info.context, Limits) and isinstance(numbers, list):
            info.context.check("max_table_length", len(numbers), "the table's numbers")
        return numbers


class TextureArgument(Request):
    texture: TextureOrId


def _form(argument: Any) -> str:
    if isinstance(argument, dict):
        return next((f"({it})" for it in ("table", "texture") if it in argument), "(image)")
    return "(vector)" if isinstance(argument, list) else "(number)"


Argument = Annotated[
    Annotated[float, PlainValidator(_lone_number), _NUMBER_SCHEMA, Tag("(number)")]
    | Annotated[Vector, Tag("(vector)")]
    | Annotated[TableArgument, Tag("(table)")]
    | Annotated[ImageSide, Tag("(image)")]
    | Annotated[TextureArgument, Tag("(texture)")],
    Discriminator(_form),
]


class ComputeCommand(Command):
    """Runs a program once for each texel of a box."""

    op: Literal["compute"]
    code: str
    """In Python's syntax: one expression, or functions of which `main` takes the `args`."""
    args: dict[str, Argument] = Field(default={}, fail_fast=True)
    """By name: numbers, vectors, tables, boxes of images, and textures."""
    dst: ImageSide
    stored: bool = False
    """Whether the result is in `dst`'s stored units, with no curve."""
    blend: Blend = Blend.REPLACE
    channels: Channels = "rgba"
    """The channels to write; the others stay."""

    @field_validator("args", mode="before")
    @classmethod
    def _are_few_enough(cls, given: Any, info: ValidationInfo) -> Any:
        if isinstance(info.context, Limits) and isinstance(given, dict):
            info.context.check("max_program_args", len(given), "the program's arguments")
        return given

    @field_validator("code", mode="before")
    @classmethod
    def _is_short_enough(cls, given: Any, info: ValidationInfo) -> Any:
        if isinstance(info.context, Limits) and isinstance(given, str):
            size = len(given.encode(errors="replace"))
            info.context.check("max_code_bytes", size, "the bytes of the code")
        return given

    @property
    def is_long_to_plan(self) -> bool:
        return True

    def names(self) -> Iterable[str]:
        yield self.dst.name
        for argument in self.args.values():
            if isinstance(argument, ImageSide):
                yield argument.name
            elif isinstance(argument, TextureArgument):
                yield from texture_names(argument.texture)
