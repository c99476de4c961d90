"""The `mipmaps` command."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.reference.filters import FILTERS, premultiplied, resize, unpremultiplied
from tests.reference.formats import Format, on_color, to_linear, to_srgb
from tests.support.client import mipmaps, refused
from tests.support.nearest import assert_nearest
from tests.support.textures import SHAPES


def chain(api, format, texels, fields=None, **options):
    """All levels, after building them from these texels."""
    image = api.image_of(format, texels, levels="all", **fields or {})
    api.run(mipmaps(image, **options))
    return [api.array(image, level=level) for level in range(api.info(image)["levels"])]


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize("geometry", [*SHAPES, "2d_depth", "2d_array_depth"])
def test_every_geometry(api, rng, geometry, filter):
    shape = SHAPES[geometry.removesuffix("_depth")]
    image = api.image(
        "depth_float32" if "depth" in geometry else "r_float32", levels="all", **shape
    )
    expected = rng.random(list(shape.values())[::-1], np.float32)
    api.write(image, expected.tobytes())
    api.run(mipmaps(image, filter=filter))
    for level in range(4):
        extent = [n if axis == "layers" else max(1, n >> level) for axis, n in shape.items()]
        expected = resize(expected, extent[::-1], filter)
        assert_allclose(api.array(image, level=level).ravel(), expected.ravel(), rtol=0, atol=2e-6)


def test_each_texel_counts_equally_at_odd_sizes(api, rng):
    values = rng.random((23, 37, 1), np.float32)
    for level in chain(api, "r_float32", values):
        assert_allclose(level.mean(), values.mean(), rtol=0, atol=1e-6)
    assert chain(api, "r_unorm8", np.uint8([[[0], [0], [255]]]))[1].item() == 85


def test_linear_light_and_alpha_weighting(api, rng):
    levels = chain(
        api, "srgba_unorm8", rng.integers(0, 256, (16, 22, 4), np.uint8), {"alpha": "straight"}
    )
    for larger, smaller in pairwise(levels):
        mean = resize(premultiplied(on_color(to_linear, larger / 255)), smaller.shape[:2], "box")
        assert_allclose(smaller, on_color(to_srgb, unpremultiplied(mean)) * 255, rtol=0, atol=0.501)


@pytest.mark.parametrize("filter", ["box", "linear", "triangle", "lanczos3"])
def test_a_cut_out_gets_no_dark_fringe(api, filter):
    texels = np.full((16, 16, 4), [40, 200, 40, 0], np.uint8)
    texels[6:10, 6:10, 3] = 255
    levels = chain(api, "srgba_unorm8", texels, {"alpha": "straight"}, filter=filter)
    assert levels[1][0, 0, 3] == 0
    for level in levels:
        assert (level[..., :3] == [40, 200, 40]).all()


@pytest.mark.parametrize("size", [(22, 30), (384, 512), (301, 451)], ids=str)
@pytest.mark.parametrize("name", ["srgba_unorm8", "rgba_float32"])
def test_hidden_colours_count_only_where_none_shows(api, rng, name, size):
    format, colors = Format(name), rng.random((*size, 4))
    colors[..., 3] *= rng.random(size) < 0.2
    decode, encode = (to_linear, to_srgb) if format.is_srgb else (np.asarray, np.asarray)
    levels = chain(api, name, format.write(colors), {"alpha": "straight"})
    for larger, smaller in pairwise(levels[:4]):
        light = on_color(decode, format.read(larger.view(np.uint8)))
        weighted = unpremultiplied(resize(premultiplied(light), smaller.shape[:2], "box"))
        is_hidden = weighted[..., 3:] == 0
        wanted = np.where(is_hidden, resize(light, smaller.shape[:2], "box"), weighted)
        assert_nearest(format, smaller.view(np.uint8), on_color(encode, wanted), error=2e-5)
        assert not smaller[..., 3:][is_hidden].any()


@pytest.mark.parametrize("filter", ["triangle", "lanczos3"])
@pytest.mark.parametrize("address", ["repeat", "mirrored_repeat"])
def test_wide_filters_reach_around_the_edges(api, rng, address, filter):
    expected = rng.random((10, 27, 2), np.float32)
    for level in chain(api, "rg_float32", expected, filter=filter, address=address):
        expected = resize(expected, level.shape[:2], filter, address)
        assert_allclose(level, expected, rtol=0, atol=2e-6)


def test_each_axis_has_its_own_edges(api, rng):
    values = rng.random((8, 8, 1), np.float32)
    level = chain(api, "r_float32", values, filter="cubic", address=["clamp_to_edge", "repeat"])[1]
    expected = resize(resize(values, [4], "cubic", "repeat"), [4, 4], "cubic")
    assert_allclose(level, expected, rtol=0, atol=2e-6)


@pytest.mark.parametrize("name", ["a_unorm8", "rgba_float32", "ra_float16"])
def test_foliage_does_not_dissolve(api, name):
    format, colors = Format(name), np.ones((1, 8, 4))
    colors[..., 3] = [0.8, 0, 0.9, 0, 0.2, 0, 0.1, 0]
    alpha = chain(api, name, format.write(colors), alpha_coverage=0.5)[1][0, :, -1]
    half = 127.5 if name == "a_unorm8" else 0.5
    assert (alpha > half).tolist() == (alpha >= half).tolist() == [False, True, False, False]


@pytest.mark.parametrize("cutoff", [0.3, 0.75])
def test_each_layer_keeps_its_coverage_and_its_colour(api, rng, cutoff):
    texels = rng.random((3, 128, 128, 4), np.float32)
    texels[0, ..., 3] **= 3
    texels[2, ..., 3] = 1
    fields = {"layers": 3, "alpha": "straight"}
    plain, kept = (
        chain(api, "rgba_float32", texels, fields, **it) for it in ({}, {"alpha_coverage": cutoff})
    )
    wanted = (texels[..., 3] >= cutoff).mean(axis=(1, 2))
    for before, after in zip(plain[1:5], kept[1:5], strict=True):
        assert_allclose(
            (after[..., 3] >= cutoff).mean(axis=(1, 2)),
            wanted,
            rtol=0,
            atol=0.01 + 1 / after[0].size * 4,
        )
        assert_array_equal(after[..., :3], before[..., :3])
        assert_array_equal(after[2], before[2])
    assert abs((plain[4][0, ..., 3] >= cutoff).mean() - wanted[0]) > 0.05

    weighted = chain(
        api,
        "rgba_float32",
        premultiplied(texels),
        fields | {"alpha": "premultiplied"},
        alpha_coverage=cutoff,
    )
    assert_allclose(unpremultiplied(weighted[2]), kept[2], rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    "name", ["rgba_unorm16", "rgb_snorm16", "rg_unorm16", "rgb_float32", "srgb_unorm8"]
)
def test_normals_stay_unit_vectors(api, rng, name):
    format, normals = Format(name), rng.normal(size=(6, 10, 3)) * [1, 1, 0] + [0, 0, 1]
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    gain, shift = (0.5, 0.5) if format.number == "unorm" else (1, 0)
    colors = np.concatenate([normals * gain + shift, rng.random((6, 10, 1))], -1)
    level = chain(api, name, format.write(colors), {"alpha": "straight"}, normal_map=True)[1]
    mean = resize(normals, (3, 5), "box")
    expected = (mean / np.linalg.norm(mean, axis=-1, keepdims=True) * gain + shift)[
        ..., : level.shape[-1]
    ]
    step = 0 if format.number == "float" else 1 / format.greatest[0]
    assert_allclose(level[..., :3] * (step or 1), expected, rtol=0, atol=2 * step or 2e-6)


def test_opposite_normals_give_the_flat_one(api):
    level = chain(api, "rgb_float32", np.float32([[[1, 0, 0], [-1, 0, 0]]]), normal_map=True)[1]
    assert level.tolist() == [[[0, 0, 1]]]


def test_a_view_rebuilds_only_its_own_levels_and_layers(api):
    image = api.image("r_uint8", 4, layers=2, levels=3)
    api.write(image, [1, 3, 10, 30], level=1)
    api.run(mipmaps(api.view(image, level=1, layer=1, label="test")), mipmaps(api.surface(image)))
    assert list(api.read(image, level=2)) == [0, 20]


@pytest.mark.parametrize(
    ("format", "options", "code", "field"),
    [
        ("rgb_unorm8", {"alpha_coverage": 0.5}, "format_unsupported", "alpha_coverage"),
        ("rgba_unorm8", {"alpha_coverage": 128}, "invalid_value", "alpha_coverage"),
        ("r_unorm8", {"normal_map": True}, "format_unsupported", "normal_map"),
        ("r_unorm8", {"address": "clamp_to_border"}, "invalid_value", "address"),
    ],
)
def test_illegal_options(api, format, options, code, field):
    refused(api.try_run(mipmaps(api.image(format, 4, 4, levels=2), **options)), 422, code, field)
