"""What a batch answers with."""

from typing import Annotated

from pydantic import AfterValidator, Field

from blitd.model.batches.requests import ImageSide
from blitd.model.choices import Container
from blitd.model.files.requests import ExportQuery
from blitd.model.render.look import Look

REPORT = "report"
_LONGEST_NAME = 128


class Result(Look, ExportQuery, ImageSide):
    """An image to answer with. Any of the look options makes it a render."""

    container: Container = Field(default=Container.RAW, alias="as")
    channels_first: bool = False
    """Orders `npy` and `raw` as [layers,] C, H, W."""
    quality: Annotated[int, Field(ge=1, le=100)] = 85
    """Of `jpg`, `webp` and `avif`."""


def _part_name(name: str) -> str:
    """Parsers of multipart bodies disagree on escapes, so a name must need none."""
    if name == REPORT:
        raise ValueError(f"the name {REPORT} is reserved for the batch's report")
    if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable() or {*name} & {*'"\\'}:
        allowed = f"1 to {_LONGEST_NAME} printable characters, without double quotes or backslashes"
        raise ValueError(f"a result's name has {allowed}")
    return name


ResultName = Annotated[str, AfterValidator(_part_name)]
