"""Finds an image's arrays among a Zarr's groups."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from blitd.files.zarr.arrays import array_v2, array_v3
from blitd.files.zarr.documents import (
    ArrayV2,
    ArrayV3,
    Attributes,
    Multiscale,
    NodeV3,
    invalid_zarr,
    parsed,
)
from blitd.model.errors import invalid
from blitd.model.sources.zarr import Array, leads_down

T = TypeVar("T")

_LONGEST_PATH = 512


class Wanted(Exception):
    """The search starts again once these documents have been fetched."""

    def __init__(self, names: list[str]) -> None:
        self.names = names


class Node(NamedTuple):
    prefix: str
    """Of its objects' names: nothing, or a path and a slash."""
    attributes: Attributes
    array: Array | None = None
    dimension_names: Sequence[str | None] = ()


class FoundImage(NamedTuple):
    node: Node
    multiscale: Multiscale | None
    arrays: list[Array]


def find_image(documents: Mapping[str, bytes | None], series: int) -> FoundImage:
    """`documents` has those that have been asked for, with None for one that is missing."""
    tree = _Tree(documents)
    node = tree.node("")
    if node.array:
        return FoundImage(node, None, [_chosen([node.array], series)])
    if not node.attributes.multiscales:
        node, series = _member(tree, node.attributes, series), 0
    multiscale = _chosen(node.attributes.multiscales, series)
    prefixes = [node.prefix + _prefix_of(dataset.path) for dataset in multiscale.datasets]
    return FoundImage(node, multiscale, tree.arrays(prefixes))


class _Tree:
    def __init__(self, documents: Mapping[str, bytes | None]) -> None:
        self._documents = documents
        self._is_v3 = documents["zarr.json"] is not None

    def node(self, prefix: str) -> Node:
        """One that is missing is an empty group."""
        if not self._is_v3:
            text, is_array = self._read([name := prefix + ".zattrs", prefix + ".zarray"])
            stated = parsed(Attributes, name, text or b"{}")
            array = None if is_array is None else self.arrays([prefix])[0]
            return Node(prefix, stated.ome or stated, array, stated.dimension_names or ())
        [text] = self._read([name := prefix + "zarr.json"])
        if text is None:
            return Node(prefix, Attributes())
        node = parsed(NodeV3, name, text)
        attributes = node.attributes.ome or node.attributes
        array = self.arrays([prefix])[0] if node.node_type == "array" else None
        names = node.dimension_names or attributes.dimension_names or ()
        return Node(prefix, attributes, array, names)

    def arrays(self, prefixes: list[str]) -> list[Array]:
        names = [prefix + ("zarr.json" if self._is_v3 else ".zarray") for prefix in prefixes]
        arrays = []
        for prefix, name, text in zip(prefixes, names, self._read(names), strict=True):
            if text is None:
                raise invalid_zarr("multiscales", f"it names a level, but {name} is missing")
            if self._is_v3:
                arrays.append(array_v3(prefix, parsed(ArrayV3, name, text)))
            else:
                arrays.append(array_v2(prefix, parsed(ArrayV2, name, text)))
        return arrays

    def _read(self, names: list[str]) -> list[bytes | None]:
        if wanted := [name for name in dict.fromkeys(names) if name not in self._documents]:
            raise Wanted(wanted)
        return [self._documents[name] for name in names]


def _member(tree: _Tree, group: Attributes, series: int) -> Node:
    """The image that `series` stands for in a group of several."""
    if group.layout and (listed := tree.node("OME/").attributes.series):
        path = _chosen(listed, series)
    elif group.plate:
        example = "".join(f", such as {well.path:.80}" for well in group.plate.wells[:1])
        raise invalid("path", f"this Zarr is a plate: add the path of a well{example}")
    elif group.layout:
        path = str(series)
    elif group.well:
        path = _chosen(group.well.images, series).path
    elif isinstance(group.labels, list):
        path = str(_chosen(group.labels, series))
    else:
        advice = "add the path of an image or an array in it"
        raise invalid("path", f"this Zarr group has no `multiscales`: {advice}")
    node = tree.node(_prefix_of(path))
    if not node.attributes.multiscales:
        raise invalid("series", f"there is no series {series}: {path!r:.80} holds no image")
    return node


def _chosen(images: Sequence[T], series: int) -> T:
    if series >= len(images):
        raise invalid("series", f"there is no series {series}: the Zarr has {len(images)}")
    return images[series]


def _prefix_of(path: str) -> str:
    if len(path) > _LONGEST_PATH:
        raise invalid_zarr("metadata", f"a path has over {_LONGEST_PATH} characters")
    if not leads_down(path):
        raise invalid_zarr("metadata", f"the path {path!r:.80} does not lead down into its group")
    return "".join(f"{step}/" for step in path.split("/") if step not in ("", "."))
