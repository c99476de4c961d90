"""Which of an array's dimensions are t, c, z, y and x."""

from collections.abc import Sequence

from blitd.files.zarr.documents import Dimension, invalid_zarr
from blitd.model.sources.zarr import ROLES

_BY_TYPE = {"time": "t", "channel": "c"}
_BY_NAME = {
    name: role
    for role, names in {
        "t": ("t", "time"),
        "c": ("c", "channel", "channels", "band", "bands"),
        "z": ("z", "depth"),
        "y": ("y", "lat", "latitude"),
        "x": ("x", "lon", "longitude"),
    }.items()
    for name in names
}
_MOST_COMPONENTS = 4


def roles_of(dimensions: Sequence[Dimension]) -> str:
    """A letter for each. Those that say nothing take what is left of `tczyx`, from the right."""
    stated = [
        _BY_TYPE.get(it.type or "") or _BY_NAME.get((it.name or "").lower()) for it in dimensions
    ]
    # NGFF lets an axis of any other type stand in the place of the channels.
    others = [at for at, it in enumerate(dimensions) if it.type not in (None, "space", *_BY_TYPE)]
    if others and not stated[others[0]] and "c" not in stated:
        stated[others[0]] = "c"
    left = [role for role in ROLES if role not in stated]
    roles = "".join(reversed([role or left.pop() for role in reversed(stated)]))
    if len(set(roles)) < len(roles) or not {"x", "y"} <= set(roles):
        cause = f"they come to {', '.join(roles)}, but need y and x, and none twice"
        raise invalid_zarr("list of axes", cause)
    return roles


def plain_dimensions(shape: Sequence[int], names: Sequence[str | None]) -> list[Dimension]:
    """As in a .npy file, a short last dimension without a name holds the channels."""
    if len(names) == len(shape) and any(names):
        return [Dimension(name=name) for name in names]
    has_channels = len(shape) > 2 and shape[-1] <= _MOST_COMPONENTS
    return [Dimension()] * (len(shape) - 1) + [Dimension(name="c" if has_channels else None)]
