"""The device gives the same bits as Python and NumPy do. Set BLITD_TEST_SAMPLE to draw more."""

import os

import numpy as np
import pytest

from tests.programs.evaluation import evaluate
from tests.programs.random_programs import Maker
from tests.support.client import compute, from_npy

WIDTH, HEIGHT = 11, 3
COUNT = int(os.environ.get("BLITD_TEST_SAMPLE", 10))


@pytest.mark.parametrize("seed", range(COUNT))
def test_a_random_program(api, seed):
    rng, kind = np.random.default_rng(seed), "fi"[seed % 2]
    code = Maker(seed).program(kind, statements=8 if seed % 5 else 0)
    pic = (rng.normal(size=(HEIGHT, WIDTH, 4)) * 4).astype("f4")
    pic[0, :2] = [[np.nan, np.inf, -np.inf, -0.0], [2.5, -3.5, 3e9, -3e9]]
    labels = rng.integers(-9, 9, (HEIGHT, WIDTH, 4), "i4")
    labels[1, 0] = [-(2**31), 2**31 - 1, -1, 0]
    numbers = {
        "w": {"table": rng.normal(size=5).tolist()},
        "i1_count": int(rng.integers(0, 5)),
        "f1_gain": rng.normal(),
        "f3_tint": [0.25, -2, 7],
        "b1_flag": bool(seed & 2),
    }
    images = {
        "pic": api.image_of("rgba_float32", pic),
        "labels": api.image_of("rgba_sint32", labels),
    }
    format = "rgba_float32" if kind == "f" else "rgba_sint32"
    answer = api.run(
        compute(code, "$out", images | numbers),
        temps={"out": {"format": format, "width": WIDTH, "height": HEIGHT}},
        result={"image": "$out", "as": "npy"},
    )
    expected = evaluate(code, {"pic": pic, "labels": labels} | numbers, WIDTH, HEIGHT)
    np.testing.assert_array_equal(from_npy(answer), expected, code, strict=True)
