import base64
import io
import os
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pytest
from PIL import Image as Pillow

from blitd_client import Batch, errors
from tests.support.client import as_file
from tests.support.texture_files import parsed_ktx2


def decoded(content):
    return Pillow.open(io.BytesIO(content))


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "i1", "i2", "i4", "f2", "f4", ">u2", ">f4"])
def test_arrays_come_back_as_they_went(client, rng, dtype):
    array = rng.integers(0, 100, (5, 7, 3)).astype(dtype)
    with client.images.upload(array, durability="scratch") as image:
        assert (image.width, image.height) == (7, 5)
        back = image.read()
        assert back.dtype == array.dtype.newbyteorder("<")
        assert back.flags.writeable
        np.testing.assert_array_equal(back, array)
        for arranged in (array[::-1, ::-1], np.asfortranarray(array + 1)):
            image.write(arranged)
            np.testing.assert_array_equal(image.read(), arranged)


@pytest.mark.slow
def test_write_takes_what_read_gives_in_every_format(client):
    for format in client.formats():
        with client.images.create(format["name"], 3, 2, durability="scratch") as image:
            zeros = image.read()
            if zeros.nbytes != 6 * format["element_size"]:
                with pytest.raises(TypeError, match="packed"):
                    image.write(zeros)
                continue
            if "depth_stencil" not in format["name"]:
                values = np.arange(zeros.size, dtype=zeros.dtype).reshape(zeros.shape)
                image.write(values)
                assert image.read_bytes() == values.tobytes(), format["name"]


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ({}, (8,)),
        ({"layers": 3}, (3, 8)),
        ({"height": 4}, (4, 8)),
        ({"height": 4, "layers": 3}, (3, 4, 8)),
        ({"height": 4, "depth": 2}, (2, 4, 8)),
    ],
)
def test_every_geometry_and_level(client, rng, shape, axes):
    with client.images.create("rg_uint8", 8, levels=2, **shape) as image:
        array = rng.integers(0, 256, (*axes, 2))
        image.write(array)
        assert image.read_bytes() == array.astype("u1").tobytes()
        image.write(image.read() // 2)
        np.testing.assert_array_equal(image.read().reshape(array.shape), array // 2)
        image.write(image.read(level=1) + 9, level=1)
        assert set(image.read_bytes(level=1)) == {9}


def test_boxes_and_pitches(client):
    with client.images.create("r_uint8", 4, 3) as image:
        image.write([[1, 2], [3, 4]], origin=(2, 1))
        image.write_bytes(bytes([5, 99, 6]), extent=(1, 2), row_pitch=2)
        assert image.read()[..., 0].tolist() == [[5, 0, 0, 0], [6, 0, 1, 2], [0, 0, 3, 4]]
        assert image.read(origin=np.array([3, 1])).ravel().tolist() == [2, 4]
        assert image.pixel(3, 2) == (4,)


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros((4, 2, 3), "u1"), r"array is \(4, 2\) and the image \(2, 4\)"),
        (np.zeros((2, 4, 4), "u1"), r"\(height, width, 3\), not \(2, 4, 4\)"),
        (np.zeros((2, 4), "u1"), "shape"),
        (np.full((2, 4, 3), 0.5), "integers 0 to 255, not float64"),
        (np.full((2, 4, 3), 256), "not int64 from 256"),
        (np.full((2, 4, 3), -1, "i1"), "from -1"),
    ],
)
def test_an_array_that_would_be_misread_is_refused(client, array, words):
    with client.images.create("rgb_unorm8", 4, 2) as image, pytest.raises(ValueError, match=words):
        image.write(array)


def test_files_come_from_paths_streams_pipes_and_bytes(client, rng, tmp_path):
    pixels = rng.integers(0, 256, (6, 9, 3), "u1")
    path, pipe = tmp_path / 'a "b" é.png', tmp_path / "pipe"
    path.write_bytes(png := as_file(pixels))
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[png], daemon=True).start()
    stream = io.BytesIO(b"skip" + png)
    stream.seek(4)
    for file in (path, str(path), png, bytearray(png), memoryview(png), stream, pipe):
        with client.images.upload(file) as image:
            assert (image.format, image.transfer) == ("srgb_unorm8", "srgb")
            np.testing.assert_array_equal(image.read(), pixels)
    with pytest.raises(TypeError, match="not Image"):
        client.images.upload(Pillow.fromarray(pixels))
    with pytest.raises(FileNotFoundError):
        client.images.upload(tmp_path / "missing.png")


def test_a_compressed_export_and_result(client, rng):
    options = {"compression": "bc7", "effort": "fast", "zstd": True}
    with client.images.upload(rng.integers(0, 256, (5, 7, 4), "u1")) as image:
        file = image.export("ktx2", **options).content
        assert client.run(Batch().result(image, "ktx2", **options)).content == file
    assert (parsed_ktx2(file).format, parsed_ktx2(file).scheme) == (145, 2)


def test_exports_renders_and_stats(client, rng, tmp_path):
    pixels = rng.integers(0, 256, (8, 16, 3), "u1")
    with client.images.upload(pixels, transfer="srgb") as image:
        image.export("png").save(tmp_path / "out.png")
        np.testing.assert_array_equal(Pillow.open(tmp_path / "out.png"), pixels)
        picture = image.render("jpg", width=4, background="#ff0000")
        assert (picture.media_type, decoded(picture.content).size) == ("image/jpeg", (4, 2))
        assert picture.timing.keys() == {"queue", "device", "codec", "build"}
        with pytest.raises(TypeError, match="image/jpeg"):
            picture.array()
        green = image.stats(bins=4)[1]
        assert green["mean"] == pytest.approx(pixels[..., 1].mean())
        assert (len(green["histogram"]), sum(green["histogram"])) == (4, 128)
    flipped = decoded(client.render(as_file(pixels), flip="y").content)
    np.testing.assert_array_equal(flipped, pixels[::-1])


