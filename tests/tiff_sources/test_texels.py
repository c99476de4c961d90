"""A source's texels are tifffile's, and its meaning is an import's."""

import io
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import tifffile
from imagecodecs import cms_profile
from numpy.testing import assert_array_equal

from tests.support.tiff_files import noise, retagged, with_strip
from tests.tiff_sources.readers import refusal, sizes, tiff_of

CASES = Path(__file__).parents[1] / "files" / "cases"
TILES = {"tile": (32, 48)}
GREY = {"photometric": "minisblack"}
NODATA = 42113

STORAGE = {
    "zstd tiles": ("u2", (), TILES | {"compression": "zstd", "predictor": True}),
    "plain tiles": ("f4", (), TILES),
    "floats with a predictor": ("f4", (), TILES | {"compression": "zlib", "predictor": True}),
    "rgb": ("u1", (3,), TILES | {"compression": "lzw"}),
    "jpeg 2000": ("u2", (), TILES | {"compression": "jpeg2000"}),
    "strips of a row": ("i2", (), {"compression": "packbits", "rowsperstrip": 1}),
    "strips with a short last one": ("u1", (3,), {"compression": "zlib", "rowsperstrip": 7}),
    "one compressed strip": ("u2", (), {"compression": "zstd", "rowsperstrip": 150}),
    "plain strips": ("u2", (3,), {"rowsperstrip": 2, "photometric": "rgb"}),
    "one plain strip": ("i4", (), {}),
}


@pytest.mark.parametrize("name", STORAGE)
@pytest.mark.parametrize("form", [{}, {"bigtiff": True, "byteorder": ">"}], ids=["II", "big MM"])
def test_each_way_to_store_samples(readers, folder_store, rng, name, form):
    dtype, samples, options = STORAGE[name]
    file = tiff_of((noise(rng, dtype, 150, 130, *samples), options), **form)
    source, expected = readers.source(folder_store, file), tifffile.imread(io.BytesIO(file))
    assert_array_equal(readers.read(source, box=(47, 31, 51, 100)), expected[31:131, 47:98])
    assert_array_equal(readers.read(source), expected)


@pytest.mark.parametrize("chunks", [TILES, {"rowsperstrip": 9}], ids=["tiles", "strips"])
@pytest.mark.parametrize("planar", ["contig", "separate"])
def test_many_bands_are_layers(readers, store, rng, planar, chunks):
    bands = noise(rng, "u2", 8, 70, 100)
    stored = bands if planar == "separate" else np.moveaxis(bands, 0, -1)
    options = chunks | GREY | {"planarconfig": planar, "compression": "zstd"}
    source = readers.source(store, tiff_of((stored, options)))
    texels = readers.read(source, layers=[7, 2, 2], box=(40, 20, 60, 50))
    assert_array_equal(texels, bands[[7, 2, 2], 20:, 40:])


def test_only_the_planes_asked_for_are_fetched(readers, folder_store, rng, reads):
    bands = noise(rng, "u2", 8, 256, 256)
    options = GREY | {"planarconfig": "separate", "tile": (256, 256)}
    source = readers.source(folder_store, tiff_of((bands, options)))
    reads.clear()
    assert_array_equal(readers.read(source, layers=[5]), bands[5])
    assert [len(span) for span in reads[-1]] == [bands[5].nbytes]


