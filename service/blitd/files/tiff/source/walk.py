"""Finds a TIFF's directories, in as few round trips to its store as their chain allows.

tifffile would need the whole chain at hand, and would unpack every tile's offset.
"""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable

import numpy as np

from blitd.files.reader import damaged_file
from blitd.files.sniff import HEAD_BYTES, file_type
from blitd.files.tiff.directories import as_damage, too_many_pages
from blitd.files.tiff.page import is_early
from blitd.files.tiff.source.codings import NOTES, TYPE_BYTES, Entry, Form, coding_of, digest_of
from blitd.files.tiff.tags import SOFTWARE, Tag
from blitd.model.errors import BlitError, Code
from blitd.model.images.geometry import MAX_SIDE
from blitd.model.sources.tiff import (
    MOST_DIRECTORIES,
    MOST_HEADER_BYTES,
    Directory,
    Pending,
    Step,
    Table,
    Walk,
    too_many_directories,
    too_many_tags,
)

_OFFSETS = (Tag.TILE_OFFSETS, Tag.STRIP_OFFSETS)
_SIZES = (Tag.TILE_BYTES, Tag.STRIP_BYTES)
_PLACES = frozenset({*_OFFSETS, *_SIZES, Tag.SUBDIRECTORIES})
"""A coding says only that they are there."""
_OF_CODINGS = frozenset(
    set(Tag)
    - _PLACES
    - NOTES
    - {Tag.X_RESOLUTION, Tag.Y_RESOLUTION, Tag.RESOLUTION_UNIT, Tag.EXIF}
    - {tag for tag in Tag if tag.name.startswith("OLD_JPEG")}
)
_DISPENSABLE = (Tag.SOFTWARE, Tag.XMP)
_PAGES_WITH_NOTES = 16
_LONGEST_SOFTWARE = 64
_ASCII, _LONG = 2, 4
_MOST_ENTRIES = 4096
_MOST_BELOW = 64

_DIRECTORY_BYTES = 2048
"""Most directories have their values within so many."""
_NEAR_BYTES = 256 << 10
"""Pages so close together are quicker to read through than to ask for one by one."""
_MOST_WINDOW = 8 << 20
_MOST_GUESSES = 1024
_MOST_AHEAD = 1 << 30

Piece = tuple[int, int]
"""A start and a size."""
Fields = dict[int, tuple[int, int, Piece]]
"""Each tag's type, count and value."""


class _Missing(Exception):
    def __init__(self, pieces: Iterable[Piece]) -> None:
        self.pieces = list(pieces)


@as_damage()
def walk(question: Walk, blobs: list[bytes]) -> tuple[Step, list[bytes]]:
    walker = _Walker(question, blobs)
    return walker.step(), list(walker.codings.values())


