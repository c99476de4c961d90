"""Knows a file by its first bytes."""

import re

from blitd.model.errors import BlitError, Code
from blitd.model.files.file_types import READERS

HEAD_BYTES = 64

_UNREADABLE = {
    "HEIF, but neither HEIC nor AVIF": rb"....ftypm[is]f1",
    "a video or another ISO media file": rb"....ftyp",
    "KTX version 1": rb"\xabKTX 11",
    "a Photoshop document": rb"8BPS",
    "PDF": rb"%PDF",
    "a ZIP or .npz archive": rb"PK\x03\x04",
    "SVG, XML or HTML": rb"(\xef\xbb\xbf)?\s*<",
}
"""Types that have no reader, so that a refusal can name them."""


def file_type(head: bytes) -> str:
    if not head:
        raise BlitError(Code.INVALID_FILE, "the file is empty")
    for name, reader in READERS.items():
        if re.match(reader.signature, head, re.DOTALL):
            return name
    known = (name for name, magic in _UNREADABLE.items() if re.match(magic, head, re.DOTALL))
    other = next(known, None)
    what = f"the file is {other}" if other else f"the file starts with {head[:8].hex(' ')}"
    detail = f"{what}, which cannot be imported; these can: {', '.join(READERS)}"
    raise BlitError(Code.UNSUPPORTED_FILE, detail)
