"""The options that calls take and the records that they give, under the HTTP API's own names.

An option that is left out has the service's default.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from numpy.typing import NDArray

Format: TypeAlias = str | Mapping[str, int | str]
"""A name such as `rgba_unorm8`, or a HIP channel descriptor."""
Coordinates: TypeAlias = Sequence[int]
"""x first, unlike an array's axes."""
Numbers: TypeAlias = Sequence[float] | NDArray[Any]
Color: TypeAlias = Numbers | str
Levels: TypeAlias = int | Literal["all"]
Geometry: TypeAlias = Literal[
    "1d", "2d", "3d", "1d_array", "2d_array", "1d_buffer", "2d_depth", "2d_array_depth"
]
Access: TypeAlias = Literal["read_write", "read_only", "write_only"]
Transfer: TypeAlias = Literal["data", "srgb", "linear"]
Alpha: TypeAlias = Literal["data", "straight", "premultiplied"]
Durability: TypeAlias = Literal["durable", "scratch"]
Filter: TypeAlias = Literal[
    "nearest", "linear", "box", "triangle", "cubic", "lanczos3", "min", "max"
]
Flip: TypeAlias = Literal["x", "y", "xy"]
Blend: TypeAlias = Literal["replace", "over", "add"]
Address: TypeAlias = Literal[
    "clamp_to_edge", "clamp_to_border", "repeat", "mirrored_repeat", "undefined"
]
Compression: TypeAlias = Literal[
    "bc1", "bc3", "bc4", "bc4_signed", "bc5", "bc5_signed", "bc6h", "bc6h_signed", "bc7"
]
Effort: TypeAlias = Literal["fast", "normal", "best"]
Edge: TypeAlias = Literal["clamp_to_edge", "mirrored_repeat", "mirrored_101", "repeat", "zero"]
Boundary: TypeAlias = Literal["trap", "clamp", "zero"]
ReadMode: TypeAlias = Literal["normalized_float", "element"]
Nodata: TypeAlias = float | Literal["image", "none"]
"""A stored value, the image's own, or none."""
JobState: TypeAlias = Literal["queued", "running", "done", "failed", "cancelled"]


class HandleOptions(TypedDict, total=False):
    label: str | None
    ttl: float | None


class MemoryOptions(HandleOptions, total=False):
    durability: Durability
    device: str


class Meaning(TypedDict, total=False):
    transfer: Transfer
    alpha: Alpha


class Axis(TypedDict):
    name: Literal["t", "z", "c"]
    size: int
    labels: NotRequired[Sequence[str] | None]


class ImageTraits(TypedDict, total=False):
    nodata: float | None
    axes: Sequence[Axis] | None
    """What the layers or the depth are, outermost first."""
    opaque: bool | None
    """Whether the fourth channel is no opacity in a picture."""


class ImageChanges(ImageTraits, HandleOptions, total=False): ...


class ShapeOptions(Meaning, ImageTraits, total=False):
    depth: int
    layers: int
    geometry: Geometry
    levels: Levels
    access: Access
    cube: bool


class ImageOptions(ShapeOptions, MemoryOptions, total=False):
    memory: Mapping[str, Any]
    """Lays the image over a buffer: `{"buffer": buffer, "offset": …, "row_pitch": …}`."""


class DecodingOptions(TypedDict, total=False):
    at_least: Coordinates
    """A width and a height, down to which a JPEG may be decoded at ½, ¼ or ⅛ of its size."""
    frames: Literal["first", "all"]
    palette: Literal["colors", "indices"]
    mask: bool
    """Whether a TIFF's mask becomes alpha."""
    area: Literal["data", "display"]
    """Which window of an EXR is read."""


class FileOptions(Meaning, DecodingOptions, total=False):
    format: Format
    levels: Levels
    geometry: Geometry


class UploadOptions(FileOptions, MemoryOptions, total=False): ...


class View(Meaning, total=False):
    level: int
    levels: Levels
    layer: int
    layers: int
    format: Format


class ViewOptions(View, ImageTraits, HandleOptions, total=False):
    cube: bool


class Box(TypedDict, total=False):
    level: int
    origin: Coordinates
    extent: Coordinates


class ExportOptions(Box, total=False):
    compression: Compression
    """For `dds` and `ktx2`."""
    effort: Effort
    zstd: bool
    """For `ktx2`."""


class PitchedBox(Box, total=False):
    row_pitch: int
    slice_pitch: int


class Display(TypedDict, total=False):
    window: Numbers | Literal["auto"]
    colormap: str
    channel: int | str


class Look(Display, total=False):
    slice: int
    axis: Literal["x", "y", "z"]
    nodata: Nodata
    opaque: bool
    exposure: float
    t: int
    z: int
    c: int
    band: Sequence[str]
    """`N:RRGGBB[:LO,HI[:GAMMA]]` for each band of a composite. `N` may be `@` and a label."""
    gamma: float
    project: Literal["max", "min", "mean"]
    slices: Sequence[int]
    """The first of those to project, and their count."""
    expression: str


class TileOptions(Look, total=False):
    size: Literal[256, 512]
    filter: Filter
    quality: int
    background: Color
    revision: str


class TileSet(TypedDict):
    tiles: str
    size: int
    maxzoom: int
    width: int
    height: int
    bands: int
    components: int
    axes: list[Axis] | None
    revision: str


