"""What OME's metadata says of the arrays, and which image a path and a series choose."""

import numpy as np
import pytest

from tests.support.client import ok, opened, refused, url_of
from tests.support.pyramids import picture
from tests.support.zarr_files import edit_json, texels, write_array, write_group, write_image

SIZES = {"t": 2, "c": 3, "z": 5, "y": 13, "x": 18}


def axes_of(info):
    return "".join(axis["name"] for axis in info["axes"] or ())


def as_layers(array, axes):
    planes = np.moveaxis(array[...], (axes.index("y"), axes.index("x")), (-2, -1))
    return planes.reshape(-1, *planes.shape[-2:])


def flat(value):
    return np.full((6, 7), value, "u1")


@pytest.mark.parametrize(
    ("ngff", "axes"),
    [
        ("0.1", "tczyx"),
        ("0.2", "tczyx"),
        ("0.3", "tyx"),
        ("0.4", "yx"),
        ("0.4", "zcyx"),
        ("0.4", "yxc"),
        ("0.5", "czyx"),
        ("0.5", "xyzct"),
    ],
)
def test_axes_in_any_order(api, folder, source, rng, ngff, axes):
    values = rng.integers(0, 256, [SIZES[it] for it in axes], "u1")
    half = values[tuple(slice(None, None, 2 if it in "yx" else 1) for it in axes)]
    chunks = [8 if it in "yx" else 2 for it in axes]
    levels = write_image(folder, axes, values, half, ngff=ngff, chunks=chunks)
    info = source()
    assert (info["type"], info["width"], info["height"], info["levels"]) == ("zarr", 18, 13, 2)
    assert axes_of(info) == axes.replace("y", "").replace("x", "")
    for index, level in enumerate(levels):
        assert np.array_equal(texels(api, info["id"], level=index), as_layers(level, axes))


def test_axes_are_known_by_their_types_too(folder, source):
    write_image(folder, "tczyx", np.zeros((2, 3, 4, 5, 6), "u1"), ngff="0.4")
    stated = [("frame", "time"), ("lifetime", "other"), *((it, "space") for it in "ijk")]
    axes = [{"name": name, "type": type} for name, type in stated]
    edit_json(folder / ".zattrs", lambda it: it["multiscales"][0].update(axes=axes))
    assert axes_of(source()) == "tcz"


def test_a_composite_by_the_channels_labels(api, folder, source, rng):
    values = rng.integers(0, 256, (1, 3, 4, 13, 18), "u1")
    write_image(folder, "tczyx", values, labels=["DAPI", "GFP <b>", "λ\n"], chunks=(1, 1, 3, 8, 8))
    info = source()
    assert info["axes"][1]["labels"] == ["DAPI", "GFP <b>", "λ "]
    bands = {"band": ["@DAPI:0000ff:0,255", "1:00ff00:0,255"], "t": 0, "project": "max"}
    answer = ok(api.get(f"{url_of(info['id'])}/render.png", params=bands))
    brightest = values[0].max(1)
    assert np.array_equal(np.asarray(opened(answer))[..., 1:3], np.dstack(brightest[1::-1]))


def test_axes_of_one_step_are_kept(api, folder, source, rng):
    values = rng.integers(0, 256, (1, 1, 1, 13, 18), "u1")
    write_image(folder, "tczyx", values, ngff="0.2", labels=["too", "many"])
    info = source()
    assert (axes_of(info), info["axes"][1]["labels"]) == ("tcz", None)
    assert np.array_equal(picture(api, info["id"], t=0, c=0, z=0, window=[0, 255]), values[0, 0, 0])


