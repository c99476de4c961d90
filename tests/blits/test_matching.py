"""The claims of docs/matching.md. Its examples are taken from the page itself."""

import io
import json
import re
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image, ImageCms, ImageOps
from scipy import ndimage

from tests.blits.test_filters import PILLOW
from tests.support.client import as_file, blit, from_npy, side
from tests.textures.test_warp import TO_CENTRES, centres, warped

PAGE = (Path(__file__).parents[2] / "docs/matching.md").read_text()
IMAGENET, LETTERBOX = map(json.loads, re.findall(r"```json\n(.*?)```", PAGE, re.S))
[CENTRE_CROP] = re.findall(r"```python\n(.*?)```", PAGE, re.S)
SMALLER, LARGER = (19, 13), (67, 59)


def matches(ours, theirs):
    theirs = np.asarray(theirs)
    assert_allclose(np.float64(ours), theirs, rtol=0, atol=1 if theirs.dtype == np.uint8 else 1e-4)


def distance(ours, theirs):
    return abs(np.float64(ours) - np.asarray(theirs)).max()


def from_file(api, file, format, size, command=None, shape=None, inputs=None, **options):
    out = {"format": format, "width": size[0], "height": size[1], **(shape or {})}
    answer = api.run(
        command or blit("$photo", "$out", **options),
        files={"photo": file},
        inputs={"photo": inputs or {}},
        temps={"out": out},
        result={"image": "$out", "as": "npy"},
    )
    return from_npy(answer)


def decoded(file):
    return cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR)


@pytest.fixture
def photo(rng):
    return rng.integers(0, 256, (30, 44, 3), np.uint8)


@pytest.fixture
def values(rng):
    return rng.random((30, 44), np.float32)


@pytest.fixture
def scaled(api, values):
    src = api.image_of("r_float32", values[..., None])
    return lambda size, **options: api.blitted(src, "r_float32", *size, **options)[..., 0]


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_the_first_example(api, rng, mode):
    picture = Image.fromarray(rng.integers(0, 256, (150, 300, 3), np.uint8)).convert(mode)
    tensor = from_npy(
        api.run(
            *IMAGENET["commands"],
            files={"photo": as_file(picture)},
            **{name: IMAGENET[name] for name in ("inputs", "temps", "result")},
        )
    )
    mean, std = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
    codes = (tensor.transpose(1, 2, 0) * std + mean) * 255
    matches(codes.round(), picture.convert("RGB").resize((224, 224), Image.BILINEAR))


def test_only_blitd_averages_light(api):
    pair = np.uint8([[[0] * 3, [255] * 3]])
    assert (from_file(api, as_file(pair), "srgb_unorm8", (1, 1)) == 188).all()
    for averaged in [
        from_file(api, as_file(pair), "rgb_unorm8", (1, 1)),
        from_file(api, as_file(pair), "srgb_unorm8", (1, 1), inputs={"transfer": "data"}),
        Image.fromarray(pair).resize((1, 1), Image.BILINEAR),
        cv2.resize(pair, (1, 1)),
    ]:
        assert (np.asarray(averaged) == 128).all()


def test_only_blitd_follows_a_profile(api, photo):
    icc = bytes(imagecodecs.cms_profile("adobergb"))
    file, srgb = as_file(photo, icc_profile=icc), ImageCms.createProfile("sRGB")
    converted = from_file(api, file, "rgb_unorm8", (44, 30))
    matches(converted, ImageCms.profileToProfile(Image.fromarray(photo), io.BytesIO(icc), srgb))
    assert distance(converted, photo) > 20
    plain = from_file(api, file, "rgb_unorm8", (44, 30), inputs={"transfer": "data"})
    assert_array_equal(plain, Image.open(io.BytesIO(file)))
    assert_array_equal(plain[..., ::-1], decoded(file))


def test_orientation_and_channel_order(api, photo):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    file = as_file(photo, "JPEG", exif=exif)
    assert Image.open(io.BytesIO(file)).size == (44, 30)
    upright = from_file(api, file, "rgb_unorm8", (30, 44), inputs={"transfer": "data"})
    matches(upright, ImageOps.exif_transpose(Image.open(io.BytesIO(file))))
    matches(from_file(api, file, "rgb_unorm8", (30, 44), swizzle="bgra"), decoded(file))


def test_pillow_weights_by_alpha_and_opencv_does_not(api):
    pair = np.uint8([[[255, 0, 0, 255], [0, 255, 0, 0]]])
    weighted, plain = (
        from_file(api, as_file(pair), "rgba_unorm8", (1, 1), inputs={"alpha": alpha})
        for alpha in ("straight", "data")
    )
    matches(weighted, Image.fromarray(pair).resize((1, 1), Image.BILINEAR))
    matches(plain, cv2.resize(pair, (1, 1)))
    assert distance(weighted, plain) > 100


