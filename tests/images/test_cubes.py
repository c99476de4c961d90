import numpy as np
import pytest

from tests.support.client import fill, from_npy, refused


def test_a_cube_is_an_array_of_six_squares(api):
    info = api.info(api.image("rgba_float16", 8, cube=True, levels="all"))
    fields = [info[name] for name in ("cube", "geometry", "height", "layers", "levels")]
    assert fields == [True, "2d_array", 8, 6, 4]
    assert api.info(api.image("r_unorm8", 8, 8, layers=6))["cube"] is False


def test_a_temp_can_be_cubes(api):
    temps = {"sky": {"format": "rg_float32", "width": 2, "layers": 12, "cube": True}}
    answer = api.run(fill("$sky", [3, 3, 3, 3]), temps=temps, result={"image": "$sky", "as": "npy"})
    np.testing.assert_array_equal(from_npy(answer), np.full((12, 2, 2, 2), 3))


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ({"height": 4}, "8×4"),
        ({"layers": 8}, "has 8"),
        ({"depth": 6}, "is 3d"),
        ({"depth": 6, "layers": 6}, "is 3d"),
        ({"geometry": "2d"}, "is 2d"),
        ({"geometry": "1d_array"}, "is 1d_array"),
    ],
)
def test_other_shapes_are_no_cubes(api, shape, words):
    request = {"format": "r_unorm8", "width": 8, "cube": True, **shape}
    refused(api.post("/v1/images", json=request), 422, "invalid_value", "cube", words)


def test_a_view_of_whole_cubes_is_a_cube(api):
    cubes = api.image("r_unorm8", 4, layers=18, levels=2, cube=True)

    def is_cube(image, **view):
        return api.info(api.view(image, **view))["cube"]

    assert is_cube(cubes, level=1)
    assert is_cube(cubes, layer=6)
    assert is_cube(cubes, layers=6)
    assert not is_cube(cubes, layer=1, layers=6)
    assert not is_cube(cubes, layers=5)
    assert not is_cube(cubes, cube=False)
    array = api.image("r_unorm8", 4, 4, layers=7)
    assert is_cube(array, layer=1, cube=True)
    assert not is_cube(array, layers=6)
    answer = api.post(f"/v1/images/{array}/views", json={"cube": True})
    refused(answer, 422, "invalid_value", "cube", "has 7")
