"""How a program reads images, textures and tables."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from blitd.language import primitives as do
from blitd.language.library import clamp
from blitd.language.mistakes import Misfit, Mistake, quoted
from blitd.language.signature import Image, Table, Texture
from blitd.language.tree import Access, Coordinate, Kind, Read, Uniform, Value
from blitd.language.values import READ_STEPS, Builder, Type, integer, real, spread, whole_scalar

_BLOCK_TAP_LOAD = 64
"""Each tap of a compressed texture decodes its block."""
_FIRST = integer(0)


class Resource(NamedTuple):
    argument: str
    type: Table | Image | Texture
    is_stored: bool = False
    """Whether it is being read inside `stored`."""

    def __str__(self) -> str:
        return f"the {type(self.type).__name__.lower()} {quoted(self.argument)}"


def texel_here(build: Builder, resource: Resource) -> Value:
    """What a resource means where a value is needed."""
    if not isinstance(resource.type, Image):
        how = "[index]" if isinstance(resource.type, Table) else ".sample(u, v) or .fetch(x, y)"
        raise Mistake(f"{resource} is not a number; read it with {how}")
    _check_fit(resource)
    return _read(build, resource, Access.HERE, ())


def table_length(table: Resource) -> Value:
    return (Uniform(Kind.INT, table.argument, 0),)


def table_entry(build: Builder, table: Resource, index: Value) -> Value:
    start = (Uniform(Kind.INT, table.argument, 1),)
    place = build.map(do.ADD, start, clamped_index(build, index, table_length(table)))
    return _read(build, table, Access.ENTRY, place, width=1)


def clamped_index(build: Builder, index: Value, length: Value) -> Value:
    """−1 is the last."""
    index = (whole_scalar(index, "an index"),)
    from_end = build.map(do.LESS, index, _FIRST)
    index = build.select(from_end, build.map(do.ADD, index, length), index)
    return clamp(build, index, _FIRST, build.map(do.SUBTRACT, length, integer(1)))


def _check_fit(image: Resource) -> None:
    if isinstance(image.type, Image) and not image.type.fits:
        raise Misfit(image.argument)


def _read(
    build: Builder,
    resource: Resource,
    access: Access,
    operands: Value,
    width: int = 4,
    taps: int = 1,
) -> Value:
    type = resource.type
    kind = type.stored_kind if resource.is_stored and isinstance(type, Image) else type.kind
    targets = Type(kind, width).variables()
    steps = max(READ_STEPS, taps)
    tap_load = _BLOCK_TAP_LOAD if isinstance(type, Texture) and type.has_blocks else READ_STEPS
    build.count(steps, extra_load=taps * tap_load - steps)
    build.add(Read(targets, access, resource.argument, operands, resource.is_stored))
    return targets


def _coordinates(
    build: Builder, parts: Sequence[Value], counts: Sequence[int], kind: Kind, rest: Value
) -> Value:
    """As many as in `rest`, which has those that are left out."""
    given = build.join(parts)
    if len(given) not in counts:
        wanted = " to ".join(map(str, sorted({counts[0], counts[-1]})))
        detail = f"this takes {wanted} coordinates here, not {len(given)}"
        if not 0 < len(given) < counts[0]:
            raise Mistake(detail)
        build.suspect(detail)
    if given[0].kind > kind:
        raise Mistake("these coordinates must be ints, not floats; convert them with int(…)")
    return build.convert(given, kind) + rest[len(given) :]


def _offset(build: Builder, image: Resource, /, *steps: Value) -> Value:
    _check_fit(image)
    offset = _coordinates(build, steps, (1, 2, 3), Kind.INT, _FIRST * 3)
    return _read(build, image, Access.OFFSET, offset)


def _at(build: Builder, image: Resource, /, *position: Value) -> Value:
    own = tuple(map(Coordinate, range(3)))
    return _read(build, image, Access.AT, _coordinates(build, position, (1, 2, 3), Kind.INT, own))


def _texture(resource: Resource) -> Texture:
    assert isinstance(resource.type, Texture)
    return resource.type


def _point(build: Builder, texture: Resource, parts: Sequence[Value]) -> Value:
    if _texture(texture).is_only_fetched:
        raise Mistake(f"{texture} is linear memory, which is only read with .fetch(x)")
    return _coordinates(build, parts, [_texture(texture).coordinates], Kind.FLOAT, real(0) * 4)


def _sample(
    build: Builder,
    texture: Resource,
    /,
    *coordinates: Value,
    lod: Value | None = None,
    ddx: Value | None = None,
    ddy: Value | None = None,
) -> Value:
    point, dimensions = _point(build, texture, coordinates), _texture(texture).gradient_width
    taps = _texture(texture).taps
    if ddx is None and ddy is None:
        if len(lod := lod or real(0)) > 1:
            raise Mistake(f"lod is one number, not a vector of {len(lod)}")
        point += build.convert(lod, Kind.FLOAT)
        return _read(build, texture, Access.SAMPLE, point, taps=taps)
    if lod:
        raise Mistake("the level comes from lod or from ddx and ddy, not from both")
    for gradient in (ddx, ddy):
        parts = [spread(gradient or real(0), dimensions)]
        point += _coordinates(build, parts, [dimensions], Kind.FLOAT, real(0) * 4)
    return _read(build, texture, Access.GRADIENTS, point, taps=taps)


def _fetch(build: Builder, texture: Resource, /, *position: Value, lod: Value = _FIRST) -> Value:
    place = _coordinates(build, position, [_texture(texture).axes], Kind.INT, _FIRST * 3)
    return _read(build, texture, Access.FETCH, (*place, whole_scalar(lod, "a fetch's lod")))


def _gather(
    build: Builder, texture: Resource, /, *coordinates: Value, component: Value | None = None
) -> Value:
    if _texture(texture).dimensions != 2:
        raise Mistake(f"gather needs a 2D texture, which {texture} is not")
    if component is None and sum(map(len, coordinates)) > _texture(texture).coordinates:
        coordinates, component = coordinates[:-1], coordinates[-1]
    index = (whole_scalar(component or _FIRST, "a component"),)
    operands = _point(build, texture, coordinates) + clamp(build, index, _FIRST, integer(3))
    return _read(build, texture, Access.GATHER, operands, taps=4)


METHODS: dict[type, dict[str, Callable[..., Value]]] = {
    Image: {"offset": _offset, "at": _at},
    Texture: {"sample": _sample, "fetch": _fetch, "gather": _gather},
    Table: {},
}
