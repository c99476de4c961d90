"""Every format, against the reference and against what NVIDIA's OpenCL stored and read."""

import base64
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.reference.formats import FORMATS, NAMES, Format, on_color, to_linear, to_srgb
from tests.support.client import blit, copy, fill, ok, refused, side

RECORDED = json.loads((Path(__file__).parents[1] / "vectors/formats.json").read_text())["formats"]
# The commonest format has kernels of its own, which a sample must not miss.
every_format = pytest.mark.parametrize(
    "format",
    [pytest.param(it, marks=[pytest.mark.quick] * (it.name == "rgba_unorm8")) for it in FORMATS],
    ids=str,
)


def awkward_colors(format, rng, count):
    """Colours in and out of range, on rounding ties, and not finite."""
    reach = float(format.greatest[0]) if format.is_integer else 1
    colors = rng.uniform(-1.3, 1.3, (count, 4)) * reach
    ties = (rng.integers(0, 200, (count // 4, 4)) + 0.5) * reach / float(format.greatest[0])
    colors[-len(ties) :] = ties
    colors[:9] = np.array([0, 1, -1, 0.5, np.nan, np.inf, -np.inf, 1e30, 1e-7])[:, None]
    return colors.astype(np.float32)


def test_the_list_has_every_format_and_no_other(api):
    listed = {it["name"]: it for it in ok(api.get("/v1/formats")).json()["items"]}
    assert len(NAMES) == 150
    assert {name: it["element_size"] for name, it in listed.items()} == {
        format.name: format.size for format in FORMATS
    }
    assert listed["srgba_unorm8"]["aliases"] == ["rgba8unorm-srgb"]
    assert listed["r_uint8"]["capabilities"] == ["read", "write"]
    depths = ok(api.get("/v1/formats?geometry=2D_DEPTH")).json()["items"]
    assert {it["name"] for it in depths} == {name for name in NAMES if name.startswith("depth")}


@every_format
def test_fill(api, rng, format):
    colors = awkward_colors(format, rng, 24).astype(float)
    before = format.random(rng, 25, 23)
    image = api.image_of(format.name, before)
    api.run(
        *(
            fill(side(image, origin=[1, y], extent=[21, 1]), list(color))
            for y, color in enumerate(colors)
        )
    )
    texels = format.write(on_color(to_srgb, colors) if format.is_srgb else colors)
    if format.has_stencil:
        texels[:, format.bits[0] // 8] = np.clip(np.rint(np.nan_to_num(colors[:, 1])), 0, 255)
    expected = before.copy()
    expected[:24, 1:22] = texels[:, None]
    assert_array_equal(format.texels(api.read(image), 25, 23), expected)


@every_format
def test_export_conversion_to_float32_and_copy(api, rng, format):
    source, target = format.random(rng, 9, 67), format.random(rng, 11, 41)
    source[0, :4] = np.array([0, 0xFF, 0x80, 0x7F])[:, None]
    src, dst = api.image_of(format.name, source), api.image_of(format.name, target)

    stored = format.codes(source)
    if format.has_stencil:
        stored = np.concatenate([stored, source[..., [format.bits[0] // 8]]], axis=-1)
    assert_array_equal(api.array(src), stored)

    correctly_rounded = format.read(source).astype(np.float32)
    assert_array_equal(api.blitted(src, "rgba_float32", 67, 9), correctly_rounded)

    command = copy(side(src, origin=[2, 1], extent=[33, 7]), side(dst, origin=[5, 3]))
    target[3:10, 5:38] = source[1:8, 2:35]
    assert api.run(command, result={"image": dst}).content == target.tobytes()


@every_format
def test_from_float32_rounds_to_even(api, rng, format):
    colors = awkward_colors(format, rng, 512)
    if format.order == "luminance":
        colors = np.nan_to_num(colors, posinf=2, neginf=-2)[:, [0, 0, 0, 3]]
    result = api.run(
        blit(api.image_of("rgba_float32", colors[None]), "$out"),
        temps={"out": {"format": format.name, "width": 512, "height": 1}},
        result={"image": "$out"},
    )
    assert_array_equal(
        format.codes(format.texels(result.content)), format.codes(format.write(colors))
    )


@pytest.mark.parametrize("name", ["r_unorm16", "r_snorm16", "r_float16"])
def test_every_16_bit_code_converts_exactly_both_ways(api, name):
    format = Format(name)
    texels = np.arange(65536, dtype="<u2").view(np.uint8).reshape(256, 256, 2)
    floats, back = api.image("r_float32", 256, 256), api.image(name, 256, 256)
    api.run(blit(api.image_of(name, texels), floats), blit(floats, back))
    assert_array_equal(api.array(floats), format.read(texels)[..., :1].astype(np.float32))
    assert_array_equal(api.array(back), format.codes(format.write(format.read(texels))))


@pytest.mark.parametrize(
    "case", [it for it in RECORDED if it["format"] in NAMES], ids=lambda it: it["format"]
)
def test_agrees_with_nvidia(api, case):
    format = Format(case["format"])
    stored = format.texels(base64.b64decode(case["stored_base64"]))
    wide = f"rgba_{format.number}32" if format.is_integer else "rgba_float32"
    read = api.blitted(api.image_of(format.name, stored[None]), wide, 16, 1)
    assert_allclose(read[0], case["read"], rtol=0, atol=0 if format.is_integer else 1e-7)

    image = api.image(format.name, 16, 1)
    api.run(
        *(fill(side(image, origin=[x], extent=[1]), it) for x, it in enumerate(case["written"]))
    )
    # The driver does not round to even, so it may be one code off.
    as_codes = Format(case["format"].replace("float16", "sint16"))
    slack = 0 if format.is_integer or format.type == "float32" else 1
    ours = as_codes.codes(format.texels(api.read(image)))
    assert_allclose(ours, as_codes.codes(stored), rtol=0, atol=slack)


def test_only_orders_that_hsa_forbids_are_left_out_of_the_recording():
    assert {it["format"] for it in RECORDED} - set(NAMES) == {"bgra_snorm16", "argb_snorm16"}


def test_srgb_decodes_and_encodes_all_codes(api):
    codes = np.repeat(np.arange(256, dtype=np.uint8), 4).reshape(1, 256, 4)
    linear, back = (
        api.image("rgba_float32", 256, 1, transfer="linear"),
        api.image("sbgra_unorm8", 256, 1),
    )
    api.run(blit(api.image_of("srgba_unorm8", codes), linear), blit(linear, back))
    assert_allclose(api.array(linear), on_color(to_linear, codes / 255), rtol=0, atol=1e-7)
    assert_array_equal(api.array(back), codes)


def test_deep_srgb_uses_the_curve(api):
    codes = np.arange(65536, dtype="<u2").reshape(256, 256, 1)
    src = api.image_of("r_unorm16", codes, transfer="srgb")
    linear = api.blitted(src, "r_float32", 256, 256, {"transfer": "linear"})
    assert_allclose(linear, to_linear(codes / 65535), rtol=2e-6)
    assert linear.max() == 1


def test_32_bit_integers_never_pass_through_floats(api):
    values = np.array([[[2**32 - 1, 2**24 + 1], [2**31 - 1, 2**31]]], "<u4")
    src = api.image_of("rg_uint32", values)
    swapped = api.blitted(src, "rgb_sint32", 4, 1, swizzle="gr11")
    assert swapped[0, ::2].tolist() == [[2**24 + 1, 2**31 - 1, 1], [2**31 - 1, 2**31 - 1, 1]]
    api.run(fill(src, [2**32 - 3, 2**24 + 3]))
    assert api.array(src)[0, 0].tolist() == [2**32 - 3, 2**24 + 3]


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("RGBA_Unorm8", "rgba_unorm8"),
        ("rgba8unorm-srgb", "srgba_unorm8"),
        ("rg16float", "rg_float16"),
        ("rgb10a2unorm", "rgba_unorm1010102"),
        ("rg11b10ufloat", "rgb_ufloat111110"),
        ("rgb9e5ufloat", "rgb_ufloat999e5"),
        ("depth24plus-stencil8", "depth_stencil_unorm24"),
        ({"x": 8, "y": 8, "z": 8, "w": 8, "kind": "unsigned"}, "rgba_uint8"),
        ({"x": 16, "y": 16, "z": 0, "w": 0, "kind": "Float"}, "rg_float16"),
        ({"x": 32, "kind": "signed"}, "r_sint32"),
    ],
)
def test_other_names(api, given, name):
    assert api.info(api.image(given, 1, 1))["format"] == name


@pytest.mark.parametrize(
    "given",
    [
        "bgra_float32",
        "srgba_unorm16",
        "rgba",
        7,
        {"x": 8, "y": 16, "kind": "unsigned"},
        {"x": 8, "z": 8, "kind": "unsigned"},
        {"y": 8, "kind": "unsigned"},
        {"x": 8, "kind": "float"},
        {"x": 24, "kind": "signed"},
        {"x": "8", "kind": "signed"},
        {"x": 8, "kind": "none"},
        {"x": 8, "kind": "signed", "v": 8},
        {"kind": "signed"},
    ],
    ids=str,
)
def test_illegal_formats(api, given):
    answer = api.post("/v1/images", json={"format": given, "width": 1})
    refused(answer, 422, "format_unsupported", "format")
