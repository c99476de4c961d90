"""Sources that fit neither a device nor one request."""

import imagecodecs
import numpy as np
import pytest
import tifffile
import zarr

from tests.batches.forms import report_of
from tests.support.client import blit, from_npy, ok, opened, refused, side, url_of
from tests.support.metrics import metric
from tests.support.pyramids import picture, pyramid, source_of, stats, zoom_level
from tests.support.stores import FolderStore
from tests.support.tiles import get_tile

SIDE = 200_000
PROCESSES = "blitd_api.api_process", "blitd.pool.worker_process"


@pytest.fixture(scope="module")
def small(services):
    return services("--device-memory", "256MiB", BLITD_TILE_CACHE_BYTES="32MiB")


@pytest.fixture(scope="module")
def shelf(small, tmp_path_factory):
    with FolderStore(small, tmp_path_factory.mktemp("store")) as store:
        yield store


def sparse(store, path, levels):
    """Of each level only the middle tile is there, and its texels are the level's number plus 1."""
    with tifffile.TiffWriter(store.folder / path, bigtiff=True) as tiff:
        for level in range(levels):
            side = -(-SIDE // 2**level)
            across, tile = -(-side // 512), np.full((512, 512), level + 1, "u1")
            middle = side // 2 // 512 * (across + 1)
            coded = imagecodecs.zstd_encode(tile)
            tiles = (coded if index == middle else b"" for index in range(across**2))
            options = {"tile": (512, 512), "compression": "zstd", "metadata": None}
            tiff.write(tiles, shape=(side, side), dtype="u1", subfiletype=int(level > 0), **options)
    return store.at(path)


def test_a_sparse_pyramid_is_browsed_in_flat_memory(small, shelf):
    api = small.api
    id = api.create("sources", **sparse(shelf, "world.tif", 10))["id"]

    def browse(offset):
        for zoom in range(1, 11):
            side = -(-SIDE // 2 ** (10 - zoom))
            for step in range(8):
                x, y = (
                    (side // 512 + it) % -(-side // 256) for it in (2 * step, offset * (step > 0))
                )
                tile = opened(get_tile(api, id, zoom, x, y))
                assert step or tile.convert("L").getpixel((0, 0)) == 11 - zoom
        return sum(it.memory_info().rss for name in PROCESSES for it in small.running(name))

    # Each round reads about as much as the cache holds.
    used = [browse(offset) for offset in range(0, 24, 3)]
    assert 0 < used[-1] < used[3] + (24 << 20)
    assert picture(api, id, width=100).max() == 10
    answer = stats(api, id)
    assert (answer["approximate"], answer["level"], answer["share"]) == (True, 7, 1)
    assert answer["channels"][0]["max"] == 8


def test_what_would_read_too_much_is_refused_with_advice(small, shelf):
    api = small.api
    id = api.create("sources", **sparse(shelf, "flat.tif", 1))["id"]
    for answer in get_tile(api, id, 0, 0, 0), api.render(id, width=500):
        refused(answer, 413, "too_large", None, "max_source_bytes", "zoom in", "pyramid")
    refused(api.render(id, level=0, width=500), 413, "too_large", None, "zoom in")
    assert opened(get_tile(api, id, 8, 97, 97)).convert("L").getextrema() == (0, 1)
    temps = {"out": {"format": "r_unorm8", "width": 8, "height": 8}}
    for extent, status, code in (
        ([], 413, "too_large"),
        ([40_000, 40_000], 413, "too_large"),
        ([20_000, 20_000], 507, "out_of_memory"),
    ):
        answer = api.try_run(blit(side(id, extent=extent), "$out"), temps=temps)
        refused(answer, status, code, None, "smaller box")


@pytest.mark.parametrize("tile", [256, None], ids=["tiles", "strips"])
def test_made_levels_of_odd_sizes_do_not_drift(small, shelf, tile):
    width, height = 4099, 2053
    x, y = np.arange(width, dtype="f4") + 0.5, np.arange(height, dtype="f4")[:, None] + 0.5
    options = {"tile": tile, "compression": "zstd", "rowsperstrip": None if tile else 16}
    api = small.api
    id = source_of(api, shelf, pyramid(x + 2 * y, **options), f"ramp-{tile}.tif")
    # An average of a ramp is its value at the centre, so a shift of one texel would show.
    for zoom in 3, 1, 0:
        across, down = (-(-it // 2 ** (5 - zoom)) for it in (width, height))
        rows = [
            np.hstack(
                [from_npy(get_tile(api, id, zoom, x, y, "npy")) for x in range(-(-across // 256))]
            )
            for y in range(-(-down // 256))
        ]
        x, y = ((np.arange(n) + 0.5) * it / n for n, it in ((across, width), (down, height)))
        error = np.vstack(rows).squeeze()[:down, :across] - (x + 2 * y[:, None])
        assert abs(error[2:-2, 2:-2]).max() < 2 ** (5 - zoom) / 16
    look = {"window": (0, 8000), "colormap": "hsv"}
    whole = picture(api, id, width=1025, height=514, fit="fill", **look)
    assert abs(zoom_level(api, id, 3, 1025, 514, **look)[..., :3] - whole[..., :3]).max() <= 6

    answer, shown = stats(api, id), ok(get_tile(api, id, 5, 0, 0))
    assert (answer["approximate"], answer["level"]) == (True, 0)
    assert answer["channels"][0]["count"] == round(answer["share"] * width * height)
    assert answer["channels"][0]["mean"] == pytest.approx(width / 2 + height, rel=0.05)
    assert shown.headers["render-window-from"] == f"level=0; share={answer['share']:.3g}"
    assert shown.headers["render-window"] == get_tile(api, id, 2, 1, 1).headers["render-window"]


@pytest.mark.parametrize("look", [{}, {"nodata": 0, "opaque": True}, {"filter": "max"}], ids=str)
def test_made_levels_are_weighted_as_mips_are(small, shelf, look):
    cell = np.random.default_rng(20).integers(0, 256, (64, 64, 4), "u1")
    cell[::3] = 0
    file = pyramid(np.tile(cell, (32, 66, 1)), tile=256, compression="zstd", extrasamples=[2])
    api = small.api
    id, image = (
        source_of(api, shelf, file, f"{len(look)}.tif"),
        api.imported(file, levels="all")["id"],
    )
    if "nodata" in look:
        ok(api.patch(url_of(image), json=look))
        api.run({"op": "mipmaps", "image": image})
    assert api.info(id)["transfer"] == "srgb"
    ours, theirs = (picture(api, it, width=528, **look) for it in (id, image))
    ok(api.delete(url_of(image)))
    assert abs(ours - theirs).max() <= 1


def test_a_result_says_that_its_window_is_estimated(small, shelf):
    """Level 0 has over 4 million texels, and all of level 1 is measured in its place."""
    api, levels = small.api, [np.ones((it, it), "f4") for it in (2100, 1050)]
    id = source_of(api, shelf, pyramid(*levels, tile=512, compression="zstd"), "estimated.tif")
    auto = {"image": id, "as": "png", "extent": [64, 64], "window": "auto"}
    given = auto | {"window": [0, 1]}
    job = api.job(api.submit(result=auto))
    for answer in api.run(result=auto), ok(api.get(f"{url_of(job['id'])}/result")):
        assert answer.headers["render-window-from"] == "level=1; share=1"
    assert "render-window-from" not in api.run(result=given).headers
    report = report_of(api.run(results={"auto": auto, "given": given}))
    assert report["windows_from"] == {"auto": {"level": 1, "share": 1}}


def test_a_volume_of_deep_chunks_is_measured(small, shelf):
    """The usual number of tiles would be 2 GiB, with all the planes that their chunks span."""
    options = {"shape": (2048, 4096, 4096), "chunks": (256, 256, 256), "dtype": "u2"}
    zarr.create_array(shelf.folder / "deep.zarr", fill_value=7, **options)
    id = small.api.create("sources", **shelf.at("deep.zarr"))["id"]
    [channel] = stats(small.api, id)["channels"]
    assert (channel["min"], channel["max"], channel["count"]) == (7, 7, 8 * 256**2)
    assert "render-window-from" in ok(get_tile(small.api, id, 4, 0, 0)).headers


def test_the_layers_of_a_chunk_are_halved_together(small, shelf):
    """The volume is twice what the cache holds, so each layer alone would read all of it."""
    api, volume = small.api, np.random.default_rng(3).integers(0, 60000, (32, 1024, 1024), "u2")
    options = {"chunks": (32, 256, 256), "compressors": None}
    zarr.create_array(shelf.folder / "volume.zarr", data=volume, **options)
    id = api.create("sources", **shelf.at("volume.zarr"))["id"]
    before = metric(api, "blitd_store_bytes_total", store=shelf.name)
    tile = from_npy(get_tile(api, id, 0, 0, 0, "npy", project="mean", filter="box"))
    assert abs(tile.squeeze() - volume.reshape(32, 256, 4, 256, 4).mean((0, 2, 4))).max() <= 1
    read = metric(api, "blitd_store_bytes_total", store=shelf.name) - before
    assert volume.nbytes <= read < 2 * volume.nbytes