def test_numbers_that_are_not_finite(client):
    with client.images.upload(np.float32([[[np.nan, np.inf, -np.inf]]])) as image:
        np.testing.assert_array_equal(image.pixel(0, 0), [np.nan, np.inf, -np.inf])


def test_a_notebook_shows_images(client):
    def shown(thing):
        return decoded(base64.b64decode(thing._repr_mimebundle_(include=None)["image/png"]))

    with client.images.upload(np.full((100, 1536), 200, "u1")) as image:
        assert shown(image).size == (768, 50)
        assert shown(image.render(width=96)).convert("L").getextrema() == (200, 200)
        assert image.export("npy")._repr_mimebundle_() == {}
    assert "handle_not_found" in image._repr_mimebundle_()["text/plain"]


def test_the_life_of_a_handle(client):
    with client.images.create("r_unorm8", 4, 4, levels="all", label="a & b") as image:
        assert repr(image) == f"<Image {image.id} 4×4 r_unorm8 'a & b'>"
        assert client.images.list(label="a & b") == [client.images.get(image.id)] == [image]
        with image.view(level=1, levels=1) as level:
            level.write([[1, 2], [3, 4]])
        version = image.version
        image.refresh()
        assert image.version > version
        assert image.pixel(1, 1, level=1) == (4,)
        image.update(label=None, ttl=100)
        assert image.label is None
        assert timedelta(seconds=100) <= image.expires_at - image.created_at
        with pytest.raises(AttributeError, match="update"):
            image.label = "other"
    with pytest.raises(errors.HandleNotFound):
        image.refresh()
    image.delete()


def test_buffers_and_images_over_them(client):
    layout = client.layout("r_uint16", 3, 2, memory={"row_pitch": 8})
    assert layout["levels"][0]["row_pitch"] == 8
    with client.buffers.create(16, label="pair") as buffer:
        buffer.write(np.arange(8, dtype="u2"))
        buffer.write(b"\x09\x00", offset=2)
        memory = {"buffer": buffer, "row_pitch": 8}
        image = client.images.create("r_uint16", 3, 2, memory=memory, label="pair")
        assert image.read()[..., 0].tolist() == [[0, 9, 2], [4, 5, 6]]
        assert buffer.read("u2", offset=12, size=4).tolist() == [6, 7]
        client.delete_labelled("pair")
        assert client.images.list(label="pair") == []


def test_large_transfers_report_progress_and_are_not_copied(client, rng):
    array = rng.integers(0, 256, (2048, 4096, 4), "u1")
    up, down = [], []
    with client.images.create("rgba_unorm8", 4096, 2048, durability="scratch") as image:
        tracemalloc.start()
        image.write(array, progress=lambda *step: up.append(step))
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        back = image.read(progress=lambda *step: down.append(step))
    assert peak < array.nbytes / 4
    assert np.array_equal(back, array)
    assert up[-1] == (array.nbytes, array.nbytes)
    for steps in (up, down):
        assert len(steps) > 8
        assert steps == sorted(steps)
        assert steps[-1][0] == steps[0][1] >= array.nbytes


def test_threads_share_a_client(client):
    def round_trip(value):
        with client.images.upload(np.full((2, 2), value, "u1")) as image:
            return image.pixel(1, 1)[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(round_trip, range(12))) == list(range(12))


@pytest.mark.parametrize("durability", ["durable", "scratch"])
def test_a_write_can_depend_on_the_version(client, durability):
    image = client.images.create("r_uint8", 2, 2, durability=durability)
    buffer = client.buffers.create(4, durability=durability)
    frame = client.shared_surfaces.create("L8", 2, 2, durability=durability)
    for handle, write in [
        (image, lambda value, **it: image.write(np.full((2, 2), value), **it)),
        (image, lambda value, **it: image.write_bytes(bytes([value] * 4), **it)),
        (buffer, lambda value, **it: buffer.write(bytes([value] * 4), **it)),
        (frame, lambda value, **it: frame.write(bytes([value] * frame.size), **it)),
    ]:
        handle.refresh()
        write(1, if_version=handle.version)
        with pytest.raises(errors.PreconditionFailed):
            write(2, if_version=handle.version)
        assert set(handle.read().flat) == {1}


def test_nodata_axes_and_opaque(client):
    with client.images.upload(np.float32([[[[1], [2]]], [[[3], [np.inf]]]])) as image:
        assert (image.nodata, image.axes, image.opaque) == (None, None, False)
        axes = [{"name": "c", "size": 2, "labels": ["a", "b"]}]
        image.update(nodata=np.inf, axes=axes, opaque=True)
        assert (image.nodata, image.axes, image.opaque) == (np.inf, axes, True)
        assert [image.stats(c=c)[0]["nodata_count"] for c in (0, 1)] == [0, 1]
        assert image.stats(nodata="none")[0]["infinite_count"] == 1
        image.update(nodata=None)
        assert (image.nodata, image.axes) == (None, axes)
