"""The programs on the pages, run as they are written."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy import ndimage

from tests.docs.pages import ROOT, blocks
from tests.reference.formats import to_linear, to_srgb
from tests.reference.sampling import Unit
from tests.support.client import compute, refused

PAGE = ROOT / "docs/programs.md"


@pytest.fixture
def run_page(service, tmp_path, monkeypatch, rng):
    """Runs a page's Python beside a photo, from a file, where the client finds its functions."""
    seeds = Image.fromarray(rng.integers(0, 256, (4, 6, 3), "u1"))
    seeds.resize((48, 32), Image.Resampling.BICUBIC).save(tmp_path / "photo.jpg", "PNG")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BLITD_URL", service.url)
    names = {}

    def run(page):
        (script := tmp_path / "page.py").write_text("\n".join(blocks(page, "python")))
        exec(compile(script.read_text(), script, "exec"), names)
        return names, np.asarray(Image.open("photo.jpg"))

    yield run
    with names["client"] as client:
        for handle in [*client.textures.list(), names["photo"]]:
            handle.delete()


def test_the_examples(run_page):
    made, codes = run_page(PAGE)
    light, (y, x) = to_linear(codes / 255), np.indices(codes.shape[:2])
    uv = (x + 0.5) / 48 + 1j * (y + 0.5) / 32
    t = ((abs(uv - 0.5 - 0.5j) - 0.3) / 0.4).clip(0, 1)[..., None]
    for name, expected in {
        "brighter": light * 2,
        "darkened": light * (1 - 0.8 * t * t * (3 - 2 * t)),
        "blurred": ndimage.correlate1d(light, [1, 4, 6, 4, 1], 1, mode="nearest") / 16,
    }.items():
        assert_allclose(made[name], to_srgb(expected.clip(0, 1)) * 255, atol=0.51, err_msg=name)
    assert abs(made["spun"][16, 24].astype(int) - codes[16, 24]).max() < 8
    assert not np.any(made["dithered"] % 17)
    assert (made["dithered"].astype(int) - codes).mean() == pytest.approx(0, abs=0.5)
    assert (made["counts"][16, 30], made["counts"][0, 0]) == (100, 1)


def test_the_ported_hip_kernel(run_page):
    made, codes = run_page(ROOT / "docs/hsa-and-hip.md")
    sampler = {"filter": "linear", "address": "repeat"}
    unit, (y, x) = Unit([codes.transpose(1, 0, 2) / 255], 2, sampler), np.indices(codes.shape[:2])
    points = (x / 48 - 0.5 + 1j * (y / 32 - 0.5)) * np.exp(0.5j) + 0.5 + 0.5j
    expected = [[unit.sample((it.real, it.imag))[0] for it in row] for row in points]
    assert_allclose(made["turned"][..., 0], expected, atol=1e-5)


def test_the_mistake(api):
    [shown] = map(json.loads, blocks(PAGE, "json"))
    image = api.image("r_unorm8", 1, 1)
    answer = api.try_run(compute("a.rgb * gian", image, {"a": image, "gain": 2}))
    assert shown.items() <= refused(answer, 422, "invalid_program").items()