class _Walker:
    def __init__(self, question: Walk, blobs: list[bytes]) -> None:
        self._size, self._progress = question.size, question.progress
        self._starts, self._blobs = question.starts, blobs
        self._queue = deque(self._progress.pending)
        self._digests: dict[object, str] = {}
        self._coded_bytes = 0
        self.codings: dict[str, bytes] = {}
        is_first = not self._progress.head
        if is_first:
            self._progress.head = _tiff_head(blobs[0]).hex()
        self._form = Form.of(bytes.fromhex(self._progress.head))
        if is_first:
            word = self._form.word
            self._follow(word.unpack(self._read(word.size, word.size))[0], 0)

    def step(self) -> Step:
        found, wanted, waiting, room = [], [], [], MOST_HEADER_BYTES - _MOST_WINDOW
        while self._queue:
            it = self._queue.popleft()
            try:
                fields, whole, following = self._fields(it.at)
                if not (it.is_below or it.is_followed):
                    it = it._replace(is_followed=True)
                    self._follow(following, it.page + 1)
                found.append(self._directory(it, fields, whole))
            except _Missing as missing:
                waiting.append(it)
                # The others wait for a later step.
                if (size := sum(size for _, size in missing.pieces)) <= room:
                    room -= size
                    wanted += missing.pieces
                elif not wanted:
                    raise too_many_tags() from None
                if not (it.is_below or it.is_followed):
                    wanted += self._guesses(it)
            if len(found) + len(waiting) > MOST_DIRECTORIES:
                raise too_many_directories()
        self._progress.pending = waiting
        return Step(found=found, wanted=_joined(wanted), progress=self._progress)

    def _follow(self, at: int, page: int) -> None:
        progress = self._progress
        if not at:
            return
        if at == progress.landmark:
            raise damaged_file("TIFF", "its pages run in a circle")
        if page == MAX_SIDE:
            raise too_many_pages()
        # Brent's way to find a circle.
        if page & (page - 1) == 0:
            progress.landmark = at
        progress.trail = [*progress.trail[-2:], at]
        self._queue.append(Pending(at, page))

    def _guesses(self, page: Pending) -> list[Piece]:
        """Where the pages after the last known one may lie. Each guess that holds earns more."""
        progress = self._progress
        if len(progress.trail) < 3 or progress.bytes_ahead > _MOST_AHEAD:
            return []
        before, stride = np.diff(progress.trail).tolist()
        count = min(4 * page.page, _MOST_GUESSES)
        guesses: list[Piece] = []
        if stride > 4 * _DIRECTORY_BYTES and abs(stride - before) <= _DIRECTORY_BYTES // 4:
            guesses = [(page.at + step * stride, _DIRECTORY_BYTES) for step in range(1, count)]
        if 0 < stride <= _NEAR_BYTES and (stride != before or not guesses):
            guesses = [(page.at, min(4 * page.page * stride, _MOST_WINDOW))]
        progress.bytes_ahead += sum(size for _, size in guesses)
        return [it for it in guesses if it[0] < self._size]

    def _fields(self, at: int) -> tuple[Fields, Piece, int]:
        """With the directory's own bytes, and the place of the next one."""
        form = self._form
        [count] = form.counter.unpack(self._read(at, form.counter.size))
        if count > _MOST_ENTRIES:
            raise damaged_file("TIFF", f"a directory has {count} tags")
        size = form.counter.size + count * form.entry.size + form.word.size
        data, fields = self._read(at, size), {}
        field_at = at + form.counter.size - form.word.size
        for code, type, length, field in form.entry.iter_unpack(
            data[form.counter.size : -form.word.size]
        ):
            field_at += form.entry.size
            if type in TYPE_BYTES and code not in fields:
                value_bytes = length * TYPE_BYTES[type]
                start = form.word.unpack(field)[0] if value_bytes > form.word.size else field_at
                fields[code] = type, length, (start, value_bytes)
        return fields, (at, size), form.word.unpack(data[-form.word.size :])[0]

    def _directory(self, it: Pending, fields: Fields, whole: Piece) -> Directory:
        kept = self._kept(it, fields)
        below = None if it.is_below else self._table(fields, [Tag.SUBDIRECTORIES])
        needed = [piece for _, _, piece in kept.values()]
        if below:
            needed.append((below.at, below.width * min(below.length, _MOST_BELOW)))
        if not all(self._has(*piece) for piece in needed):
            raise _Missing([whole, *needed])
        if below:
            places = np.frombuffer(self._read(*needed[-1]), f"{self._form.order}u{below.width}")
            self._queue.extend(Pending(at, it.page, True) for at in places.tolist() if at)
        entries = {tag: Entry(_LONG, 1, bytes(4)) for tag in fields.keys() & _PLACES}
        if is_early(it.at, fields):
            entries[Tag.SOFTWARE] = Entry(_ASCII, len(SOFTWARE), SOFTWARE.encode())
        for code, (type, length, piece) in kept.items():
            entries[code] = Entry(type, length, self._read(*piece))
        offsets, sizes = self._table(fields, _OFFSETS), self._table(fields, _SIZES)
        return Directory(it.page, it.is_below, self._digest(entries), offsets, sizes)

    def _kept(self, it: Pending, fields: Fields) -> Fields:
        has_notes = it.page < _PAGES_WITH_NOTES and not it.is_below
        kept = {}
        for code in fields.keys() & (_OF_CODINGS | NOTES if has_notes else _OF_CODINGS):
            _, length, (start, size) = fields[code]
            if start + size > self._size:
                if code not in _DISPENSABLE:
                    raise _outside(code)
            elif code != Tag.SOFTWARE or length <= _LONGEST_SOFTWARE:
                kept[code] = fields[code]
        return kept

    def _table(self, fields: Fields, tags: Iterable[Tag]) -> Table | None:
        for tag in tags:
            if tag in fields:
                type, length, (start, size) = fields[tag]
                if start + size > self._size:
                    raise _outside(tag)
                return Table(start, TYPE_BYTES[type], length)  # type: ignore[arg-type]
        return None

    def _digest(self, entries: dict[int, Entry]) -> str:
        if (key := frozenset(entries.items())) not in self._digests:
            coding = coding_of(self._form.order, entries)
            self._coded_bytes += len(coding)
            if self._coded_bytes > MOST_HEADER_BYTES:
                raise too_many_tags()
            self._digests[key] = digest = digest_of(coding)
            self.codings[digest] = coding
        return self._digests[key]

    def _has(self, start: int, size: int) -> bool:
        index = bisect_right(self._starts, start) - 1
        return index >= 0 and start + size <= self._starts[index] + len(self._blobs[index])

    def _read(self, start: int, size: int) -> bytes:
        if start + size > self._size:
            cause = f"a directory would end at byte {start + size}, and it has {self._size}"
            raise damaged_file("TIFF", cause)
        if not self._has(start, size):
            raise _Missing([(start, size + _DIRECTORY_BYTES)])
        index = bisect_right(self._starts, start) - 1
        offset = start - self._starts[index]
        return self._blobs[index][offset : offset + size]


def _tiff_head(first: bytes) -> bytes:
    try:
        type = file_type(first[:HEAD_BYTES])
    except BlitError as error:
        if error.code is not Code.UNSUPPORTED_FILE:
            raise
        type = "of no known type"
    if type != "TIFF":
        detail = f"the file is {type}, but a source is a TIFF file or a Zarr's folder"
        raise BlitError(Code.UNSUPPORTED_FILE, f"{detail}; other files can be imported")
    return first[:HEAD_BYTES]


def _joined(pieces: list[Piece]) -> list[Piece]:
    """In order and without overlap, so that a value is whole in one of them."""
    joined: list[Piece] = []
    for start, size in sorted(pieces):
        if joined and start <= sum(last := joined[-1]):
            joined[-1] = last[0], max(last[1], start + size - last[0])
        else:
            joined.append((start, size))
    return joined


def _outside(code: int) -> BlitError:
    return damaged_file("TIFF", f"the value of tag {code:d} lies outside it")
