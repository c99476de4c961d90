import json
import struct
import subprocess

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from tests.reference.formats import to_srgb
from tests.support.examples import run_example
from tests.support.needs import need_program


def smooth(rng, width, height):
    seeds = Image.fromarray(rng.integers(0, 256, (9, 12, 3), "u1"))
    return seeds.resize((width, height), Image.Resampling.BICUBIC)


def test_photos_to_tensor(service, rng, tmp_path):
    sideways = Image.Exif()
    sideways[0x0112] = 6
    smooth(rng, 448, 300).save(tmp_path / "a.JPG", exif=sideways, subsampling=0)
    smooth(rng, 500, 300).save(tmp_path / "b é.png")
    smooth(rng, 100, 140).convert("L").save(tmp_path / "c.png")
    photos = sorted(tmp_path.iterdir())
    (tmp_path / "._a.JPG").write_text("a resource fork")
    (tmp_path / "notes.txt").write_text("no photo")

    run_example("photos_to_tensor", service, tmp_path, tmp_path / "tensor.npy")
    tensor = np.load(tmp_path / "tensor.npy")
    assert (tensor.shape, tensor.dtype) == ((3, 3, 224, 224), np.float32)
    for planes, photo in zip(tensor, photos, strict=True):
        upright = ImageOps.exif_transpose(Image.open(photo)).convert("RGB")
        size = [int(256 * it / min(upright.size)) for it in upright.size]
        left, top = (round((it - 224) / 2) for it in size)
        resized = upright.resize(size, Image.Resampling.BILINEAR)
        codes = 255 * (planes.transpose(1, 2, 0) * [0.229, 0.224, 0.225] + [0.485, 0.456, 0.406])
        # Pillow rounds after each of its two passes.
        assert_allclose(codes, resized.crop((left, top, left + 224, top + 224)), atol=1.01)