@pytest.mark.parametrize("size", [SMALLER, LARGER], ids=str)
def test_the_table_of_filters(scaled, values, size):
    for filter in "triangle", "cubic", "lanczos3":
        matches(scaled(size, filter=filter), Image.fromarray(values).resize(size, PILLOW[filter]))
    matches(scaled(size, filter="linear"), cv2.resize(values, size, interpolation=cv2.INTER_LINEAR))


def test_box(scaled, values):
    matches(scaled((11, 10), filter="box"), Image.fromarray(values).resize((11, 10), Image.BOX))
    matches(
        scaled(SMALLER, filter="box"), cv2.resize(values, SMALLER, interpolation=cv2.INTER_AREA)
    )


def test_opencvs_linear_does_not_antialias(scaled, values):
    assert distance(scaled(SMALLER, filter="triangle"), cv2.resize(values, SMALLER)) > 0.1


def test_opencvs_cubic_and_lanczos_are_other_filters(api, scaled, values):
    """At a quarter of a texel past the first zero, the cubic's weight is 9a/64."""
    impulse = np.float32([[0, 0, 0, 1, 0, 0, 0]])
    ours = api.blitted(
        api.image_of("r_float32", impulse[..., None]), "r_float32", 14, 1, filter="cubic"
    )
    theirs = cv2.resize(impulse, (14, 1), interpolation=cv2.INTER_CUBIC)
    assert_allclose([ours.min() * 64 / 9, theirs.min() * 64 / 9], [-0.5, -0.75], atol=1e-5)
    lanczos4 = cv2.resize(values, LARGER, interpolation=cv2.INTER_LANCZOS4)
    assert distance(scaled(LARGER, filter="lanczos3"), lanczos4) > 0.01


def test_overshoot_is_saturated_in_8_bits_or_by_clamp(api, rng):
    stripes = np.tile(rng.choice(np.uint8([0, 255]), 20), (20, 1))
    file, size = as_file(stripes), (47, 47)
    theirs = Image.fromarray(stripes).resize(size, Image.BICUBIC)
    assert from_file(api, file, "r_float32", size, filter="cubic").max() > 1.05
    matches(from_file(api, file, "r_unorm8", size, filter="cubic")[..., 0], theirs)
    matches(
        from_file(api, file, "r_float32", size, filter="cubic", clamp=[0, 1])[..., 0] * 255, theirs
    )

    checks = stripes ^ stripes.T
    ours = from_file(api, as_file(checks), "r_unorm8", size, filter="cubic")[..., 0]
    assert distance(ours, Image.fromarray(checks).resize(size, Image.BICUBIC)) > 1


@pytest.mark.parametrize("size", [SMALLER, LARGER], ids=str)
def test_nearest(api, rng, size):
    """With these sides, no corner but the first lies between two texels, and no centre does."""
    (width, height), values = size, rng.random((31, 43), np.float32)
    src = api.image_of("r_float32", values[..., None])
    centred, shifted = (
        api.blitted(src, "r_float32", *size, filter="nearest", rects=rects)[..., 0]
        for rects in (None, [[-43 / width / 2, -31 / height / 2, 43, 31]])
    )
    assert_array_equal(centred, Image.fromarray(values).resize(size, Image.NEAREST))
    assert_array_equal(centred, cv2.resize(values, size, interpolation=cv2.INTER_NEAREST_EXACT))
    assert_array_equal(shifted, cv2.resize(values, size, interpolation=cv2.INTER_NEAREST))
    assert distance(centred, shifted) > 0.5


