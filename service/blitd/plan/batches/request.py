"""The body of `POST /v1/blits`."""

from collections.abc import Iterator
from typing import Annotated, Any, Self, Union

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    ValidationInfo,
    field_validator,
    model_validator,
)

from blitd.model.batches.requests import Command
from blitd.model.batches.results import Result, ResultName
from blitd.model.fields import LongList, Request, lowered
from blitd.model.images.requests import ImageShape, ImportOptions
from blitd.model.limits import Limits
from blitd.plan.batches.commands import COMMANDS


def _lower_op(command: Any) -> Any:
    if isinstance(command, dict) and not str(command.get("op", "op")).islower():
        return command | {"op": lowered(command["op"])}
    return command


_BY_OP: Any = Annotated[Union[*COMMANDS], Field(discriminator="op"), BeforeValidator(_lower_op)]
_AnyCommand = Annotated[Command, GetPydanticSchema(lambda _, handler: handler(_BY_OP))]


_EXAMPLE: dict[str, Any] = {
    "temps": {"out": {"format": "srgba_unorm8", "width": 64, "height": 64}},
    "commands": [{"op": "fill", "dst": {"image": "$out"}, "color": "#ff8800"}],
    "result": {"image": "$out", "as": "png"},
}


class BlitsRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    temps: dict[str, ImageShape] = Field(default={}, fail_fast=True)
    """Zeroed images that live for this request, known to commands as `$NAME`."""
    inputs: dict[str, ImportOptions] = Field(default={}, fail_fast=True)
    """Import options for the file parts of a multipart request, or a `store` and a `path`."""
    commands: LongList[_AnyCommand] = Field(default=[])
    result: Result | None = None
    """The image to answer with."""
    results: Annotated[dict[ResultName, Result], Field(fail_fast=True)] | None = None
    """Several, in place of `result`. The answer is then `multipart/form-data`, with a part for
    each name and the part `report`."""

    @field_validator("temps", "inputs", "commands", "results", mode="before")
    @classmethod
    def _is_within_limits(cls, members: Any, info: ValidationInfo) -> Any:
        """Given the limits as its context, a model counts its members before it looks at them."""
        if isinstance(info.context, Limits) and isinstance(members, list | dict):
            limit = "max_commands" if info.field_name == "commands" else "max_temps"
            info.context.check(limit, len(members), str(info.field_name), info.field_name)
        return members

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if not self.model_fields_set & {"commands", "result", "results"}:
            raise ValueError("a batch needs commands or a result")
        if self.result and self.results is not None:
            raise ValueError("a batch has result or results, not both")
        return self

    def names(self) -> Iterator[str]:
        """Every id and `$NAME` that the request mentions."""
        for command in self.commands:
            yield from command.names()
        for result in self.results_by_field().values():
            yield result.image

    def results_by_field(self) -> dict[str, Result]:
        if self.result:
            return {"result": self.result}
        return {f"results.{name}": it for name, it in (self.results or {}).items()}