@pytest.mark.parametrize("width", [3000, 70001])
def test_a_giant_plain_strip_is_read_by_rows(readers, store, rng, reads, width):
    array = noise(rng, "u1", 9_000_000 // width, width)
    source = readers.source(store, tiff_of((array, {})))
    reads.clear()
    assert_array_equal(readers.read(source, box=(width - 900, 70, 900, 9)), array[70:79, -900:])
    assert sum(len(span) for spans in reads for span in spans) < array.nbytes * 0.6


def test_a_tile_too_large_for_a_decoders_shared_memory(readers, folder_store, rng):
    array = np.frombuffer(rng.bytes(50 << 20), "u1").reshape(5120, -1)
    source = readers.source(folder_store, tiff_of((array, {"tile": array.shape})))
    assert_array_equal(readers.read(source, box=(10_000, 5000, 240, 120)), array[5000:, 10_000:])


def test_wide_rows_of_bits_are_cut_at_whole_bytes(readers, folder_store, rng):
    bits = noise(rng, "u1", 3, 600_001) > 99
    source = readers.source(folder_store, tiff_of((bits, GREY)))
    assert_array_equal(readers.read(source), bits * 255)


def test_a_side_of_two_to_the_31(readers, folder_store):
    file = retagged(tiff_of((np.zeros((2, 2), "u1"), {}), bigtiff=True), ImageWidth=1 << 31)
    file = retagged(file, StripByteCounts=1 << 32)
    folder_store.put("a.tif", file)
    with (folder_store.folder / "a.tif").open("r+b") as sparse:
        sparse.seek(tifffile.TiffFile(io.BytesIO(file)).pages[0].dataoffsets[0] + (1 << 32) - 3)
        sparse.write(b"\1\2\3")
    source = readers.source(folder_store)
    assert readers.read(source, box=((1 << 31) - 4, 1, 4, 1)).tolist() == [0, 1, 2, 3]
    with refusal("size_unsupported", "2147483648"):
        readers.source(folder_store, retagged(file, ImageWidth=(1 << 31) + 1))


def meanings(rng):
    rgb, rgba, grey = (noise(rng, "u1", 70, 100, *it) for it in [(3,), (4,), ()])
    profile = cms_profile("adobergb")
    nodata = {"extratags": [(NODATA, "s", 0, "7")]}
    palette = {"photometric": "palette", "colormap": noise(rng, "u2", 3, 256)}
    yield from (
        tiff_of((array, TILES | options))
        for array, options in [
            (rgb, {"iccprofile": profile}),
            (rgb, {"compression": "jpeg"}),
            (np.moveaxis(rgb, -1, 0), {"photometric": "rgb", "planarconfig": "separate"}),
            (rgba, {"photometric": "rgb", "extrasamples": ["assocalpha"]}),
            (rgba, {"photometric": "rgb", "extrasamples": ["unspecified"]}),
            (rgba, {"photometric": "separated"}),
            (grey, {"photometric": "miniswhite"} | nodata),
            (grey, palette | nodata),
            (grey > 99, {}),
            (grey.astype("f8"), {"extratags": [(NODATA, "s", 0, "nan")]}),
        ]
    )
    yield from (tiff_of((rgb, TILES | {"extratags": [(274, "H", 1, it)]})) for it in range(2, 9))
    yield with_strip(rng.bytes(32), 5, 4, {258: 12})
    yield with_strip(rng.bytes(36), 6, 4, {262: 6, 277: 3, 530: (2, 2)})
    yield with_strip(rng.bytes(20), 5, 4, {279: 0})
    yield from (file.read_bytes() for file in sorted(CASES.glob("*.tif")))


def test_texels_and_meaning_are_an_imports(api, readers, folder_store, rng):
    for index, file in enumerate(meanings(rng)):
        source = readers.source(folder_store, file, path=f"{index}.tif")
        image, shape = api.imported(file, mask=True), asdict(source.shape)
        assert (image["format"], image["width"]) == (str(source.shape.format), sizes(source)[0][0])
        for name in ("transfer", "alpha", "opaque"):
            assert image[name] == shape[name], (index, name)
        assert str(image["nodata"]).lower() == str(shape["nodata"]).lower()
        texels = api.get(f"/v1/images/{image['id']}/data").content
        whole = readers.run(readers.reading(source))
        assert whole.tobytes() == texels, index
        part = readers.read(source, box=(1, 0, image["width"] - 1, 1))
        assert_array_equal(part, np.squeeze(whole[:, :1, 1:]))
