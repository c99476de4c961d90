"""Which of a TIFF's pages are a source's layers, levels and series."""

import io
import struct

import numpy as np
import pytest
import tifffile
from imagecodecs import jpeg8_encode
from numpy.testing import assert_array_equal

from blitd.model.images.meaning import Axis
from tests.support.tiff_files import noise
from tests.tiff_sources.readers import refusal, sizes, tiff_of

TILES = {"tile": (32, 32)}
GREY = {"photometric": "minisblack"}
REDUCED, MASK = {"subfiletype": 1}, {"subfiletype": 4, "photometric": "mask"}
NODATA = {"extratags": [(42113, "s", 0, "-9999")]}


def assert_tifffiles(readers, source, file, series=0):
    levels = tifffile.TiffFile(io.BytesIO(file)).series[series].levels
    assert len(source.shape.levels) == len(levels)
    for number, level in enumerate(levels):
        texels = readers.read(source, number)
        assert_array_equal(texels, level.asarray().reshape(texels.shape))


def test_a_geotiff_with_overviews_and_masks(readers, store, rng):
    shapes = [(101, 203), (51, 102), (26, 51)]
    levels, options = [noise(rng, "i2", *it) for it in shapes], TILES | {"compression": "zlib"}
    file = tiff_of(
        (levels[0], options | NODATA),
        (levels[0] > 0, options | MASK),
        (levels[1], options | REDUCED),
        (levels[1] > 0, options | MASK | {"subfiletype": 5}),
        (levels[2], options | REDUCED),
    )
    source = readers.source(store, file)
    assert (source.shape.layers, source.shape.nodata) == (1, -9999)
    assert sizes(source) == [it[::-1] for it in shapes]
    for number, level in enumerate(levels):
        assert_array_equal(readers.read(source, number), level)


