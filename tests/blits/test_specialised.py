"""Builds for one request's formats and steps, held to the same references as the general build.

There are too many to try all, and each takes a second or two to compile. So a seeded sample is
drawn, which BLITD_TEST_SAMPLE can enlarge.
"""

import os
import random

import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.reference.filters import premultiplied, resize, unpremultiplied, weights
from tests.reference.formats import NAMES, Format, on_color, to_linear, to_srgb
from tests.support.client import blit, mipmaps, side
from tests.support.nearest import assert_nearest

SAMPLE = int(os.environ.get("BLITD_TEST_SAMPLE", 4))
# Depth formats need geometries of their own.
ANY = [name for name in NAMES if not name.startswith("depth")]
# Each takes a way through the kernels that the others do not.
ALWAYS = ["r_unorm8", "rgb_unorm16", "srgba_unorm8", "rg_float16", "r_float32"]
NODATA = 7


def drawn(purpose, always=ALWAYS):
    return [*always, *random.Random(purpose).sample(sorted(set(ANY) - set(always)), SAMPLE)]


def meaning(format):
    return {"alpha": "straight" if format.is_srgb else "data"}


def random_texels(rng, format, *shape):
    """Floats lie from 0 to 1, and no alpha is so near 0 that a filter's lobes could cancel it."""
    if format.number == "float":
        return format.pack(rng.random((*shape, len(format.channels))))
    texels = format.random(rng, *shape)
    if format.is_srgb:
        texels[..., 3:] |= 0x80
    return texels


def scaled(format, texels, shape, filter, present=None):
    """Colours, with NaN where the texels that are `present` say too little."""
    colors = format.read(texels)
    if format.is_srgb:
        colors = premultiplied(on_color(to_linear, colors))
    if present is None:
        colors = resize(colors, shape, filter)
    else:
        down, across = map(weights, [filter] * 2, present.shape, shape)
        weight, magnitude = down @ present @ across.T, abs(down) @ present @ abs(across).T
        weight = np.where(weight > 0.2 * magnitude + 1e-12, weight, np.nan)
        colors = resize(np.where(present[..., None], colors, 0), shape, filter) / weight[..., None]
    return on_color(to_srgb, unpremultiplied(colors)) if format.is_srgb else colors


def blitted_into_a_box(api, rng, src, format, shape, **options):
    """The box's texels before and after, having checked that none around it has changed."""
    before = random_texels(rng, format, shape[0] + 2, shape[1] + 9)
    dst = api.image_of(format.name, before, **meaning(format))
    api.run(blit(src, side(dst, origin=[3, 1], extent=shape[::-1]), **options))
    after, box = format.texels(api.read(dst), *before.shape[:2]), np.s_[1:-1, 3:-6]
    outside = np.ones(before.shape, bool)
    outside[box] = False
    assert_array_equal(after[outside], before[outside])
    return before[box], after[box]


def in_a_box(api, format, texels):
    padded = np.pad(texels, [(1, 1), (5, 2), (0, 0)], constant_values=0xFF)
    image = api.image_of(format.name, padded, **meaning(format))
    return side(image, origin=[5, 1], extent=texels.shape[1::-1])


@pytest.mark.parametrize("name", drawn("scaling"))
def test_scaling(api, rng, name):
    format = Format(name)
    texels = random_texels(rng, format, 404, 1092)
    src = in_a_box(api, format, texels)
    for filter, shape in [
        ("linear", (303, 819)),
        ("triangle", (431, 1301)),
        ("triangle", (11, 15)),
        ("cubic", (122, 331)),
        ("lanczos3", (303, 1092)),
        ("lanczos3", (606, 1638)),
        ("box", (202, 546)),
        ("box", (101, 273)),
        ("box", (133, 1500)),
    ]:
        _, result = blitted_into_a_box(api, rng, src, format, shape, filter=filter)
        assert_nearest(format, result, scaled(format, texels, shape, filter))


@pytest.mark.parametrize("name", ["r_float32", "rgba_float16", "r_sint16"])
def test_scaling_around_missing_texels(api, rng, name):
    format, present = Format(name), rng.random((400, 900)) > 0.0001
    present[100:180, 300:700] = False
    texels = random_texels(rng, format, *present.shape)
    marker = np.nan if format.number == "float" else NODATA
    present &= format.codes(texels)[..., 0] != NODATA
    texels[~present] = format.pack(np.full(len(format.channels), marker))
    src, options = in_a_box(api, format, texels), {"nodata": NODATA} if format.is_integer else {}
    for filter, shape in ("linear", (300, 677)), ("box", (200, 450)), ("cubic", (121, 273)):
        _, result = blitted_into_a_box(api, rng, src, format, shape, filter=filter, **options)
        # What is left of the weights may be a fifth of them.
        assert_nearest(format, result, scaled(format, texels, shape, filter, present), marker, 1e-5)


