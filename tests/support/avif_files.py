"""AVIF files with boxes of a test's choice, around the streams of other files."""

import struct

_ALPHA = b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha\0"


def box(name, *parts):
    return (8 + sum(map(len, parts))).to_bytes(4) + name + b"".join(parts)


def nclx(primaries, transfer, matrix=0):
    return box(b"colr", b"nclx", struct.pack(">3HB", primaries, transfer, matrix, 0x80))


def _found(file, name):
    at = file.index(name) - 4
    return bytes(file[at : at + int.from_bytes(file[at : at + 4])])


def avif(color, *properties, alpha=None, is_premultiplied=False):
    """`color` and `alpha` are files of one stream. Nothing is left of their `colr` boxes."""
    items = [(color, properties)]
    links = []
    if alpha:
        items.append((alpha, [box(b"auxC", bytes(4), _ALPHA)]))
        links.append(box(b"auxl", struct.pack(">3H", 2, 1, 1)))
    if is_premultiplied:
        links.append(box(b"prem", struct.pack(">3H", 1, 1, 2)))
    listed, streams, places, infos, owners = [], b"", [], [], []
    for id, (file, own) in enumerate(items, 1):
        own = [_found(file, b"ispe"), _found(file, b"av1C"), *own]
        essential = [0x80 * (it[4:8] in (b"av1C", b"clap", b"irot", b"imir")) for it in own]
        indices = bytes(index | flag for index, flag in enumerate(essential, len(listed) + 1))
        owners.append(struct.pack(">HB", id, len(own)) + indices)
        listed += own
        stream = _found(file, b"mdat")[8:]
        places.append(struct.pack(">4H2I", id, 1, 0, 1, len(streams), len(stream)))
        streams += stream
        infos.append(box(b"infe", b"\2\0\0\0", id.to_bytes(2), bytes(2), b"av01\0"))
    count = len(items).to_bytes(2)
    meta = [
        box(b"hdlr", bytes(8), b"pict", bytes(13)),
        box(b"pitm", bytes(4), b"\0\1"),
        box(b"iloc", b"\1\0\0\0\x44\0", count, *places),
        box(b"iinf", bytes(4), count, *infos),
        box(b"iref", bytes(4), *links),
        box(b"iprp", box(b"ipco", *listed), box(b"ipma", bytes(6), count, *owners)),
        box(b"idat", streams),
    ]
    return box(b"ftyp", b"avif", bytes(4), b"avifmif1miaf") + box(b"meta", bytes(4), *meta)
