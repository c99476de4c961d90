"""Checks that a GIF is all there. Its decoder would show what there is, as browsers do."""

from blitd.files.source import damaged

_IMAGE, _EXTENSION, _TRAILER = b",!;"


def whole_gif(data: bytes) -> bytes:
    """Some programs leave the trailer out, so the file may also end after a whole frame."""
    try:
        at, block = 13 + _palette_bytes(data[10]), None
        while not (block == _IMAGE and at == len(data)) and data[at] != _TRAILER:
            if (block := data[at]) not in (_IMAGE, _EXTENSION):
                raise damaged("GIF", f"no block starts with {block:#04x}, as at byte {at}")
            at += 11 + _palette_bytes(data[at + 9]) if block == _IMAGE else 2
            while data[at]:
                at += 1 + data[at]
            at += 1
    except IndexError:
        raise damaged("GIF", "it ends inside a frame") from None
    return data if at < len(data) else data + bytes([_TRAILER])


def _palette_bytes(flags: int) -> int:
    return 6 << (flags & 7) if flags & 0x80 else 0
