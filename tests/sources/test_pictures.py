"""Renders, tiles, IIIF, pixels and statistics of sources that are small."""

import numpy as np
import pytest

from tests.support.client import from_npy, ok, opened, query, refused, url_of
from tests.support.pyramids import picture, pyramid, source_of, stats, zoom_level
from tests.support.tiles import get_tile


@pytest.fixture
def stack(rng):
    """Three planes of four bands, each in a range of its own."""
    gains = np.array([1, 3, 9, 27])[:, None, None]
    return (rng.integers(0, 2000, (3, 4, 150, 210)) * gains).astype("u2")


def noise(rng, width, height):
    return rng.integers(0, 256, (height, width), "u1")


@pytest.mark.parametrize(
    "options",
    [
        {"z": 1, "c": 2},
        {"slice": 7, "width": 61, "colormap": "magma"},
        {"z": 2, "band": ["3:ff0000", "1:00ffff:100,4000:2"], "width": 300, "filter": "cubic"},
        {"c": 1, "project": "max", "origin": (70, 9), "extent": (101, 77), "rotate": 90},
        {"expression": "(b3 - b0) / (b3 + b0 + 1)", "window": (-1, 1), "height": 50},
        {"axis": "y", "slice": 100, "window": (0, 9000)},
        {"axis": "x", "project": "mean", "slices": (60, 10)},
    ],
    ids=str,
)
def test_a_render_is_that_of_the_file_imported(api, folder_store, stack, options):
    file = pyramid(stack, axes="ZCYX")
    ids = source_of(api, folder_store, file), api.imported(file)["id"]
    bands = [("band", it) for it in options.get("band", ())]
    others = {name: it for name, it in options.items() if name != "band"}
    ours, theirs = (
        ok(api.get(f"{url_of(id)}/render.png", params=[*bands, *query(others).items()]))
        for id in ids
    )
    assert np.array_equal(opened(ours), opened(theirs))
    assert ours.headers.get("render-window") == theirs.headers.get("render-window")
    assert "render-window-from" not in ours.headers


def test_a_composite_against_numpy(api, store, stack):
    id = source_of(api, store, pyramid(stack, axes="ZCYX", compression="zstd"))
    bands = {"band": ["0:ff0000:0,2000", "3:0080ff:0,30000"], "z": 1}
    shown = np.asarray(opened(api.get(f"{url_of(id)}/render.png", params=bands)).convert("RGB"))
    red, blue = stack[1, 0, ..., None] / 2000, np.minimum(stack[1, 3, ..., None] / 30000, 1)
    assert abs(shown - red * [255, 0, 0] - blue * [0, 128, 255]).max() <= 1