def sparse_pyramid(side, tile):
    """Only the last tile of each level is there."""
    file = io.BytesIO()
    with tifffile.TiffWriter(file, bigtiff=True) as writer:
        options = NODATA
        while side > 256:
            tiles = iter([b""] * ((-(-side // 256)) ** 2 - 1) + [tile])
            form = {"shape": (side, side), "dtype": "i2", "tile": (256, 256), "metadata": None}
            writer.write(tiles, compression="zstd", **form, **options)
            side, options = side // 8, REDUCED
    return file.getvalue()


def test_a_sparse_pyramid_is_opened_without_its_index(readers_with, folder_store, reads):
    readers = readers_with(tile_cache_bytes=2 << 20, header_cache_bytes=200_000)
    tile = tifffile.TIFF.COMPRESSORS[50000](np.full((256, 256), 5, "i2"))
    source = readers.source(folder_store, sparse_pyramid(200_000, tile))
    assert sizes(source)[:2] == [(200_000, 200_000), (25_000, 25_000)]
    assert sum(len(span) for spans in reads for span in spans) < 1 << 20
    corner = readers.read(source, box=(199_935, 199_935, 2, 2))
    assert corner.tolist() == [[-9999, -9999], [-9999, 5]]
    for y in range(0, 190_000, 5000):
        assert (readers.read(source, box=(y, y, 300, 300)) == -9999).all()
    assert readers.caches.tiles.nbytes <= 2 << 20
    assert 100_000 < readers.caches.headers.nbytes <= 200_000
    with refusal("too_large", "max_source_bytes"):
        readers.read(source)


def test_an_ome_tiff_with_pyramids_and_two_series(readers, store, rng):
    first, second = noise(rng, "u2", 2, 3, 100, 120), noise(rng, "u1", 64, 80, 3)
    named = {"axes": "ZCYX", "Channel": {"Name": ["DAPI", "GFP", "Cy5"]}}
    file = tiff_of(
        (first, TILES | GREY | {"subifds": 2, "metadata": named}),
        (first[..., ::2, ::2], TILES | GREY | REDUCED),
        (first[..., ::4, ::4], TILES | GREY | REDUCED),
        (second, TILES | {"subifds": 1, "metadata": {"axes": "YXS"}}),
        (second[::2, ::2], TILES | REDUCED),
        (first[0] // 2, GREY | {"metadata": {"axes": "TYX"}}),
        ome=True,
    )
    sources = [readers.source(store, file)]
    sources += [readers.source(store, series=it) for it in (1, 2)]
    assert [it.shape.axes for it in sources] == [
        (Axis("z", 2), Axis("c", 3, ("DAPI", "GFP", "Cy5"))),
        (),
        (Axis("t", 3),),
    ]
    for series, source in enumerate(sources):
        assert_tifffiles(readers, source, file, series)
    with refusal("invalid_value", "no series 3", "has 3"):
        readers.source(store, series=3)


def ome_xml(planes, root=""):
    return (
        f'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" {root}><Image><Pixels '
        'DimensionOrder="XYZCT" Type="uint8" SizeX="8" SizeY="8" SizeZ="2" SizeC="1" SizeT="1">'
        f"{planes}</Pixels></Image></OME>"
    )


def test_ome_planes_in_another_order_keep_their_own_levels(readers, folder_store, rng):
    planes = noise(rng, "u1", 2, 8, 8)
    xml = ome_xml('<TiffData IFD="1" FirstZ="0"/><TiffData IFD="0" FirstZ="1"/>')
    file = tiff_of((planes, {"description": xml}), (planes[:, ::2, ::2], GREY | REDUCED))
    source = readers.source(folder_store, file)
    assert_array_equal(readers.read(source, 0), planes[::-1])
    assert_array_equal(readers.read(source, 1), planes[::-1, ::2, ::2])


@pytest.mark.parametrize(
    "xml",
    [
        ome_xml(
            '<TiffData IFD="0"><UUID FileName="a.tif">a</UUID></TiffData>'
            '<TiffData IFD="0" FirstZ="1"><UUID FileName="../b.tif">b</UUID></TiffData>',
            root,
        )
        for root in ('UUID="a"', "")
    ]
    + ['<OME><BinaryOnly MetadataFile="../b.companion.ome" UUID="b"/></OME>'],
    ids=["with a UUID", "without", "a companion"],
)
def test_one_file_of_an_ome_set_is_refused(readers, folder_store, xml):
    with refusal("unsupported_file", "set of files"):
        readers.source(folder_store, tiff_of((np.zeros((8, 8), "u1"), {"description": xml})))


@pytest.mark.parametrize("compression", [None, "zstd"])
def test_thousands_of_pages_take_few_reads(readers, folder_store, rng, reads, compression):
    stack = noise(rng, "u1", 50, 40, 32, 32) >> rng.integers(0, 8, (50, 40, 1, 1), "u1")
    options = {"compression": compression, "metadata": {"axes": "TZYX"}}
    source = readers.source(folder_store, tiff_of((stack, options), ome=True))
    assert source.shape.axes == (Axis("t", 50), Axis("z", 40))
    assert len(reads) < 10
    assert_array_equal(readers.read(source, layers=[1999, 41]), stack[[49, 1], [39, 1]])


def test_pages_at_even_steps_are_guessed(readers, folder_store, reads):
    pages = [(np.full((512, 600), it, "u1"), {}) for it in range(80)]
    source = readers.source(folder_store, tiff_of(*pages))
    assert len(reads) < 12
    assert readers.read(source, box=(599, 511, 1, 1)).tolist() == list(range(80))


def with_jpeg_tables(array):
    """Tiles without their tables, and the tag that has those instead."""
    tiles, tables = [], b""
    for y in range(0, array.shape[0], 32):
        for x in range(0, array.shape[1], 32):
            stream = jpeg8_encode(array[y : y + 32, x : x + 32].copy(), subsampling="420")
            at, kept, tables = 2, b"", b""
            while stream[at + 1] != 0xDA:
                segment = stream[at : at + 2 + struct.unpack_from(">H", stream, at + 2)[0]]
                at += len(segment)
                if segment[1] == 0xDB:
                    tables += segment
                else:
                    kept += segment
            tiles.append(stream[:2] + kept + stream[at:])
    form = {"shape": array.shape, "dtype": "u1", "compression": "jpeg"}
    return iter(tiles), TILES | form | {"jpegtables": b"\xff\xd8" + tables + b"\xff\xd9"}


@pytest.mark.parametrize("codec", ["jpeg", "jpeg 2000"])
def test_a_slides_label_and_macro_are_no_levels(readers, store, rng, codec):
    def page(side, text, is_tiled=True, **options):
        array, options["description"] = noise(rng, "u1", side, side, 3), f"Aperio Library\n{text}"
        if is_tiled and codec == "jpeg":
            array, tiled = with_jpeg_tables(array)
            return array, options | tiled
        return array, options | (TILES | {"compression": 33005} if is_tiled else {})

    file = tiff_of(
        page(256, "256x256"),
        page(100, "256x256 -> 100x100", False),
        page(64, "256x256 -> 64x64"),
        page(32, "label 32x32", **REDUCED),
        page(48, "macro 48x48", False, subfiletype=9),
    )
    source, pages = readers.source(store, file), tifffile.TiffFile(io.BytesIO(file)).pages
    assert sizes(source) == [(256, 256), (64, 64)]
    assert_array_equal(readers.read(source, 0), pages[0].asarray())
    assert_array_equal(readers.read(source, 1), pages[2].asarray())
    assert_array_equal(readers.read(readers.source(store, series=2)), pages[3].asarray())


@pytest.mark.parametrize("has_one_directory", [False, True])
def test_an_imagej_stack(readers, store, rng, has_one_directory):
    stack = noise(rng, "u2", 2, 3, 2, 40, 50)
    options = {"metadata": {"axes": "TZCYX"}, "truncate": has_one_directory}
    source = readers.source(store, tiff_of((stack, options), imagej=True, byteorder=">"))
    assert source.shape.axes == (Axis("t", 2), Axis("z", 3), Axis("c", 2))
    assert_array_equal(readers.read(source), stack.reshape(12, 40, 50))


def test_a_reduced_page_of_other_proportions_is_no_level(readers, folder_store, rng):
    pages = [(noise(rng, "u1", 64, 64), TILES), (noise(rng, "u1", 16, 40), TILES | REDUCED)]
    assert sizes(readers.source(folder_store, tiff_of(*pages))) == [(64, 64)]