class RenderOptions(Box, Look, total=False):
    width: int
    height: int
    fit: Literal["contain", "cover", "fill"]
    filter: Filter
    rotate: int
    flip: Flip
    quality: int
    background: Color


class ImageRenderOptions(RenderOptions, total=False):
    revision: str


class FileRenderOptions(RenderOptions, DecodingOptions, total=False): ...


class SamplerSettings(TypedDict, total=False):
    normalized: bool
    filter: Literal["nearest", "linear", "cubic"]
    mip_filter: Literal["nearest", "linear"]
    address: Address | Sequence[Address]
    border_color: Numbers | None
    lod_bias: float
    min_lod: float
    max_lod: float | None
    max_anisotropy: int
    seamless: bool


class SamplerOptions(SamplerSettings, HandleOptions, total=False): ...


class ReadOptions(TypedDict, total=False):
    read_mode: ReadMode | None
    srgb: bool | None


class TextureOptions(HandleOptions, ReadOptions, total=False): ...


class TextureRefOptions(TextureOptions, total=False):
    format: Format | None


class Resource(TypedDict, total=False):
    """`view` and `cube` are for an image, and the others say how a buffer is read."""

    view: View
    cube: bool
    format: Format
    offset: int
    width: int
    height: int
    row_pitch: int


class BoundTextureOptions(TextureOptions, Resource, total=False): ...


class BatchTextureOptions(ReadOptions, Resource, total=False): ...


class SurfaceOptions(HandleOptions, total=False):
    level: int
    boundary: Boundary


class SharedSurfaceOptions(MemoryOptions, total=False):
    row_pitch: int
    matrix: Literal["bt601", "bt709", "bt2020"]
    range: Literal["limited", "full"]
    access: Access
    shared_memory: bool


class ValueOptions(TypedDict, total=False):
    scale: float | Numbers
    bias: float | Numbers


class WarpOptions(ValueOptions, total=False):
    swizzle: str
    clamp: Numbers
    """The least and the greatest value, after `bias`."""
    channels: str


class BlitOptions(WarpOptions, total=False):
    rects: Sequence[Numbers] | NDArray[Any]
    """Rows of x, y, width, height and perhaps a layer. Each goes to one layer of `dst`."""
    pad: Color
    filter: Filter
    flip: Flip
    rotate: int
    fit: Literal["fill", "cover", "contain", "none"]
    background: Color
    blend: Blend
    nodata: Nodata


class FilterOptions(ValueOptions, total=False):
    nodata: Nodata


class NeighbourhoodOptions(FilterOptions, total=False):
    edge: Edge


class MipmapOptions(TypedDict, total=False):
    filter: Filter
    address: Address | Sequence[Address]
    alpha_coverage: float
    normal_map: bool
    nodata: Nodata


class InputSize(TypedDict):
    """Upright, and before any `at_least`."""

    width: int
    height: int


class Placement(TypedDict):
    """Where a `fit` took a picture from and where it put it, as x, y, width and height."""

    command: int
    src: list[float]
    dst: list[float]


class WindowFrom(TypedDict):
    """The level of a source that an estimated window was measured on, and how much of it."""

    level: int
    share: float


class Report(TypedDict):
    inputs: dict[str, InputSize]
    """By the `name` of each of the batch's files."""
    placements: list[Placement]
    windows_from: NotRequired[dict[str, WindowFrom]]
    """By the name of each result whose automatic window is an estimate."""


class ChannelStats(TypedDict):
    """Of the finite values. The histogram's bins are equal, and span `min` to `max`."""

    name: str
    min: float | None
    max: float | None
    mean: float | None
    std: float | None
    count: int
    nan_count: int
    infinite_count: int
    nodata_count: int
    histogram: list[int]


class SourceStats(TypedDict):
    channels: list[ChannelStats]
    approximate: bool
    level: NotRequired[int]
    """If it is approximate, the level that was measured."""
    share: NotRequired[float]
    """And how much of the box in that level."""


class SourceLevel(TypedDict):
    width: int
    height: int
    tile_width: int
    tile_height: int


class Device(TypedDict):
    id: str
    name: str
    type: Literal["gpu", "cpu", "accelerator"]
    node: str
    state: str
    worker_pid: int
    memory_total: int
    memory_used: int
    largest_allocation: int | None
    max_extent: dict[Geometry, list[int]]
    queued: int
    running: int
    builds_queued: int
    builds_running: int
    busy_seconds: float


class FormatInfo(TypedDict):
    name: str
    order: str
    type: str
    element_size: int
    aliases: list[str]
    geometries: list[Geometry]
    capabilities: list[Literal["read", "write", "filter"]]


class LevelLayout(TypedDict):
    offset: int
    extent: list[int]
    row_pitch: int
    slice_pitch: int


class Layout(TypedDict):
    size: int
    alignment: int
    max_levels: int
    levels: list[LevelLayout]


class TenantUsage(TypedDict):
    tenant: str
    bytes: int
    handles: int
    quota: int | None
    handle_quota: int


class Usage(TenantUsage):
    role: Literal["read", "write", "admin"]
    tenants: list[TenantUsage] | None
    """Every tenant's, for an admin."""
