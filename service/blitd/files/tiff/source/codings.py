"""Makes codings of a directory's entries, and pages of codings, so that the code that imports
whole files serves sources too."""

import hashlib
import struct
from collections.abc import Mapping
from typing import NamedTuple, Self

import tifffile

from blitd.files.tiff.directories import open_directories
from blitd.files.tiff.page import Page
from blitd.files.tiff.tags import HEAD_BYTES, Tag

NOTES = frozenset({Tag.DESCRIPTION, 50838, 50839})
"""The others are ImageJ's."""
TYPE_BYTES = {type: struct.calcsize(it) for type, it in tifffile.TIFF.DATA_FORMATS.items()}

_NOT_FOR_TILES = NOTES | {Tag.ORIENTATION, Tag.XMP}
_DIRECTORY_AT = 2 * HEAD_BYTES
"""At the usual place, a page of few tags would pass for one of blitd's early files."""


class Entry(NamedTuple):
    type: int
    length: int
    value: bytes


class Form(NamedTuple):
    """Of a file's directories."""

    order: str
    counter: struct.Struct
    entry: struct.Struct
    word: struct.Struct

    @classmethod
    def of(cls, head: bytes) -> Self:
        order = "<" if head.startswith(b"II") else ">"
        layouts = ("Q", "HHQ8s", "Q") if b"+" in head[2:4] else ("H", "HHI4s", "I")
        return cls(order, *(struct.Struct(order + it) for it in layouts))


def coding_of(order: str, entries: Mapping[int, Entry]) -> bytes:
    """A BigTIFF in the file's own byte order, which is that of the samples."""
    head = struct.pack(f"{order}2sHHHQ", b"II" if order == "<" else b"MM", 43, 8, 0, _DIRECTORY_AT)
    form, fields, values = Form.of(head), [], []
    at = _DIRECTORY_AT + form.counter.size + len(entries) * form.entry.size + form.word.size
    for code, (type, length, value) in sorted(entries.items()):
        if len(value) > form.word.size:
            values.append(value)
            value, at = form.word.pack(at), at + len(value)
        fields.append(form.entry.pack(code, type, length, value))
    count = form.counter.pack(len(entries))
    return b"".join([head.ljust(_DIRECTORY_AT, b"\0"), count, *fields, form.word.pack(0), *values])


def digest_of(coding: bytes) -> str:
    return hashlib.blake2b(coding, digest_size=12).hexdigest()


def page_of(coding: bytes) -> Page:
    with open_directories(coding) as directories:
        return directories.pages()[0]


def for_tiles(page: Page) -> bytes:
    """Its coding without long texts, and with nothing that would turn a tile."""
    entries = {
        tag.code: Entry(tag.dtype, tag.count, bytes(page.bytes_of(Tag(tag.code))))
        for tag in page.parsed.tags
        if tag.code not in _NOT_FOR_TILES
    }
    return coding_of(page.byte_order, entries)