@pytest.mark.parametrize("boxes", [[(100, 200, 300, 150), (900, 40, 64, 256)], []])
def test_detect(service, tmp_path, boxes):
    photo = np.full((720, 1280, 3), 40, "u1")
    for x, y, width, height in boxes:
        photo[y : y + height, x : x + width] = 250, 10, 10
    Image.fromarray(photo).save(tmp_path / "photo.png")

    run_example("detect", service, tmp_path / "photo.png", tmp_path / "crops.npy")
    crops = np.load(tmp_path / "crops.npy")
    assert crops.shape == (len(boxes), 128, 128, 3)
    for crop, (x, y, width, height) in zip(crops, boxes, strict=True):
        size = [128 * it // max(width, height) for it in (width, height)]
        box = x, y, x + width, y + height
        cut = Image.fromarray(photo).resize(size, Image.Resampling.BILINEAR, box)
        expected = ImageOps.pad(cut, (128, 128), color=(114, 114, 114))
        assert_allclose(crop.astype(int), expected, atol=1)


def test_ray_march(service, tmp_path):
    """Light through a block of even density follows Beer's law."""
    volume = np.zeros((60, 40, 50), "u2")
    volume[20:40, 10:30, 20:30] = 900
    np.save(tmp_path / "block.npy", volume)
    run_example("ray_march", service, tmp_path / "block.npy", tmp_path, 64)
    for view, thickness in [(0, 20), (3, 10)]:
        picture = np.asarray(Image.open(tmp_path / f"{view}.png"))
        opacity = 1 - np.exp(-12 * thickness / np.linalg.norm(volume.shape))
        # The faces fade over one texel, where the cloud is thin and so blue.
        assert_allclose(picture[32, 32], to_srgb(opacity * np.array([1, 0.8, 0.4])) * 255, atol=8)
        assert picture[32, 12].tolist() == [0, 0, 0]


def test_bake_texture(service, tmp_path):
    picture = np.zeros((8, 16, 4), "u1")
    picture[:, ::2] = 255, 0, 0, 255
    picture[:, 1::2] = 0, 255, 0, 0
    Image.fromarray(picture).save(source := tmp_path / "fence.png")

    run_example("bake_texture", service, source, tmp_path / "fence.ktx2", "--tiling")
    file = (tmp_path / "fence.ktx2").read_bytes()
    r8g8b8a8_srgb = 43
    assert struct.unpack_from("<8I", file, 12) == (r8g8b8a8_srgb, 1, 16, 8, 0, 0, 1, 5)
    for level in range(5):
        offset, size = struct.unpack_from("<2Q", file, 80 + 24 * level)
        texels = np.frombuffer(file, "u1", size, offset).reshape(-1, 16 >> level, 4)
        # The hidden green must not bleed in, and a tiling texture's edge is like its middle.
        expected = np.broadcast_to([255, 0, 0, 127.5], texels.shape) if level else picture
        assert_allclose(texels, expected, atol=0.5)

    run_example("bake_texture", service, source, tmp_path / "fence.dds", "--cutout", 0.5)
    assert_array_equal(Image.open(tmp_path / "fence.dds"), picture)
    assert struct.unpack_from("<I", (tmp_path / "fence.dds").read_bytes(), 28) == (5,)


def test_bake_normal_map(service, tmp_path):
    Image.fromarray(np.uint8([[[51, 128, 230], [204, 128, 230]]])).save(tmp_path / "roof.png")
    run_example("bake_texture", service, tmp_path / "roof.png", tmp_path / "r.dds", "--normal-map")
    assert_allclose(list((tmp_path / "r.dds").read_bytes()[-4:]), [127.5, 128, 255, 255], atol=0.5)


@pytest.mark.parametrize("k1", [-0.3, 0.2])
def test_undistort(service, rng, tmp_path, k1):
    matrix = np.array([[260, 0, 163.2], [0, 255, 117.6], [0, 0, 1]])
    distortion = np.array([[k1, 0.1, 0.004, -0.003, 0.02]])
    camera = {"matrix": matrix.tolist(), "distortion": distortion.tolist()}
    (tmp_path / "camera.json").write_text(json.dumps({"width": 320, "height": 240, **camera}))
    frames = [tmp_path / "0.png", tmp_path / "1.png"]
    for path in frames:
        smooth(rng, 320, 240).save(path)

    run_example("undistort", service, tmp_path / "camera.json", tmp_path / "out", *frames)
    maps = cv2.initUndistortRectifyMap(matrix, distortion, None, matrix, (320, 240), cv2.CV_32FC1)
    for path in frames:
        frame = np.asarray(Image.open(path))
        expected = cv2.remap(frame, *maps, cv2.INTER_LINEAR).astype(int)
        error = abs(expected - Image.open(tmp_path / "out" / path.name))
        # OpenCV may round coordinates to 1/32, which shows only at the step to the black border.
        is_inside = (maps[0] >= 0) & (maps[0] <= 319) & (maps[1] >= 0) & (maps[1] <= 239)
        assert error[is_inside].max() <= 1
        assert error.max() <= 1 + 2 * 255 / 64
        assert abs(expected - frame).mean() > 3


def ffmpeg(*arguments, input=None):
    command = [need_program("ffmpeg"), "-v", "error", *arguments, "-f", "rawvideo", "-"]
    return subprocess.run(command, input=input, capture_output=True, check=True).stdout


def test_ffmpegs_frames_come_back_as_ffmpeg_shows_them(service, tmp_path):
    source = "testsrc2=size=320x180:rate=5:duration=1,gblur=sigma=12"
    video = ffmpeg("-f", "lavfi", "-i", source, "-pix_fmt", "nv12")
    before = service.api.usage()
    run_example("video_frames", service, 320, 180, tmp_path / "out.npy", input=video)
    assert service.api.usage() == before

    exactly = "flags=bilinear+accurate_rnd+full_chroma_int"
    to_rgb = f"scale={exactly}:in_h_chr_pos=0:in_v_chr_pos=128,format=gbrp,scale=160:90:{exactly}"
    raw = ["-f", "rawvideo", "-pix_fmt", "nv12", "-s", "320x180", "-i", "-"]
    shown = ffmpeg(*raw, "-vf", to_rgb, "-pix_fmt", "rgb24", input=video)
    # ffmpeg works in fixed point and rounds after each step, so each of us may be one code off.
    wanted = np.frombuffer(shown, "u1").reshape(5, 90, 160, 3)
    assert_allclose(np.load(tmp_path / "out.npy").astype(int), wanted, atol=2, rtol=0)
