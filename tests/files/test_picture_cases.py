"""Small pictures, each of a kind that readers often get wrong."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.client import opened, refused

CASES = Path(__file__).with_name("cases")


@pytest.mark.parametrize(
    ("name", "corner", "tolerance"),
    [
        ("display-p3.avif", (215, 93, 31, 255), 3),
        ("pq.avif", (200, 100, 50, 255), 3),
        ("gamma-1.png", (137, 188, 225, 255), 2),
        ("odd-mirrored.avif", (59, 61, 200, 255), 10),
        ("uncovered.gif", (0, 0, 0, 0), 0),
    ],
)
def test_a_render(api, name, corner, tolerance):
    picture = opened(api.post("/v1/render.png", content=(CASES / name).read_bytes()))
    assert_allclose(picture.convert("RGBA").getpixel((0, 0)), corner, 0, tolerance)


def test_a_grid_that_ends_inside_a_tile(api):
    file = (CASES / "grid.avif").read_bytes()
    assert_allclose(api.array(api.imported(file)["id"])[-1, -1], (228, 228, 34), 0, 4)
    refused(api.post("/v1/images/import", content=file[:-20]), 422, "invalid_file", None, "ends")


def test_class_numbers(api):
    file = (CASES / "labels.png").read_bytes()
    texels = api.array(api.imported(file, palette="indices")["id"])
    assert np.unique(texels).tolist() == [0, 1, 2, 255]
    picture = opened(api.post("/v1/render.png?palette=indices", content=file))
    assert np.unique(picture.convert("L")).tolist() == [0, 1, 2, 255]


def test_three_frames(api):
    image = api.imported((CASES / "three-frames.png").read_bytes(), frames="all")
    assert api.array(image["id"])[:, 0, 0, 0].tolist() == [50, 150, 250]
