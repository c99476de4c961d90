"""Finds a file's primary picture and its sequence."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from blitd.files.color.spaces import ColorSpace
from blitd.files.heif.av1 import ColorConfig, color_config
from blitd.files.heif.boxes import MOST_BOXES, Box, BoxError, Fields
from blitd.files.heif.properties import TRANSFORMS, color_space, is_alpha
from blitd.files.reader import damaged_file

_VISUAL_ENTRY_BYTES = 78
_IN_THE_FILE, _IN_IDAT = 0, 1


class Coded(NamedTuple):
    """A picture, or the pictures of a track."""

    properties: list[Box]
    stream: ColorConfig | None
    """None unless it is coded in AV1."""
    space: ColorSpace | None
    alpha: "Coded | None" = None
    is_premultiplied: bool = False


class Track(NamedTuple):
    coded: Coded
    extent: tuple[int, int, int]


@contextmanager
def as_damaged_boxes(kind: str) -> Iterator[None]:
    try:
        yield
    except BoxError as error:
        raise damaged_file(kind, error) from error


class Container:
    """`data` is a copy of the file, from which decoders get the samples as they are stored.

    Cropping, turning and a track's multiplied alpha are struck from it once read. libheif would
    turn a picture before it widens the chroma, and libavif would always divide by alpha.
    """

    def __init__(self, data: bytes) -> None:
        self.data = bytearray(data)
        self._file = Box(memoryview(b""), memoryview(self.data))

    def primary(self) -> Coded | None:
        meta = self._file.find(b"meta")
        if meta is None or (pitm := meta.find(b"pitm", skip=4)) is None:
            return None
        version, _, fields = pitm.versioned()
        item = fields.number(4 if version else 2)
        properties, references = _properties(meta), list(_references(meta))
        starts = self._starts(meta)

        def coded(item: int) -> Coded:
            # A grid may leave its description to its tiles.
            tile = next((to for name, of, to in references if (name, of) == (b"dimg", item)), item)
            own, of_tile = properties.get(item, []), properties.get(tile, [])
            stream = None
            if setup := next((it for it in of_tile if it.name == b"av1C"), None):
                stream = color_config(starts.get(tile, memoryview(b""))) or color_config(
                    setup.body[4:]
                )
            return Coded(own, stream, color_space(own + of_tile, stream))

        helpers = (of for name, of, to in references if (name, to) == (b"auxl", item))
        alpha = next((it for it in helpers if is_alpha(properties.get(it, []))), None)
        if alpha is None:
            return coded(item)
        is_premultiplied = (b"prem", item, alpha) in references
        return coded(item)._replace(alpha=coded(alpha), is_premultiplied=is_premultiplied)

    @property
    def has_tracks(self) -> bool:
        return self._file.find(b"moov") is not None

    def sequence(self) -> Track | None:
        """The first AV1 track that is no other's helper."""
        movie = self._file.find(b"moov")
        traks = [it for it in movie.children() if it.name == b"trak"] if movie else []
        tracks = [(it, track) for it in traks if (track := self._track(it))]
        helpers = [track.coded for it, track in tracks if it.find(b"tref", b"auxl")]
        for trak, track in tracks:
            if not trak.find(b"tref", b"auxl"):
                if multiplied := trak.find(b"tref", b"prem"):
                    multiplied.strike()
                # With another major brand, libavif would decode the primary picture.
                self.data[8:12] = b"avis"
                alpha = next(iter(helpers), None)
                coded = track.coded._replace(
                    alpha=alpha, is_premultiplied=bool(alpha and multiplied)
                )
                return track._replace(coded=coded)
        return None

    def _track(self, trak: Box) -> Track | None:
        table = trak.find(b"mdia", b"minf", b"stbl")
        if not table or not (entries := table.find(b"stsd")):
            return None
        if not (entry := entries.find(b"av01", skip=8)):
            return None
        sizes, chunks = table.find(b"stsz"), table.find(b"stco") or table.find(b"co64")
        if not (sizes and chunks and (header := trak.find(b"tkhd"))):
            raise BoxError("a track does not say how large its frames are, or where")
        start = Fields(chunks.body[8:]).number(4 if chunks.name == b"stco" else 8)
        stream = color_config(self._file.body[start:])
        properties = list(entry.children(_VISUAL_ENTRY_BYTES))
        size, count = Fields(header.body[-8:]), Fields(sizes.body[8:]).number(4)
        coded = Coded(properties, stream, color_space(properties, stream))
        return Track(coded, (size.number(4) >> 16, size.number(4) >> 16, count))

    def _starts(self, meta: Box) -> dict[int, memoryview]:
        """Each item's first extent, and what follows it.

        Every extent must be there, since libheif paints the missing tiles of a grid green.
        """
        if (locations := meta.find(b"iloc", skip=4)) is None:
            raise BoxError("it does not say where its pictures are")
        version, _, fields = locations.versioned()
        offset_size, length_size = divmod(fields.number(1), 16)
        base_size, index_size = divmod(fields.number(1), 16)
        index_size, id_size = index_size if version else 0, 4 if version == 2 else 2
        extent_size = index_size + offset_size + length_size
        holders = {_IN_THE_FILE: self._file, _IN_IDAT: meta.find(b"idat", skip=4)}
        starts: dict[int, memoryview] = {}
        _check_item_count(count := fields.number(id_size))
        for _ in range(count):
            item, method = fields.number(id_size), fields.number(2 if version else 0) & 15
            fields.take(2)
            base = fields.number(base_size)
            extents = Fields(fields.take(fields.number(2) * extent_size))
            while extents.at < len(extents.data) and (holder := holders.get(method)):
                extents.take(index_size)
                start = base + extents.number(offset_size)
                if start + extents.number(length_size) > len(holder.body):
                    raise BoxError(f"it ends before item {item} does")
                starts.setdefault(item, holder.body[start:])
        return starts


def _check_item_count(count: int) -> None:
    if count > MOST_BOXES:
        raise BoxError(f"it has more than {MOST_BOXES} items")


def _properties(meta: Box) -> dict[int, list[Box]]:
    """Each item's. The links to transforms are set to 0, which stands for no property."""
    holder = meta.find(b"iprp", skip=4)
    if holder is None or (listing := holder.find(b"ipco")) is None:
        return {}
    listed = dict(enumerate(listing.children(), 1))
    found: dict[int, list[Box]] = {}
    for links in (it for it in holder.children() if it.name == b"ipma"):
        version, flags, fields = links.versioned()
        size = 2 if flags & 1 else 1
        for _ in range(fields.number(4)):
            own = found[fields.number(4 if version else 2)] = []
            _check_item_count(len(found))
            for link in [fields.take(size) for _ in range(fields.number(1))]:
                # The top bit says whether the property is essential.
                if box := listed.get(int.from_bytes(link) % (1 << 8 * size - 1)):
                    own.append(box)
                    if box.name in TRANSFORMS:
                        link[:] = bytes(size)
    return found


def _references(meta: Box) -> Iterator[tuple[bytes, int, int]]:
    """Each one's type, the item that has it, and the first item that it names."""
    if holder := meta.find(b"iref", skip=4):
        size = 4 if holder.versioned()[0] else 2
        for box in holder.children(4):
            fields = Fields(box.body)
            of, count = fields.number(size), fields.number(2)
            if count:
                yield box.name, of, fields.number(size)