@pytest.mark.parametrize("filter", ["box", "linear"])
def test_a_mean_that_negative_alphas_push_out_of_range_saturates(api, filter):
    texels = np.tile(np.int8([[100, -100, 0, 127], [0, 0, 0, -125]]), (512, 256, 1))
    src = api.image_of("rgba_snorm8", texels, alpha="straight")
    result = api.blitted(src, "rgba_snorm8", 256, 256, {"alpha": "straight"}, filter=filter)
    assert_array_equal((result == [127, -127, 0, 1]).all(-1), True)


def test_an_infinity_reaches_only_the_texels_that_it_has_weight_in(api, rng):
    format, values = Format("r_float32"), np.ones((603, 603, 1))
    values[301, 301] = np.inf
    src = in_a_box(api, format, format.pack(values))
    for filter in ("linear", "triangle", "box"):
        _, result = blitted_into_a_box(api, rng, src, format, (201, 201), filter=filter)
        assert np.argwhere(~np.isfinite(format.codes(result))).tolist() == [[100, 100, 0]]


@pytest.mark.parametrize(
    ("name", "target", "filter", "shape"),
    [
        ("sbgra_unorm8", "rgba_float32", "cubic", (224, 224)),
        ("r_unorm16", "rgb_float32", "lanczos3", (4, 9)),
        ("rgb_unorm8", "rgb_float32", "linear", (500, 333)),
    ],
)
def test_scaling_into_another_format_with_a_turn(api, rng, name, target, filter, shape):
    format = Format(name)
    texels = random_texels(rng, format, 300, 500)
    fields = meaning(format) | {"transfer": "srgb" if format.is_srgb else "data"}
    result = api.blitted(
        in_a_box(api, format, texels), target, *shape, fields, filter=filter, rotate=90
    )
    wanted = np.rot90(scaled(format, texels, shape, filter), -1)[..., : result.shape[-1]]
    assert_allclose(result, wanted, rtol=0, atol=2e-6)


@pytest.mark.parametrize("name", drawn("mipmaps", [*ALWAYS, "rgb_ufloat999e5"]))
def test_each_mip_level_is_made_from_the_one_before(api, rng, name):
    format = Format(name)
    larger = random_texels(rng, format, 2, 96, 2112)
    image = api.image_of(name, larger, layers=2, levels="all", **meaning(format))
    api.run(mipmaps(image))
    for level in range(1, 12):
        shape = max(1, 96 >> level), 2112 >> level
        smaller = format.texels(api.read(image, level=level), 2, *shape)
        for made, source in zip(smaller, larger, strict=True):
            assert_nearest(format, made, scaled(format, source, shape, "box"))
        larger = smaller


@pytest.mark.parametrize("name", drawn("turns", ["r_unorm8", "rgb_unorm8", "rgb_unorm16"]))
def test_flips_and_turns_keep_every_bit(api, rng, name):
    format = Format(name)
    texels = format.random(rng, 131, 1031)
    src = in_a_box(api, format, texels)
    for options, wanted in [
        ({"flip": "x"}, texels[:, ::-1]),
        ({"flip": "y"}, texels[::-1]),
        ({"rotate": 90}, np.rot90(texels, -1)),
        ({"rotate": 270}, np.rot90(texels)),
    ]:
        _, result = blitted_into_a_box(api, rng, src, format, wanted.shape[:2], **options)
        assert_array_equal(result, wanted)


def convertible_pairs():
    """Both integers or neither, and with no curve or luma between them."""
    plain = [it for it in ANY if not it.startswith(("s", "luminance"))]
    draw = random.Random("conversions")
    for source in draw.sample(plain, SAMPLE):
        yield (
            source,
            draw.choice([it for it in plain if Format(it).is_integer == Format(source).is_integer]),
        )


