"""Knows a file by its first bytes."""

import re

from blitd.model.errors import BlitError, Code

HEAD_BYTES = 64

_READABLE = {
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "JPEG": rb"\xff\xd8\xff",
    "WebP": rb"RIFF....WEBP",
    ".npy": rb"\x93NUMPY",
}
_OTHERS = {
    "GIF": rb"GIF8[79]a",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "AVIF": rb"....ftypavi[fs]",
    "HEIF": rb"....ftyp(hei[cx]|mif1)",
    "EXR": rb"\x76\x2f\x31\x01",
    "DDS": rb"DDS ",
    "KTX": rb"\xabKTX",
    "BMP": rb"BM",
    "PDF": rb"%PDF",
    "a ZIP or .npz archive": rb"PK\x03\x04",
    "SVG, XML or HTML": rb"(\xef\xbb\xbf)?\s*<",
}


def file_type(head: bytes) -> str:
    if not head:
        raise BlitError(Code.INVALID_FILE, "the file is empty")
    known = _READABLE | _OTHERS
    name = next((name for name, magic in known.items() if re.match(magic, head, re.DOTALL)), None)
    if name in _READABLE:
        return name
    what = f"the file is {name}" if name else f"the file starts with {head[:8].hex(' ')}"
    detail = f"{what}, which cannot be imported; these can: {', '.join(_READABLE)}"
    raise BlitError(Code.UNSUPPORTED_FILE, detail)
