import io

import numpy as np
import pytest
from PIL import Image as Pillow

from blitd_client import Batch, errors
from tests.support.busy import device_kept_busy
from tests.support.client import as_file


def test_files_and_arrays_become_layers_of_a_tensor(client, rng, tmp_path):
    pixels = rng.integers(0, 256, (3, 4, 6, 3), "u1")
    (path := tmp_path / "first.png").write_bytes(as_file(pixels[0]))
    batch = Batch()
    tensor = batch.temp("rgb_unorm8", 6, 4, layers=3)
    for index, file in enumerate([path, io.BytesIO(as_file(pixels[1])), pixels[2]]):
        batch.blit(batch.file(file, transfer="data"), tensor.layer(index))
    batch.result(tensor, channels_first=True)
    for _ in range(2):
        np.testing.assert_array_equal(client.run(batch).array(), pixels.transpose(0, 3, 1, 2))


def test_every_command(client):
    image = client.images.create("r_float32", 4, 2, levels=2)
    buffer, other = client.buffers.create(32), client.buffers.create(4)
    buffer.write(np.arange(8, dtype="f4"))
    texture = client.textures.create(image, {"address": "repeat"})
    batch = Batch()
    shifted = batch.temp("r_float32", 4, 2)
    batch.copy(buffer.at(row_pitch=16), image).copy(buffer.at(28), other, size=4)
    batch.fill(image.box((0, 0), (1, 1)), [np.float32(8)]).mipmaps(image)
    batch.warp(texture, shifted, matrix=np.array([[1, 0, 1], [0, 1, 0]]))
    batch.blit(image.box(level=1), shifted.box((0, 1), (2, 1)), scale=2)
    result = client.run(batch.result(shifted))
    assert result.array()[..., 0].tolist() == [[1, 2, 3, 8], [9, 9, 7, 4]]
    assert other.read("f4").tolist() == [7]


def test_a_batch_keeps_its_values_and_gives_the_api_s_json():
    color, batch = [float("nan"), float("-inf")], Batch()
    batch.fill(batch.temp("rg_float32", 1), color)
    color.clear()
    assert batch.to_json() == {
        "temps": {"temp0": {"format": "rg_float32", "width": 1, "height": None}},
        "commands": [{"op": "fill", "dst": {"image": "$temp0"}, "color": ["NaN", "-Infinity"]}],
    }
    with pytest.raises(TypeError, match="not str"):
        batch.blit("photo.jpg", batch.temp("r_unorm8", 1))


def test_errors_name_the_command_and_the_file(client, tmp_path):
    batch = Batch()
    temp = batch.temp("r_unorm8", 4, 4)
    batch.fill(temp, [0]).fill(temp.box(extent=(5, 1)), [0])
    with pytest.raises(errors.OutOfBounds, match=r"\(422, out_of_bounds, command 1, dst") as caught:
        client.run(batch)
    assert (caught.value.command, caught.value.field) == (1, "dst.extent")

    (path := tmp_path / "notes.png").write_text("not a picture at all")
    batch = Batch()
    with pytest.raises(errors.UnsupportedFile, match=r"file0 is .*notes\.png"):
        client.run(batch.result(batch.file(path)))


def test_jobs_are_awaited_cancelled_and_removed(client, api):
    image = client.images.create("srgb_unorm8", 2, 2)
    with client.submit(Batch().fill(image, "#ff8000").result(image, "png")) as job:
        assert Pillow.open(io.BytesIO(job.result().content)).getpixel((1, 1)) == (255, 128, 0)
        assert (job.state, job.progress) == ("done", 1)
    assert job not in client.jobs.list()

    with device_kept_busy(api, {"op": "mipmaps", "image": image.id}):
        with client.submit(blacken := Batch().fill(image, "#000000")) as abandoned:
            assert abandoned.wait(0.05) == "queued"
        assert abandoned not in client.jobs.list()
        job = client.submit(blacken)
        job.cancel()
        assert job.wait() == "cancelled"
        with pytest.raises(errors.NotDone):
            job.result()
    assert image.pixel(0, 0) == (255, 128, 0)