@pytest.mark.parametrize(
    ("source", "target", "swizzle"),
    [
        ("rgb_unorm8", "rgba_unorm8", "rgba"),
        ("argb_unorm8", "bgr_unorm8", "a1rg"),
        ("rgb_unorm8", "rgb_float32", "rgba"),
        ("r_float32", "r_float16", "rgba"),
        ("rgba_float16", "rgb_unorm8", "ga0r"),
        *((*pair, "rgba") for pair in convertible_pairs()),
    ],
)
def test_converting(api, rng, source, target, swizzle):
    source, target = Format(source), Format(target)
    texels = source.random(rng, 33, 4099)
    src = in_a_box(api, source, texels)
    _, result = blitted_into_a_box(api, rng, src, target, (33, 4099), swizzle=swizzle)
    colors = source.read(texels)
    colors = colors if source.is_integer else colors.astype(np.float32)
    colors = np.dstack([colors, np.zeros((33, 4099)), np.ones((33, 4099))])
    wanted = target.write(colors[..., ["rgba01".index(it) for it in swizzle]])
    assert_array_equal(target.codes(result), target.codes(wanted))


@pytest.mark.parametrize("name", ["srgba_unorm8", "rgba_float16"])
def test_over(api, rng, name):
    format = Format(name)
    texels = random_texels(rng, format, 70, 2001)
    below, result = blitted_into_a_box(
        api, rng, in_a_box(api, format, texels), format, (70, 2001), blend="over"
    )
    to, back = (to_linear, to_srgb) if format.is_srgb else (np.array, np.array)
    upper, lower = (premultiplied(on_color(to, format.read(it))) for it in (texels, below))
    wanted = on_color(back, unpremultiplied(upper + lower * (1 - upper[..., 3:])))
    assert_nearest(format, result, wanted)


@pytest.mark.parametrize(
    ("filter", "side_length"),
    [("linear", 56), ("triangle", 56), ("box", 20), ("nearest", 80), ("cubic", 3)],
)
def test_a_run_of_crops(api, rng, filter, side_length):
    format, count = Format("srgb_unorm8"), 20
    texels = random_texels(rng, format, 200, 300)
    src = api.image_of(format.name, texels)
    dst = api.image(format.name, side_length, side_length, layers=count)
    sizes = (
        [(4, 4)] * count
        if filter == "cubic"
        else [(60, 40), *rng.integers(21, 160, (count - 1, 2)).tolist()]
    )
    crops = [([n, 2 * n], list(size)) for n, size in enumerate(sizes)]
    api.run(
        *(
            blit(
                side(src, origin=origin, extent=extent),
                side(dst, origin=[0, 0, layer], extent=[side_length, side_length, 1]),
                filter=filter,
            )
            for layer, (origin, extent) in enumerate(crops)
        )
    )
    for result, ((x, y), (width, height)) in zip(api.array(dst), crops, strict=True):
        crop = texels[y : y + height, x : x + width]
        assert_nearest(format, result, scaled(format, crop, result.shape[:2], filter))


def test_many_sizes_from_one_long_row(api, rng):
    """Weights are computed on the device, so no size costs the host a table of them."""
    format, widths = Format("r_float32"), range(2000, 2200)
    texels = random_texels(rng, format, 1, 65536)
    src, dst = api.image_of(format.name, texels), api.image(format.name, widths[-1], len(widths))
    boxes = [side(dst, origin=[0, y], extent=[width, 1]) for y, width in enumerate(widths)]
    worker = psutil.Process(api.device()["worker_pid"])
    api.run(blit(src, boxes[0], filter="lanczos3"))
    before = worker.memory_info().rss
    api.run(*(blit(src, box, filter="lanczos3") for box in boxes))
    assert worker.memory_info().rss - before < 64 << 20
    # The usual reference would need a matrix of a gigabyte.
    centres = (np.arange(100, 110) + 0.5) * 65536 / widths[-1]
    x = (np.arange(65536) + 0.5 - centres[:, None]) * widths[-1] / 65536
    taps = np.where(abs(x) < 3, np.sinc(x) * np.sinc(x / 3), 0)
    wanted = taps @ format.codes(texels)[0, :, 0] / taps.sum(1)
    assert_allclose(api.array(dst)[-1, 100:110, 0], wanted, rtol=0, atol=2e-6)


def test_blits_of_a_run_that_overlap_keep_their_order(api, rng):
    values = np.arange(1, 201, dtype=np.uint8)[None, :, None]
    src, dst = api.image_of("r_uint8", values), api.image("r_uint8", 200, 50)
    wanted, commands = np.zeros((50, 200, 1), np.uint8), []
    for n in range(200):
        x, y, width, height = (
            *rng.integers(0, [190, 40]).tolist(),
            *rng.integers(2, 9, 2).tolist(),
        )
        wanted[y : y + height, x : x + width] = values[0, n]
        commands.append(
            blit(
                side(src, origin=[n], extent=[1]), side(dst, origin=[x, y], extent=[width, height])
            )
        )
    api.run(*commands)
    assert_array_equal(api.array(dst), wanted)
