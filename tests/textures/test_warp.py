"""`warp`, against OpenCV and the reference."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.reference.filters import premultiplied, unpremultiplied
from tests.reference.sampling import Unit
from tests.support.client import refused, side, warp
from tests.support.textures import random_mipmapped, x_first

BORDERS = {
    "clamp_to_edge": cv2.BORDER_REPLICATE,
    "clamp_to_border": cv2.BORDER_CONSTANT,
    "repeat": cv2.BORDER_WRAP,
    "mirrored_repeat": cv2.BORDER_REFLECT,
}
PERSPECTIVE = np.array([[1.1, 0.3, -9], [-0.2, 0.9, 4], [0.004, -0.003, 1]])
AFFINE = np.array([[0.8, -0.6, 12], [0.6, 0.8, -10], [0, 0, 1]])
# OpenCV has texel centres at whole numbers.
TO_CENTRES = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])


def warped(api, texture, width, height, format="rgba_float32", **options):
    dst = api.image(format, width, height)
    options = {
        name: it.tolist() if isinstance(it, np.ndarray) else it for name, it in options.items()
    }
    api.run(warp(texture, dst, **options))
    return api.array(dst)


def centres(width, height):
    return np.stack(
        [*np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5), np.ones((height, width))],
        -1,
    )


@pytest.fixture
def colors(rng):
    return rng.random((30, 40, 4), np.float32)


@pytest.mark.parametrize(
    "matrix", [AFFINE[:2], PERSPECTIVE, -2 * PERSPECTIVE], ids=["affine", "perspective", "scaled"]
)
@pytest.mark.parametrize("address", BORDERS)
def test_agrees_with_warp_perspective(api, colors, matrix, address):
    texture = api.texture(
        api.image_of("rgba_float32", colors), {"filter": "linear", "address": address}
    )
    theirs = np.linalg.inv(TO_CENTRES) @ (matrix if len(matrix) == 3 else AFFINE) @ TO_CENTRES
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    expected = cv2.warpPerspective(
        colors, theirs, (50, 45), flags=flags, borderMode=BORDERS[address]
    )
    assert_allclose(warped(api, texture, 50, 45, matrix=matrix), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("units", ["texels", "normalized"])
@pytest.mark.parametrize(
    ("filter", "flag"), [("nearest", cv2.INTER_NEAREST), ("linear", cv2.INTER_LINEAR)]
)
@pytest.mark.parametrize("address", BORDERS)
def test_agrees_with_remap(api, rng, colors, address, filter, flag, units):
    texture = api.texture(
        api.image_of("rgba_float32", colors), {"filter": filter, "address": address}
    )
    places = np.float32((rng.integers(-20 * 16, 60 * 16, (21, 22, 2)) + 0.5) / 16)
    map = api.image_of("rg_float32", places if units == "texels" else np.float32(places / [40, 30]))
    expected = cv2.remap(colors, places - 0.5, None, flag, borderMode=BORDERS[address])
    assert_allclose(warped(api, texture, 22, 21, map=map, units=units), expected, rtol=0, atol=1e-4)


def test_an_oblique_slice_of_a_volume(api, rng):
    volume, sampler = (
        rng.random((9, 10, 11, 4), np.float32),
        {"filter": "linear", "normalized": False},
    )
    matrix = np.array([[0.7, 0.1, 1], [-0.2, 0.6, 3], [0.3, 0.4, 0]])
    unit = Unit([x_first(volume)], 3, sampler)
    expected = np.apply_along_axis(unit.sample, -1, centres(12, 13) @ matrix.T)
    result = warped(
        api, api.texture(api.image_of("rgba_float32", volume), sampler), 12, 13, matrix=matrix
    )
    assert_allclose(result, expected, rtol=0, atol=1e-5)


def test_a_volume_into_a_volume(api, rng):
    volume = rng.random((3, 4, 5, 4), np.float32)
    dst = api.image("rgba_float32", 3, 4, depth=5)
    swap = [[0, 0, 1, 0], [0, 1, 0, 0], [1, 0, 0, 0]]
    api.run(warp(api.texture(api.image_of("rgba_float32", volume)), dst, matrix=swap))
    assert_array_equal(api.array(dst), x_first(volume))


@pytest.mark.parametrize("shape", [{"layers": 4}, {"height": 1, "layers": 4}], ids=str)
def test_the_identity_keeps_layers_in_place(api, shape):
    src, dst = (api.image("r_uint8", 1, **shape) for _ in "ab")
    api.write(src, range(4))
    api.run(warp(api.texture(src), dst, matrix=np.eye(len(shape) + 1, len(shape) + 2).tolist()))
    assert list(api.read(dst)) == [0, 1, 2, 3]


def test_a_picture_as_the_map_of_a_colour_table(api, rng):
    size, photo = 17, rng.integers(0, 256, (20, 20, 3), np.uint8)
    blue, green, red = np.indices((size,) * 3) / (size - 1)
    table = np.stack([1 - red, blue, green * blue], -1).astype(np.float32)
    texture = api.texture(api.image_of("rgb_float32", table), {"filter": "linear"})
    onto_centres = np.c_[np.eye(3) * (size - 1), [0.5] * 3]
    result = warped(
        api,
        texture,
        20,
        20,
        "srgb_unorm8",
        map=api.image_of("srgb_unorm8", photo),
        matrix=onto_centres,
    )
    red, green, blue = photo.transpose(2, 0, 1).astype(float)
    assert_allclose(result, np.stack([255 - red, blue, green * blue / 255], -1), rtol=0, atol=0.501)


@pytest.mark.parametrize("anisotropy", [1, 8])
@pytest.mark.parametrize("units", ["texels", "normalized"])
def test_derivatives_choose_the_level(api, rng, anisotropy, units):
    image, levels = random_mipmapped(api, rng, "2d_array")
    sampler = {
        "filter": "linear",
        "mip_filter": "linear",
        "address": "repeat",
        "max_anisotropy": anisotropy,
    }
    matrix = np.array([[0.31, 0.02, 0], [0.03, 0.17, 0.1], [0.06, 0.11, 1]])

    def project(centre):
        return (matrix @ centre)[:2] / (matrix @ centre)[2]

    def sample(centre):
        ddx, ddy = (
            (project(centre + step) - project(centre - step)) / 2e-5
            for step in np.eye(3)[:2] * 1e-5
        )
        return Unit(levels, 2, sampler).with_gradients(np.r_[project(centre), 2], ddx, ddy)

    scale = [[12], [7]] if units == "texels" else 1
    with_layer = np.array([*matrix[:2] * scale, 2 * matrix[2], matrix[2]])
    result = warped(api, api.texture(image, sampler), 9, 8, matrix=with_layer, units=units)
    assert_allclose(result, np.apply_along_axis(sample, -1, centres(9, 8)), rtol=0, atol=2e-5)


def test_coordinates_that_are_not_finite_give_the_border(api):
    texture = api.texture(
        api.image_of("r_float32", np.float32([[[5]]])), {"border_color": [9, 0, 0, 0]}
    )
    map = api.image_of(
        "rgb_float32", np.float32([[[np.nan, 0, 0], [0, -np.inf, 0], [0, 0, np.nan]]])
    )
    assert warped(api, texture, 3, 1, "r_float32", map=map).ravel().tolist() == [9, 9, 5]
    horizon = [[1, 0, 0], [0, 1, 0], [1, 0, -1.5]]
    assert warped(api, texture, 3, 1, "r_float32", matrix=horizon).ravel().tolist() == [5, 9, 5]


def test_a_box_counts_from_its_own_origin_and_blends(api, rng, colors):
    below = rng.random((40, 50, 4), np.float32)
    dst = api.image_of("rgba_float32", below, alpha="straight")
    texture = api.texture(
        api.image_of("rgba_float32", colors, alpha="straight"), {"address": "clamp_to_border"}
    )
    api.run(warp(texture, side(dst, origin=[4, 3]), matrix=np.eye(3).tolist(), blend="over"))
    top, under = premultiplied(colors), premultiplied(below[3:33, 4:44])
    below[3:33, 4:44] = unpremultiplied(top + under * (1 - top[..., 3:]))
    assert_allclose(api.array(dst), below, rtol=0, atol=5e-6)


def test_texture_and_map_are_read_before_they_are_overwritten(api, rng):
    places = rng.integers(0, 300, (300, 300, 2)).astype("<u4")
    image = api.image_of("rg_uint32", places)
    api.run(warp(api.texture(image), image, map=image))
    assert_array_equal(api.array(image), places[places[..., 1], places[..., 0]])


def test_integers_stay_exact(api):
    texture = api.texture(api.image_of("r_sint32", np.int32([[[-(2**24) - 1]]])))
    assert warped(api, texture, 1, 1, "rg_sint32", matrix=np.eye(3)).tolist() == [
        [[-(2**24) - 1, 0]]
    ]
    assert warped(api, texture, 1, 1, "r_float32", matrix=np.eye(3)).item() == -(2**24)


def test_illegal_warps(api):
    image = api.image("r_unorm8", 2, 2)
    texture, identity = api.texture(image), np.eye(3).tolist()
    linear = api.texture(buffer={"id": api.buffer_of(b"x"), "format": "r_unorm8"})
    for command, code, field in [
        (warp(texture, image), "invalid_value", "matrix"),
        (warp(texture, image, matrix=identity[:1]), "invalid_value", "matrix"),
        (warp(texture, image, matrix=[[1, 0], [0, 1]]), "invalid_value", "matrix"),
        (warp(texture, image, matrix=[[1, 0, 0], [0, 1, 0, 0]]), "invalid_value", "matrix"),
        (warp(texture, image, matrix=[[1, 0, "NaN"], [0, 1, 0]]), "invalid_value", "matrix.0.2"),
        (warp(texture, image, map=image), "format_mismatch", "map"),
        (warp(texture, image, map=api.image("rg_float32", 3, 2)), "invalid_value", "map"),
        (warp(texture, image, map=""), "handle_not_found", "map.image"),
        (warp(image, image, matrix=identity), "invalid_value", "texture"),
        (warp(linear, image, matrix=identity[:1]), "invalid_value", "texture"),
        (warp(texture, api.image("r_uint8", 1), matrix=identity), "format_mismatch", "dst.image"),
    ]:
        refused(api.try_run(command), 404 if code == "handle_not_found" else 422, code, field)


@pytest.mark.parametrize("size", [(9, 7), (421, 315)], ids=str)
@pytest.mark.parametrize("filter", ["nearest", "linear"])
def test_swizzle_scale_bias_clamp_and_channels(api, rng, filter, size):
    codes, before = rng.integers(0, 256, (30, 40, 3), np.uint8), rng.random((*size[::-1], 4), "f4")
    sampler = {"filter": filter, "address": "clamp_to_border", "border_color": [0.1, 0.2, 0.3, 1]}
    texture = {"image": api.image_of("srgb_unorm8", codes), "sampler": sampler}
    dst, matrix = api.image_of("rgba_float32", before), np.array([[50, 3, 0], [-3, 40, 0]]) / 512
    options = {"swizzle": "bgr1", "scale": [2, 3, 4, 5], "bias": -1, "clamp": [-0.75, 1]}
    api.run(warp(texture, dst, matrix=matrix.tolist(), channels="rba", **options))

    places = tuple(rng.integers(0, size[::-1], (200, 2)).T)
    colors = np.dstack([codes / 255, np.ones((30, 40))])
    unit = Unit([x_first(colors)], 2, sampler | {"normalized": False})
    red, _, blue, _ = np.transpose([unit.sample(it) for it in centres(*size)[places] @ matrix.T])
    wanted = before[places]
    wanted[:, [0, 2]] = np.c_[2 * blue - 1, 4 * red - 1].clip(-0.75, 1)
    wanted[:, 3] = 5
    assert_allclose(api.array(dst)[places], wanted, rtol=0, atol=1e-5)


def test_a_scale_takes_fractions_to_integers_and_back(api):
    codes, same = np.uint8([[[0], [51], [255]]]), np.eye(2, 3)
    fractions, integers = (api.texture(api.image_of(it, codes)) for it in ("r_unorm8", "r_uint8"))
    assert_array_equal(warped(api, fractions, 3, 1, "r_uint8", matrix=same, scale=255), codes)
    assert_array_equal(warped(api, integers, 3, 1, "r_unorm8", matrix=same, scale=1 / 255), codes)


def test_labels_are_swizzled_and_clamped_exactly(api):
    labels = api.texture(api.image_of("rg_sint32", np.int32([[[2**24 + 1, -7]]])))
    options = {"matrix": np.eye(2, 3), "swizzle": "gr01", "clamp": [-1, 2**30]}
    assert warped(api, labels, 1, 1, "rg_sint32", **options).ravel().tolist() == [-1, 2**24 + 1]