@pytest.mark.parametrize("rounded", [np.ceil, np.floor])
def test_a_zoom_at_a_level_shows_its_very_texels(api, folder_store, rng, rounded):
    """The levels have nothing in common, so no other could pass for the right one."""
    levels = [noise(rng, int(rounded(1025 / s)), int(rounded(603 / s))) for s in (1, 2, 4)]
    id = source_of(api, folder_store, pyramid(*levels))
    for zoom, level, step in zip((3, 2, 1), levels, (1, 2, 4), strict=True):
        width, height = -(-1025 // step), -(-603 // step)
        more = (0, height - level.shape[0]), (0, width - level.shape[1])
        expected = np.pad(level, more, "edge")
        assert np.array_equal(zoom_level(api, id, zoom, width, height)[..., 0], expected)
        assert np.array_equal(picture(api, id, width=width, height=height, fit="fill"), expected)
    iiif = api.get(f"/iiif/3/{id}/512,512,512,91/256,46/0/default.png")
    assert np.array_equal(np.asarray(opened(iiif))[:45], levels[1][256:301, 256:512])
    values = from_npy(get_tile(api, id, 2, 1, 0, "npy"))
    assert np.array_equal(values.squeeze(), levels[1][:256, 256:512])


@pytest.mark.parametrize("filter", ["triangle", "lanczos3", "max"])
def test_tiles_between_levels_equal_one_render(api, folder_store, rng, filter):
    levels = [noise(rng, 1801, 1103), noise(rng, 600, 367)]
    id = source_of(api, folder_store, pyramid(*levels))
    for zoom, (width, height), level in (2, (901, 552), 0), (1, (451, 276), 1):
        options = {"width": width, "height": height, "fit": "fill", "filter": filter}
        whole = picture(api, id, **options)
        assert (
            abs(zoom_level(api, id, zoom, width, height, filter=filter)[..., 0] - whole).max() < 2
        )
        alone = api.imported(pyramid(levels[level]))["id"]
        assert abs(picture(api, alone, **options) - whole).max() < 2


def test_a_level_that_is_asked_for_is_the_one_shown(api, folder_store, rng):
    levels = [noise(rng, 400, 300), noise(rng, 100, 75)]
    id = source_of(api, folder_store, pyramid(*levels))
    assert np.array_equal(picture(api, id, level=1, origin=(70, 3)), levels[1][3:, 70:])
    peaks = levels[0].reshape(75, 4, 100, 4).max((1, 3))
    assert np.array_equal(picture(api, id, level=0, width=100, filter="max"), peaks)
    refused(api.render(id, level=2), 422, "out_of_bounds", "level")


def test_a_tiffs_tiles_are_cacheable(api, folder_store, rng):
    id = source_of(api, folder_store, pyramid(noise(rng, 300, 300)))
    revision = api.info(id)["revision"]
    first = ok(get_tile(api, id, 1, 0, 0, revision=revision))
    assert "immutable" in first.headers["cache-control"]
    held = {"If-None-Match": first.headers["etag"]}
    assert get_tile(api, id, 1, 0, 0, headers=held, revision=revision).status_code == 304
    assert get_tile(api, id, 1, 1, 0, headers=held, revision=revision).status_code == 200
    ok(api.patch(url_of(id), json={"nodata": 0}))
    stale = ok(get_tile(api, id, 1, 0, 0, headers=held, revision=revision), 200)
    assert "immutable" not in stale.headers["cache-control"]


@pytest.mark.parametrize("dtype", ["u1", "i2", "u4", "f2", "f4"])
def test_pixels(api, folder_store, rng, dtype):
    levels = [rng.uniform(0, 120, (side, side, 3)).astype(dtype) for side in (100, 50)]
    url = url_of(source_of(api, folder_store, pyramid(*levels))) + "/pixel"
    for level, texels in enumerate(levels):
        answer = ok(api.get(url, params={"at": "49,7", "level": level})).json()
        assert answer["value"][:3] == texels[7, 49].tolist()
    refused(api.get(url, params={"at": "100,0"}), 422, "out_of_bounds", "at")
    refused(api.get(url, params={"at": "0,0,1"}), 422, "out_of_bounds", "at")


@pytest.mark.parametrize(
    "options", [{}, {"c": 2, "bins": 7}, {"origin": (65, 3, 2), "extent": (9, 99, 5), "nodata": 0}]
)
def test_few_texels_are_measured_exactly(api, folder_store, stack, options):
    file = pyramid(stack, stack[..., ::2, ::2], axes="ZCYX")
    ours = stats(api, source_of(api, folder_store, file), **options)
    assert ours == stats(api, api.imported(file)["id"], **options)
    assert "approximate" not in ours


def test_what_was_measured_for_other_axes_is_not_used(api, folder_store, stack):
    id = source_of(api, folder_store, pyramid(stack, axes="ZCYX"))
    assert stats(api, id, c=1)["channels"][0]["max"] == stack[:, 1].max()
    ok(api.patch(url_of(id), json={"axes": [{"name": "c", "size": 3}, {"name": "z", "size": 4}]}))
    assert stats(api, id, c=1)["channels"][0]["max"] == stack[1].max()
