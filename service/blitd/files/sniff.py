"""Knows a file by its first bytes."""

import re

from blitd.model.errors import BlitError, Code

HEAD_BYTES = 64

_READABLE = {
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "JPEG": rb"\xff\xd8\xff",
    "WebP": rb"RIFF....WEBP",
    # The brand may be the major one or among the compatible ones.
    "AVIF": rb"....ftyp(....){0,8}avi[fs]",
    "GIF": rb"GIF8[79]a",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "EXR": rb"\x76\x2f\x31\x01",
    "DDS": rb"DDS ",
    "KTX2": rb"\xabKTX 20",
    ".npy": rb"\x93NUMPY",
}
_OTHERS = {
    "HEIF": rb"....ftyp(hei[cx]|mif1)",
    "a video or another ISO media file": rb"....ftyp",
    "KTX version 1": rb"\xabKTX 11",
    "JPEG XL": rb"\xff\x0a|....JXL ",
    "JPEG 2000": rb"\xff\x4f\xff\x51|....jP  ",
    "Radiance HDR": rb"#\?(RADIANCE|RGBE)",
    "a Photoshop document": rb"8BPS",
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
