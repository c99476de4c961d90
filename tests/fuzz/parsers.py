"""What must hold for any bytes that the DDS and KTX2 parsers are given, and files to start from."""

import tracemalloc

from blitd.files.textures.dds import dds_header, open_dds
from blitd.files.textures.ktx2 import ktx2_header, open_ktx2
from blitd.model.choices import Container
from blitd.model.errors import BlitError
from blitd.model.files.output import Output
from blitd.model.files.requests import ExportQuery
from blitd.model.images.requests import ImageShape, ImportOptions
from blitd.model.limits import Limits
from blitd.plan.batches.builder import Plan
from blitd.plan.files.export import plan_export
from blitd.plan.files.imports import plan_input, staged_image
from blitd.plan.images.descriptors import plan_image
from tests.support.texture_files import RGBA_MASKS, dds, ktx2

LIMITS = Limits(max_pixels=1 << 18, max_decoded_bytes=1 << 20)
SLACK = 4 << 20
"""For a decompressor's state, and for tables. Making one for a 16-bit curve takes 3 MiB."""
COPIES = 4
"""A texel may be held unpacked, as a word, as an index, and rearranged."""


def check(data):
    """Only a BlitError or the promised bytes come out, in bounded memory. Gives which."""
    tracemalloc.start()
    allowed = SLACK
    try:
        options = ImportOptions()
        opened = (open_dds if data.startswith(b"D") else open_ktx2)(data, options)
        shape = opened.shape
        shape.check(LIMITS)
        staged_image(shape, options)
        assert tracemalloc.get_traced_memory()[1] < allowed
        allowed += COPIES * shape.decoded_bytes
        assert sum(array.nbytes for array in opened.decode()) == shape.sent_bytes
        plan = Plan()
        image = plan_input(plan, shape, options, plan.staging())
        assert shape.compressed or image.size == shape.sent_bytes
    except BlitError as error:
        return error.code
    finally:
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < allowed
    return "imported"


def _exported(container, header):
    image = plan_image(ImageShape(format="ra_unorm8", width=5, height=3, levels=2), "")
    return header(Output(container, (image.size,), image=image)) + bytes(image.size)


def _compressed(container, header):
    image = plan_image(ImageShape(format="ra_unorm8", width=5, cube=True, levels=2), "")
    output = plan_export(Plan(), image, ExportQuery(compression="bc5"), container)
    return header(output) + bytes(output.size)


_NOISE = bytes(range(256)) * 8
_KEYS = {"KTXorientation": "lu", "KTXswizzle": "rrrg"}
SEEDS = [
    dds(_NOISE, 5, 3, b"DXT1", levels=3),
    dds(_NOISE, 4, 4, RGBA_MASKS, levels=2, caps2=0xFE00),
    dds(_NOISE, 3, 3, (0x41, 16, 0xF00, 0xF0, 0xF, 0xF000), depth=2, caps2=0x200000),
    dds(_NOISE, 7, 5, 98, layers=2, levels=2),
    dds(_NOISE, 6, 1, 67, layers=3, dimensions=1),
    _exported(Container.DDS, dds_header),
    ktx2([_NOISE[:30], _NOISE[:4]], 16, 5, 3, keys=_KEYS),
    ktx2([_NOISE[:192]], 141, 5, 3, faces=6, scheme=2, keys=_KEYS),
    ktx2([_NOISE[:48]], 64, 3, 2, depth=2, scheme=3),
    ktx2([_NOISE[:48]], 122, 6, 0, layers=2),
    ktx2([bytes(1 << 20)], 37, 512, 512, scheme=2),
    dds(_NOISE, 5, 3, b"DXT4", levels=2),
    ktx2([_NOISE[:64]], 146, 5, 3, layers=2, keys=_KEYS, primaries=10),
    ktx2([_NOISE[:120]], 91, 5, 3, primaries=4, transfer=10),
    _exported(Container.KTX2, ktx2_header),
    _compressed(Container.DDS, dds_header),
    _compressed(Container.KTX2, ktx2_header),
]
