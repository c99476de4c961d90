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


def test_named_results_come_with_a_report(client, rng):
    batch = Batch()
    photo = batch.file(as_file(np.full((90, 160, 3), 200, "u1"), "JPEG"), at_least=(40, 1))
    square = batch.temp("rgb_float32", 8, 8)
    batch.blit(photo, square.box((0, 2), (8, 4)), fit="cover").result(square)
    batch.result(photo, "png", name="é; a=b", channel="r").result(photo, name="small")
    with client.submit(batch) as job:
        answers = client.run(batch), job.result()
    for answer in answers:
        assert list(answer) == list(answer.parts) == ["result", "é; a=b", "small"]
        assert answer.report["inputs"] == {photo.name: {"width": 160, "height": 90}}
        [placement] = answer.report["placements"]
        assert (placement["command"], placement["dst"]) == (0, [0, 0, 8, 4])
        tensor = answer["result"].array()
        assert (tensor.flags.aligned, tensor.flags.writeable) == (True, True)
        np.testing.assert_allclose(tensor[:, 0, 0] * 255, [0, 0, *[200] * 4, 0, 0], atol=1e-3)
        assert answer["small"].array().shape == (23, 40, 3)
        assert answer["é; a=b"].media_type == "image/png"
        assert Pillow.open(io.BytesIO(answer["é; a=b"].content)).mode == "L"
    with pytest.raises(TypeError, match="choose one of"):
        answer.array()
    with pytest.raises(KeyError, match="no result is named 'x'"):
        answer["x"]


@pytest.mark.parametrize("name", [None, "same"])
def test_a_second_result_replaces_the_first_with_a_warning(client, name):
    batch = Batch()
    batch.result(batch.temp("r_unorm8", 1), name=name)
    with pytest.warns(UserWarning, match="name=") as caught:
        batch.result(batch.temp("r_unorm8", 2), name=name)
    assert caught[0].filename == __file__
    answer = client.run(batch)
    assert (answer[name] if name else answer).array().size == 2


def test_warp_reads_a_file_a_temp_or_an_image(client, rng):
    pixels, shift = rng.random((3, 5), "f4"), [[1, 0, 1], [0, 1, 0]]
    batch, wrapping = Batch(), {"address": "repeat", "filter": "cubic"}
    file, temp = batch.file(pixels), batch.temp("r_float32", 5, 3)
    out = batch.temp("r_float32", 5, 3, layers=4)
    batch.blit(batch.texture(file), temp)
    for layer, source in enumerate([file, temp, client.images.upload(pixels)]):
        batch.warp(source, out.layer(layer), matrix=shift, sampler=wrapping)
    batch.warp(file, out.layer(3), matrix=shift, scale=2, bias=-0.5, clamp=(0, 1))
    *wrapped, clamped = client.run(batch.result(out)).array()[..., 0]
    np.testing.assert_allclose(wrapped, [np.roll(pixels, -1, 1)] * 3, atol=1e-5)
    expected = np.clip(pixels[:, [1, 2, 3, 4, 4]] * 2 - 0.5, 0, 1)
    np.testing.assert_allclose(clamped, expected, atol=1e-6)
    with pytest.raises(TypeError, match="has its own sampler"):
        batch.warp(batch.texture(file), temp, matrix=shift, sampler=wrapping)


def test_rects_from_an_array_are_padded_and_reported(client, rng):
    pixels, rects = rng.random((6, 6), "f4"), np.array([[1, 2, 4, 2], [4, 0, 2, 4]], "f4")
    batch = Batch()
    crops = batch.temp("r_float32", 4, 4, layers=2)
    batch.blit(batch.file(pixels), crops, rects=rects, fit="contain", pad=[9])
    answer = client.run(batch.result(crops, name="crops"))
    expected = np.full((2, 4, 4), 9.0)
    expected[0, 1:3], expected[1, :, 1:3] = pixels[2:4, 1:5], pixels[:4, 4:]
    np.testing.assert_allclose(answer["crops"].array()[..., 0], expected, atol=1e-6)
    assert answer.report["placements"] == [
        {"command": 0, "src": [1, 2, 4, 2], "dst": [0, 1, 4, 2]},
        {"command": 0, "src": [4, 0, 2, 4], "dst": [1, 0, 2, 4]},
    ]


def test_a_wrong_batch_is_refused_while_its_files_are_still_being_sent(client):
    batch = Batch()
    batch.result(batch.file(np.zeros((8000, 8000), "u1")), colormap="no such map")
    with pytest.raises(errors.ApiError, match="no such map"):
        client.run(batch)
    assert client.usage()["role"]
