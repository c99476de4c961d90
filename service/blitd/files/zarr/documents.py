"""The parts of a Zarr's JSON documents that are used. All else in them is passed over."""

from codecs import BOM_UTF8
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, StrictInt, ValidationError

from blitd.model.errors import BlitError, Code
from blitd.model.fields import LongList
from blitd.model.sources.reading import MOST_LEVELS

_MOST_DIMENSIONS = 32
"""More than an image has, so that such an array is refused with a better message."""
_MOST_VALUES = 1 << 20
"""A parsed value takes far more memory than its text."""

T = TypeVar("T")
D = TypeVar("D", bound=BaseModel)

PerDimension = Annotated[LongList[T], Field(max_length=_MOST_DIMENSIONS)]
Sizes = PerDimension[Annotated[StrictInt, Field(ge=1, lt=1 << 63)]]
Separator = Literal[".", "/"]


def _named(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


class Dimension(BaseModel):
    name: str | None = None
    type: str | None = None


class Transformation(BaseModel):
    scale: PerDimension[float] | None = None


class Dataset(BaseModel):
    path: str
    transformations: LongList[Transformation] = Field([], alias="coordinateTransformations")


class Multiscale(BaseModel):
    datasets: Annotated[LongList[Dataset], Field(min_length=1, max_length=MOST_LEVELS)]
    axes: PerDimension[Annotated[Dimension, BeforeValidator(_named)]] | None = None
    """NGFF 0.3 has only their names, and earlier versions have none."""


class Channel(BaseModel):
    label: Any = None


class Omero(BaseModel):
    channels: LongList[Channel] = []


class Member(BaseModel):
    path: str


class Well(BaseModel):
    images: LongList[Member]


class Plate(BaseModel):
    wells: LongList[Member]


class Attributes(BaseModel):
    ome: "Attributes | None" = None
    """NGFF 0.5 keeps the others in here."""
    multiscales: LongList[Multiscale] = []
    omero: Omero | None = None
    layout: Any = Field(None, alias="bioformats2raw.layout")
    series: LongList[str] | None = None
    well: Well | None = None
    plate: Plate | None = None
    labels: Any = None
    dimension_names: PerDimension[str] | None = Field(None, alias="_ARRAY_DIMENSIONS")
    """As xarray and GDAL write them."""


class Compressor(BaseModel):
    id: str


class ArrayV2(BaseModel):
    shape: Sizes
    chunks: Sizes
    dtype: Any
    compressor: Compressor | None = None
    filters: LongList[Compressor] | None = None
    fill_value: Any = None
    order: Literal["C", "F"] = "C"
    dimension_separator: Separator | None = None


class Configuration(BaseModel):
    """Of any codec, chunk grid or key encoding."""

    endian: Literal["little", "big"] = "little"
    order: PerDimension[StrictInt] | Literal["C", "F"] = "C"
    separator: Separator | None = None
    chunk_shape: Sizes = []
    codecs: "Codecs" = []
    index_codecs: "Codecs" = []
    index_location: Literal["start", "end"] = "end"


class Extension(BaseModel):
    name: str
    configuration: Configuration = Field(default_factory=lambda: Configuration())


NamedExtension = Annotated[Extension, BeforeValidator(_named)]
Codecs = Annotated[LongList[NamedExtension], Field(max_length=16)]
Configuration.model_rebuild()


class ArrayV3(BaseModel):
    shape: Sizes
    data_type: Any
    chunk_grid: NamedExtension
    chunk_key_encoding: NamedExtension
    codecs: Codecs
    fill_value: Any = None
    storage_transformers: Codecs = []


class NodeV3(BaseModel):
    node_type: Literal["array", "group"]
    attributes: Attributes = Attributes()
    dimension_names: PerDimension[str | None] | None = None


def parsed(model: type[D], name: str, text: bytes) -> D:
    """The parser bounds the depth. It takes NaN, which Python's writers put into attributes."""
    if (values := sum(map(text.count, b",[{"))) > _MOST_VALUES:
        detail = f"the Zarr's {name:.200} has {values} values, and at most {_MOST_VALUES} are read"
        raise BlitError(Code.TOO_LARGE, detail)
    try:
        return model.model_validate_json(text.removeprefix(BOM_UTF8))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"]))
        raise invalid_zarr(name, f"{place:.100}: {first['msg']}".removeprefix(": ")) from None


def invalid_zarr(name: str, cause: str) -> BlitError:
    return BlitError(Code.INVALID_FILE, f"the Zarr's {name:.200} is invalid: {cause:.300}")


def unsupported_zarr(what: str) -> BlitError:
    return BlitError(Code.UNSUPPORTED_FILE, f"the Zarr has {what:.300}")