def test_nearest_takes_the_later_of_two_texels(scaled, values):
    assert_array_equal(scaled((22, 15), filter="nearest"), values[1::2, 1::2])
    shifted = scaled((22, 18), filter="nearest", rects=[[-1, -30 / 18 / 2, 44, 30]])
    assert_array_equal(shifted, values[np.arange(18) * 30 // 18, ::2])


def test_pixel_centres(api, rng, values):
    image = api.image_of("r_float32", values[..., None])
    sampler = {"filter": "linear", "address": "clamp_to_border", "border_color": [0] * 4}

    def ours(**how):
        return warped(api, {"image": image, "sampler": sampler}, 20, 16, "r_float32", **how)[..., 0]

    matrix = np.array([[1.25, 0.25, 3.5], [-0.25, 1.125, 7.25], [0, 0, 1]])
    affine = Image.fromarray(values).transform(
        (20, 16), Image.AFFINE, matrix[:2].ravel(), Image.BILINEAR
    )
    matches(ours(matrix=matrix), affine)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    opencv = cv2.warpAffine(values, matrix[:2], (20, 16), flags=flags)
    matches(ours(matrix=TO_CENTRES @ matrix @ np.linalg.inv(TO_CENTRES)), opencv)

    points = np.float32(rng.integers(-64, 1400, (16, 20, 2)) / 32)
    remapped = cv2.remap(values, points, None, cv2.INTER_LINEAR)
    matches(ours(map=api.image_of("rg_float32", points + 0.5)), remapped)

    # This is how PyTorch defines `grid_sample` without `align_corners`.
    grid = rng.uniform(-1.1, 1.1, (16, 20, 2)).astype(np.float32)
    indices = ((grid + 1) * [44, 30] - 1) / 2
    sampled = ndimage.map_coordinates(values, indices.T[::-1], order=1, mode="grid-constant").T
    halved = [[0.5, 0, 0.5], [0, 0.5, 0.5]]
    matches(ours(map=api.image_of("rg_float32", grid), matrix=halved, units="normalized"), sampled)


def test_a_box_is_a_crop_and_a_rect_is_pillows_box(api, scaled, values):
    picture, size = Image.fromarray(values), (9, 8)
    box = side(api.image_of("r_float32", values[..., None]), origin=[5, 3], extent=[25, 20])
    cropped = api.blitted(box, "r_float32", *size)[..., 0]
    matches(cropped, picture.crop((5, 3, 30, 23)).resize(size, Image.BILINEAR))
    larger = api.blitted(box, "r_float32", *LARGER, filter="linear")[..., 0]
    matches(larger, cv2.resize(values[3:23, 5:30], LARGER))
    rect = scaled(size, rects=[[5, 3, 25, 20]])
    matches(rect, picture.resize(size, Image.BILINEAR, (5, 3, 30, 23)))
    assert distance(rect, cropped) > 0.01


def test_roi_align_takes_one_bilinear_sample_at_each_centre(scaled, values):
    x, y, w, h = rect = [0.2, 3.7, 30.1, 26.3]
    indices = centres(40, 7)[..., :2] * [w / 40, h / 7] + [x, y] - 0.5
    aligned = ndimage.map_coordinates(values, indices.T[::-1], order=1, mode="nearest").T
    matches(scaled((40, 7), filter="linear", rects=[rect]), aligned)


@pytest.mark.parametrize(("size", "resized"), [((500, 375), (341, 256)), ((99, 131), (256, 338))])
def test_resize_and_centre_crop(api, rng, size, resized):
    picture = Image.fromarray(rng.integers(0, 256, (*size[::-1], 3), np.uint8))
    left, top = (round((it - 224) / 2) for it in resized)
    theirs = picture.resize(resized, Image.BILINEAR).crop((left, top, left + 224, top + 224))
    exec(CENTRE_CROP, page := {})
    rects = [page["centre_crop"](*size)]
    matches(from_file(api, as_file(picture), "rgb_unorm8", (224, 224), rects=rects), theirs)


def test_cover_crops_to_whole_texels(scaled, values):
    square = Image.fromarray(values).crop((7, 0, 37, 30))
    matches(scaled((12, 12), fit="cover"), square.resize((12, 12), Image.BILINEAR))


@pytest.mark.parametrize("size", [(100, 61), (37, 90), (20, 20)], ids=str)
def test_a_yolo_letterbox(api, rng, size):
    photo = rng.integers(0, 256, (*size[::-1], 3), np.uint8)
    inner = [round(it * 64 / max(size)) for it in size]
    (left, right), (top, bottom) = (
        (round((64 - it) / 2 - 0.1), round((64 - it) / 2 + 0.1)) for it in inner
    )
    theirs = cv2.copyMakeBorder(
        cv2.resize(photo, inner), top, bottom, left, right, cv2.BORDER_CONSTANT, value=(114,) * 3
    )
    matches(from_file(api, as_file(photo), "rgb_unorm8", (64, 64), LETTERBOX), theirs)


def test_how_a_letterbox_rounds(api):
    def rows(size, side):
        file = as_file(np.zeros(size[::-1], np.uint8))
        return list(from_file(api, file, "r_unorm8", (side, side), LETTERBOX)[:, 0, 0] == 0)

    assert rows((8, 5), 4) == [True, True, True, False]
    assert rows((4, 1), 4) == [False, True, False, False]
    assert np.asarray(ImageOps.pad(Image.new("L", (4, 1)), (4, 4), color=114))[2, 0] == 0
