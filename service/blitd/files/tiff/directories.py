"""Has tifffile read a file's pages.

By itself it would skip what is cut off, follow a circle for ever, and open the files that OME-XML
names. So it gets only bytes in memory, is shown one directory at a time, and makes no series.
"""

import codecs
import io
import logging
import struct
from collections.abc import Iterator
from contextlib import contextmanager

import tifffile

from blitd.files.reader import byte_range, damaged_file
from blitd.files.tiff.page import Page
from blitd.files.tiff.tags import Tag
from blitd.model.errors import BlitError, Code
from blitd.model.images.geometry import MAX_SIDE

_MOST_TAG_BYTES = 64 << 20
_NEEDED = set(Tag) - {Tag.X_RESOLUTION, Tag.Y_RESOLUTION, Tag.SOFTWARE, Tag.XMP, Tag.EXIF}

# tifffile decodes text with these, and its remarks quote the client's file.
for _encoding in ("cp1252", "utf-16-be", "utf-16-le"):
    codecs.lookup(_encoding)
logging.getLogger("tifffile").disabled = True


@contextmanager
def as_damage() -> Iterator[None]:
    """tifffile and the codecs have no common error, and a tag of a wrong type may cause any."""
    try:
        yield
    except (BlitError, MemoryError, ImportError):
        raise
    except Exception as error:
        raise damaged_file("TIFF", error) from error


class _Rationed(io.BytesIO):
    """Tags may share their values, so a small file could fill the memory with copies."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._ration = self._left = min((1 << 20) + 4 * len(data), _MOST_TAG_BYTES)
        self._refundable = len(data)

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        self._left -= len(data)
        if self._left < 0:
            raise BlitError(Code.TOO_LARGE, f"the TIFF file's tags take over {self._ration} bytes")
        return data

    def refund(self, text: str) -> None:
        """Microscopes put long texts on every page. Unlike numbers, they stay about that size."""
        size = min(len(text), self._refundable)
        self._left += size
        self._refundable -= size


@contextmanager
def open_directories(data: bytes) -> Iterator["Directories"]:
    """tifffile's objects refer to each other, and would keep an open file's bytes for long."""
    with _Rationed(data) as stream:
        yield Directories(data, stream)


class Directories:
    def __init__(self, data: bytes, stream: _Rationed) -> None:
        self._data, self._stream = data, stream
        # These makers' files would be read beyond their first directory at once.
        self._file = tifffile.TiffFile(stream, is_lsm=False, is_ndpi=False, is_scanimage=False)

    def pages(self) -> list[Page]:
        pages: dict[int, Page] = {}
        at = self._number(self._file.tiff.offsetformat, 8 if self._file.is_bigtiff else 4)
        while at:
            if at in pages:
                raise damaged_file("TIFF", "its pages run in a circle")
            if len(pages) == MAX_SIDE:
                raise too_many_pages()
            page, following = self._page_at(at, len(pages))
            pages[at], at = page, following
        if not pages:
            raise damaged_file("TIFF", "it has no page")
        return list(pages.values())

    def below(self, page: Page) -> list[Page]:
        return [self._page_at(int(at), page.index)[0] for at in page.numbers(Tag.SUBDIRECTORIES)]

    def _page_at(self, at: int, index: int) -> tuple[Page, int]:
        """With the place of the next directory."""
        form = self._file.tiff
        start, size = at + form.tagnosize, self._number(form.tagnoformat, at) * form.tagsize
        following = self._number(form.offsetformat, start + size)
        self._file.filehandle.seek(at)
        parsed = tifffile.TiffPage(self._file, index)
        self._stream.refund(parsed.description + parsed.software)
        entries = struct.iter_unpack(form.tagheaderformat, self._data[start : start + size])
        for code, type, count, _ in entries:
            is_sound = code in parsed.tags or not count or type not in tifffile.TIFF.DATA_FORMATS
            if code in _NEEDED and not is_sound:
                raise damaged_file("TIFF", f"the value of tag {code} lies outside it")
        return Page(self._data, parsed, index), following

    def _number(self, layout: str, at: int) -> int:
        field = byte_range("TIFF", self._data, at, struct.calcsize(layout), "a directory")
        return int(struct.unpack(layout, field)[0])


def too_many_pages() -> BlitError:
    return BlitError(Code.SIZE_UNSUPPORTED, f"the TIFF file has over {MAX_SIDE} pages")
