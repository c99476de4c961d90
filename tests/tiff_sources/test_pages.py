"""Which of a TIFF's pages are a source's layers, levels and series."""

import io
import struct
from pathlib import Path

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


@pytest.mark.parametrize(
    ("dtype", "samples", "options", "of_masks"),
    [
        ("u1", 3, TILES | {"compression": "jpeg"}, TILES | {"compression": "zlib"}),
        ("u1", 3, TILES | {"compression": "webp"}, TILES | {"compression": "zlib"}),
        ("u1", 1, TILES, TILES),
        ("u1", 1, {"rowsperstrip": 7}, {"rowsperstrip": 7, "compression": "zlib"}),
        ("u2", 3, {"rowsperstrip": 7, "compression": "zstd"}, {"rowsperstrip": 7}),
    ],
    ids=["jpeg", "webp", "grey", "plain strips", "plain masks"],
)
def test_masks_are_alpha_at_every_level(
    readers, folder_store, rng, dtype, samples, options, of_masks
):
    """The pages are in GDAL's order, and the last overview has no mask."""
    shapes = [(501, 603), (251, 302), (126, 151), (63, 76)]
    full, *overviews = [noise(rng, dtype, *it, samples).squeeze() for it in shapes]
    masks = [rng.random(it) < 0.5 for it in shapes[:3]]
    file = tiff_of(
        (full, options),
        (masks[0], of_masks | MASK),
        *((it, options | REDUCED) for it in overviews),
        *((it, of_masks | MASK | {"subfiletype": 5}) for it in masks[1:]),
    )
    source, pages = readers.source(folder_store, file), tifffile.TiffFile(io.BytesIO(file)).pages
    assert (len(source.shape.levels), source.shape.alpha) == (3, "straight")
    for level, index in enumerate([0, 2, 3]):
        colors = np.broadcast_to(np.atleast_3d(pages[index].asarray()), (*shapes[level], 3))
        expected = np.dstack([colors, masks[level] * np.iinfo(dtype).max])
        assert_array_equal(readers.read(source, level), expected)


def test_the_reported_mask(readers, folder_store):
    path = Path(__file__).parents[1] / "files" / "cases" / "masked.tif"
    colors, mask = (tifffile.imread(path, key=it) for it in (0, 1))
    source = readers.source(folder_store, path.read_bytes())
    assert_array_equal(readers.read(source), np.dstack([colors, mask * 255]))


@pytest.mark.parametrize("options", [TILES, {}], ids=["tiles", "strips"])
def test_levels_that_are_not_marked(readers, folder_store, rng, options):
    shapes = [(203, 301), (102, 151), (51, 75), (40, 59)]
    file = tiff_of(*((noise(rng, "u1", *it, 3), options) for it in shapes))
    for series, levels in enumerate([3, 1]):
        source = readers.source(folder_store, file, series)
        assert len(source.shape.levels) == levels
        assert_tifffiles(readers, source, file, series)


@pytest.mark.parametrize("ome", [False, True], ids=["shaped", "OME"])
def test_a_described_image_of_half_the_size_is_no_level(readers, folder_store, rng, ome):
    file = tiff_of(*((noise(rng, "u1", it, it), {"metadata": {}}) for it in (64, 32)), ome=ome)
    for series in 0, 1:
        assert_tifffiles(readers, readers.source(folder_store, file, series), file, series)


@pytest.mark.parametrize("marks", [REDUCED, {}], ids=["marked", "not marked"])
@pytest.mark.parametrize("shape", [(3, 0, 0), (0, 0, 3)], ids=["fluorescence", "brightfield"])
def test_a_qptiff_ends_its_pyramid_in_strips(readers, folder_store, rng, shape, marks):
    def pages(type, side, shape=(0, 0, 3), **options):
        array = noise(rng, "u1", *(it or side for it in shape))
        root = "PerkinElmer-QPI-ImageDescription"
        options["description"] = f"<{root}><ImageType>{type}</ImageType></{root}>"
        return array, options | {"software": "PerkinElmer-QPI"} | (GREY if shape[0] else {})

    file = tiff_of(
        pages("FullResolution", 256, shape, **TILES),
        pages("Thumbnail", 64, **marks),
        pages("ReducedResolution", 128, shape, **TILES, **marks),
        pages("ReducedResolution", 64, shape, **marks),
        pages("ReducedResolution", 32, shape, **marks),
        pages("Overview", 16, **marks),
        pages("Label", 8, **marks),
    )
    source = readers.source(folder_store, file)
    assert sizes(source) == [(it, it) for it in (256, 128, 64, 32)]
    # tifffile goes on to take a label of just the next size for a level.
    for number, level in enumerate(tifffile.TiffFile(io.BytesIO(file)).series[0].levels[:4]):
        assert_array_equal(readers.read(source, number), level.asarray())


@pytest.mark.parametrize("marks", [REDUCED, {}], ids=["marked", "not marked"])
def test_nameless_thumbnails_are_no_levels(readers, folder_store, rng, marks):
    pages = [(256, TILES), (64, marks), (128, TILES | marks), (50, marks)]
    file = tiff_of(*((noise(rng, "u1", side, side), options) for side, options in pages))
    assert sizes(readers.source(folder_store, file)) == [(256, 256), (128, 128)]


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


@pytest.mark.parametrize(
    ("shape", "options"),
    [((2, 3, 40, 50), GREY | {"rowsperstrip": 7}), ((5, 40, 50, 3), {"photometric": "rgb"})],
    ids=["grey", "rgb"],
)
def test_truncated_stacks(readers, folder_store, rng, shape, options):
    stack, other = noise(rng, "u2", *shape), noise(rng, "u1", 7, 9, 11)
    truncated = {"metadata": {}, "truncate": True}
    for count in 1, 2:
        file = tiff_of(*[(stack, options | truncated), (other, truncated)][:count])
        texels = readers.read(readers.source(folder_store, file))
        assert_array_equal(texels, stack.reshape(-1, *texels.shape[1:]))
    assert_array_equal(readers.read(readers.source(folder_store, series=1)), other)


def test_a_reduced_page_of_other_proportions_is_no_level(readers, folder_store, rng):
    pages = [(noise(rng, "u1", 64, 64), TILES), (noise(rng, "u1", 16, 40), TILES | REDUCED)]
    assert sizes(readers.source(folder_store, tiff_of(*pages))) == [(64, 64)]
