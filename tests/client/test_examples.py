import json
import subprocess

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image, ImageOps

from tests.encoders.blocks import decoded
from tests.reference.cubes import cube_directions
from tests.reference.environment import ggx
from tests.reference.formats import to_srgb
from tests.support.examples import run_example
from tests.support.needs import need_program
from tests.support.texture_files import parsed_ktx2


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


def baked(service, folder, compression, picture, *options):
    """The Vulkan format and the decoded levels. Arrays among the options are passed as files."""
    arguments = [picture, folder / "texture.ktx2", *options]
    for index, argument in enumerate(arguments):
        if isinstance(argument, np.ndarray):
            arguments[index] = folder / f"{index}.png"
            Image.fromarray(argument).save(arguments[index])
    run_example("bake_texture", service, *arguments)
    file = parsed_ktx2((folder / "texture.ktx2").read_bytes())
    return file.format, [
        decoded(blocks, compression, file.height >> level, file.width >> level)
        for level, blocks in enumerate(file.texels)
    ]


def stripes(even, odd):
    return np.uint8([[even, odd] * 4] * 8)


def test_bake_color(service, tmp_path):
    color, mask = stripes([255, 0, 0], [0, 255, 0]), stripes(128, 0)
    format, levels = baked(service, tmp_path, "bc7", color, "--mask", mask, "--tiling")
    assert (format, len(levels)) == (146, 4)
    assert_allclose(levels[0], np.dstack([color, mask]), atol=1)
    for level in levels[1:]:
        # The hidden green must not bleed in, and a tiling texture's edge is like its middle.
        assert_allclose(level, np.broadcast_to([255, 0, 0, 64], level.shape), atol=1)

    run_example("bake_texture", service, tmp_path / "0.png", tmp_path / "a.dds", "--cutout", 0.5)
    assert_allclose(Image.open(tmp_path / "a.dds").convert("RGB"), color, atol=1)


def test_bake_normal_map(service, tmp_path):
    normals = np.array([[0.8, 0, 0.6], [0, 0.8, 0.6]])
    picture = stripes(*np.rint(127.5 * (normals + 1)))
    format, levels = baked(service, tmp_path, "bc5", picture, "--normal-map", "--tiling")
    assert format == 141
    assert_allclose(levels[0], picture[..., :2], atol=1)
    mean = normals.sum(0) / np.linalg.norm(normals.sum(0))
    assert_allclose(levels[-1].ravel(), 127.5 * (mean[:2] + 1), atol=1)


def test_bake_packed_map(service, tmp_path):
    greys = stripes(0, 200), stripes(128, 128), stripes(60, 20), stripes(0, 100)
    format, levels = baked(service, tmp_path, "bc7", greys[0], "--tiling", "--packed", *greys[1:])
    assert format == 145
    assert_allclose(levels[0], np.dstack(greys), atol=1)
    # No curve is applied, and the fourth channel is no weight.
    assert_allclose(levels[-1].ravel(), [100, 128, 40, 50], atol=1)


def test_bake_environment(service, tmp_path):
    sky = np.full((64, 128, 3), [0.5, 1, 2], np.float32)
    sky[20, 40:42] = 500
    np.save(tmp_path / "sky.npy", sky)
    paths = [tmp_path / name for name in ("sky.npy", "specular.ktx2", "diffuse.ktx2")]
    options = "--size", 32, "--levels", 3, "--irradiance", paths[2]
    run_example("bake_environment", service, *paths[:2], *options)

    specular, diffuse = (parsed_ktx2(it.read_bytes()) for it in paths[1:])
    assert [(it.format, it.faces, len(it.texels)) for it in (specular, diffuse)] == [
        (143, 6, 3),
        (143, 6, 1),
    ]
    for blocks, side, roughness in (specular.texels[1], 16, 0.5), (diffuse.texels[0], 32, 1):
        texels = decoded(blocks, "bc6h", 6 * side, side).reshape(-1, 3)[::7]
        errors = texels / ggx(sky, cube_directions(side).reshape(-1, 3)[::7], roughness) - 1
        # A block holds only a line of 16 colours.
        assert np.abs(errors).mean() < 0.02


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