@pytest.mark.parametrize(
    ("depth", "scale", "covering"),
    [
        (3, 2, [0, 0, 1, 1, 2]),
        (2, 2, [0, 0, 1, 1, 1]),
        (2, 4, [0, 0, 0, 0, 1]),
        (2, 1, [0, 0, 1, 1, 1]),
        (5, 2, [0, 1, 2, 3, 4]),
    ],
    ids=["rounded up", "rounded down", "a quarter", "no scale", "a wrong scale"],
)
def test_a_level_with_fewer_planes(api, folder, source, rng, depth, scale, covering):
    levels = [rng.integers(0, 256, shape, "u1") for shape in [(2, 5, 8, 8), (2, depth, 4, 4)]]
    scales = [[1, 0.3, 1, 1], [1, 0.3 * scale, 2, 2]]
    write_image(folder, "czyx", *levels, scales=scales, chunks=(2, 2, 4, 4))
    expected = levels[1][:, covering].reshape(10, 4, 4)
    assert np.array_equal(texels(api, source()["id"], level=1), expected)


def test_levels_of_no_use_are_left_out(folder, source):
    shapes = [(2, 4, 16, 16), (2, 2, 16, 16), (2, 2, 8, 8), (1, 1, 4, 4)]
    write_image(folder, "czyx", *(np.zeros(shape, "u1") for shape in shapes))
    assert [level["width"] for level in source()["pyramid"]] == [16, 8]


@pytest.mark.parametrize(
    ("shape", "options", "axes"),
    [
        ((6, 7), {}, "yx"),
        ((5, 6, 7), {}, "zyx"),
        ((6, 7, 3), {"version": 2}, "yxc"),
        ((2, 5, 6, 7), {}, "czyx"),
        ((2, 3, 5, 6, 7), {"version": 2}, "tczyx"),
        ((2, 7, 3), {"dimension_names": ["time", "X", "Y"]}, "txy"),
        ((3, 6, 7), {"version": 2, "attributes": {"_ARRAY_DIMENSIONS": ["band", "j", "i"]}}, "cyx"),
    ],
)
def test_a_plain_array(api, folder, source, rng, shape, options, axes):
    array = write_array(folder, rng.integers(0, 256, shape, "u1"), **options)
    info = source()
    assert axes_of(info) == axes.replace("y", "").replace("x", "")
    assert np.array_equal(texels(api, info["id"]), as_layers(array, axes))


@pytest.mark.parametrize("ngff", ["0.4", "0.5"])
class TestChoosing:
    @pytest.fixture
    def shown(self, api, source):
        return lambda *path, **fields: texels(api, source(*path, **fields)["id"]).max()

    def test_a_series_of_bioformats2raw(self, folder, shown, attempt, ngff):
        write_group(folder, ngff, **{"bioformats2raw.layout": 3})
        for index in range(2):
            write_image(folder / str(index), "yx", flat(10 + index), ngff=ngff)
        assert [shown(), shown(series=1), shown("1")] == [10, 11, 11]
        refused(attempt(series=2), 422, "invalid_value", "series", "no series 2")
        write_group(folder / "OME", ngff, series=["1", "0"])
        assert [shown(), shown(series=1)] == [11, 10]
        refused(attempt(series=2), 422, "invalid_value", "series", "has 2")

    def test_a_field_of_a_plate(self, folder, shown, attempt, ngff):
        write_group(folder, ngff, plate={"wells": [{"path": "B/3"}]})
        write_group(folder / "B", ngff)
        write_group(folder / "B/3", ngff, well={"images": [{"path": "0"}, {"path": "f1"}]})
        for value, field in enumerate(["0", "f1"], 10):
            write_image(folder / "B/3" / field, "yx", flat(value), ngff=ngff)
        assert [shown("B/3/0"), shown("B/3", series=1)] == [10, 11]
        refused(attempt(), 422, "invalid_value", "path", "plate", "B/3")
        refused(attempt("B"), 422, "invalid_value", "path", "multiscales")
        refused(attempt("C"), 404, "object_not_found", "path")

    def test_a_label_image_or_one_level(self, folder, shown, attempt, ngff):
        write_image(folder, "yx", flat(1), flat(2)[:3, :4], ngff=ngff)
        write_group(folder / "labels", ngff, labels=["cells"])
        write_image(folder / "labels/cells", "yx", flat(9).astype("i8") << 20, ngff=ngff)
        assert [shown("labels/cells"), shown("labels"), shown("s1")] == [9 << 20, 9 << 20, 2]
        for path in ("", "s1"):
            refused(attempt(path, series=1), 422, "invalid_value", "series", "has 1")
