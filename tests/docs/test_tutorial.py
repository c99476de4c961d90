"""The commands of the tutorial and the README, run as they are written."""

import json
import os
import struct
import subprocess

import numpy as np
import pytest
from PIL import Image

from tests.docs.pages import ROOT, blocks
from tests.support.client import ok, refused, url_of
from tests.support.needs import need_program

ADDRESS = "localhost:8400"
LEFT, RIGHT = (200, 40, 40), (30, 60, 220)


@pytest.fixture
def shell(api, tmp_path):
    """Runs blocks as one script in a folder with a photo, and gives what they print."""
    bash = need_program("bash")
    need_program("curl")
    photo = Image.new("RGB", (768, 512), LEFT)
    photo.paste(RIGHT, (384, 0, 768, 512))
    photo.save(tmp_path / "photo.jpg", quality=95)

    def run(commands):
        script = "".join(commands).replace(ADDRESS, api.base_url.netloc.decode())
        # The user's proxies and curl settings stay out, so that only this service is reached.
        variables = {"PATH": os.environ["PATH"], "CURL_HOME": str(tmp_path), "HOME": str(tmp_path)}
        (tmp_path / ".curlrc").write_text("fail\nshow-error\n")
        command = [bash, "-euo", "pipefail", "-c", script]
        done = subprocess.run(
            command, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def assert_shows_the_photo(picture):
    """Its two halves, give or take what lossy files do to a flat colour."""
    picture = np.asarray(picture)
    height, width, _ = picture.shape
    halves = picture[height // 2, [width // 4, width * 3 // 4], :3]
    np.testing.assert_allclose(halves, [LEFT, RIGHT], atol=4)


def assert_is_the_photo(path, format, size):
    with Image.open(path) as picture:
        assert (picture.format, picture.size) == (format, size)
        assert_shows_the_photo(picture)


def test_the_tutorial(api, shell, tmp_path):
    *steps, clean_up = blocks(ROOT / "docs/tutorial.md", "sh")
    printed = shell(steps)

    image = json.loads((tmp_path / "image.json").read_text())
    assert (image["format"], image["width"], image["levels"]) == ("srgb_unorm8", 768, 10)
    assert_is_the_photo(tmp_path / "square.png", "PNG", (256, 256))

    (texture,) = ok(api.get("/v1/textures", params={"label": "tutorial"})).json()["items"]
    first, repeated = json.loads((tmp_path / "samples.json").read_text())["values"]
    in_linear_light = ((np.array(LEFT) / 255 + 0.055) / 1.055) ** 2.4
    assert first == repeated == pytest.approx([*in_linear_light, 1], abs=0.02)

    magic, width, height, levels = struct.unpack_from(
        "<x6s13xII12xI", (tmp_path / "photo.ktx2").read_bytes()
    )
    assert (magic, width, height, levels) == (b"KTX 20", 768, 512, 10)

    with Image.open(tmp_path / "poster.png") as file:
        poster = np.asarray(file)
    assert poster.shape == (512, 512, 3)
    assert_shows_the_photo(poster[128:384, 128:384])
    for row, column in np.ndindex(4, 4):
        if {row, column} & {0, 3}:
            assert_shows_the_photo(poster[128 * row :, 128 * column :][:128, :128])

    page, _, place = printed.strip().partition("#")
    assert place == f"/view/{image['id']}"
    assert ok(api.get(page)).headers["content-type"].startswith("text/html")

    shell([clean_up])
    for handle in (image, texture):
        refused(api.get(url_of(handle["id"])), 404, "handle_not_found")


def test_the_readme(api, shell, tmp_path):
    requests = [block for block in blocks(ROOT / "README.md", "sh") if ADDRESS in block]
    image = shell([*requests, 'echo "$id"']).strip()
    ok(api.delete(url_of(image)))

    assert_is_the_photo(tmp_path / "small.webp", "WEBP", (640, 427))
    assert_is_the_photo(tmp_path / "square.png", "PNG", (256, 256))
    tensor = np.load(tmp_path / "tensor.npy")
    assert (tensor.shape, tensor.dtype) == ((3, 224, 224), np.float16)
    assert_shows_the_photo(tensor.transpose(1, 2, 0) * 255)


def test_the_first_program(shell, tmp_path):
    Image.new("L", (768, 512), 150).save(tmp_path / "nir.png")
    Image.new("L", (768, 512), 50).save(tmp_path / "red.png")
    shell(blocks(ROOT / "docs/programs.md", "sh"))
    viridis_at_three_quarters = 94, 201, 98
    with Image.open(tmp_path / "index.png") as index:
        assert index.getpixel((9, 9))[:3] == pytest.approx(viridis_at_three_quarters, abs=2)
