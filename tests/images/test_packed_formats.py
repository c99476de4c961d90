"""WebGPU's packed formats, where they differ from the others."""

import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.reference.formats import Format
from tests.reference.packed_floats import values_of
from tests.support.client import blit, compute, fill, mipmaps, ok, opened
from tests.support.texture_files import dds, ktx2, parsed_ktx2

FLOATS = ["rgb_ufloat111110", "rgb_ufloat999e5"]
ONE = 0x3F800000


@pytest.mark.parametrize(
    ("name", "color", "word"),
    [
        ("rgb10a2unorm", [1, 0, 0.5, 2 / 3], 1023 | 512 << 20 | 2 << 30),
        ("rg11b10ufloat", [1, 1e9, 2**-19], 15 << 6 | 0x7BF << 11 | 1 << 22),
        ("rgb9e5ufloat", [1, 0.5, 2**-9], 256 | 128 << 9 | 1 << 18 | 16 << 27),
        ("rgb9e5ufloat", [511.5, 0, -1], 256 | 25 << 27),
    ],
)
def test_words_worked_out_from_the_specification(api, name, color, word):
    image = api.image(name, 1, 1)
    api.run(fill(image, color))
    assert api.read(image) == struct.pack("<I", word)


@pytest.mark.parametrize("name", FLOATS)
def test_floats_round_once_at_every_tie(api, name):
    # Numbers of 11 bits include every stored value, and every tie between two of them.
    ties = values_of(10)[: 31 << 10].astype(np.float32)
    values = np.stack([np.nextafter(ties, 0), ties, np.nextafter(ties, np.inf), ties / 4])
    colors = np.stack([values, np.roll(values, 1, 0), np.roll(values, 700, 1)], -1)
    # One size takes the general build, and the other its own.
    for texels in colors, np.tile(colors, (2, 1, 1)):
        image = api.image(name, *texels.shape[1::-1])
        api.run(blit(api.image_of("rgb_float32", texels), image))
        assert api.read(image) == Format(name).pack(texels.astype(float)).tobytes()


@pytest.mark.parametrize("name", FLOATS)
def test_a_fill_of_one_channel_keeps_the_others(api, name):
    image = api.image_of(name, Format(name).pack(np.array([[[1, 2, 0.25], [3, 0.5, 96]]])))
    api.run(fill(image, [0, 40, 0], channels="g"))
    assert api.array(image).tolist() == [[[1, 40, 0.25], [3, 40, 96]]]


def test_two_bits_of_alpha_have_a_range_of_their_own(api):
    format = Format("rgba_unorm1010102")
    codes = np.array([[[1023, 0, 0, 3], [0, 900, 0, 1], [0, 0, 700, 2], [5, 5, 5, 0]]])
    image = api.image_of(format.name, format.pack(codes), levels=2, alpha="straight")
    api.run(mipmaps(image))
    assert api.array(image, level=1).tolist() == [[[767, 225, 0, 2], [0, 0, 700, 1]]]
    assert_allclose(api.blitted(image, "a_float32", 2, 1, filter="box").ravel(), [2 / 3, 1 / 3])

    for options, wanted in ({}, [255, 85, 170, 0]), ({"window": [1, 2]}, [255, 0, 255, 0]):
        assert (
            np.array(opened(api.render(image, channel="a", **options)).convert("L"))[0].tolist()
            == wanted
        )
    picture = opened(api.render(image, window=[0, 1023]))
    assert np.array(picture)[0, :, 3].tolist() == [255, 85, 170, 0]

    api.run(compute("(1, 2, 3)", image, stored=True))
    assert api.array(image)[0, 0].tolist() == [1, 2, 3, 3]


@pytest.mark.parametrize(
    ("name", "dxgi", "vulkan", "widened"),
    [
        ("rgba_unorm1010102", 24, 64, "rgba_unorm16"),
        ("rgb_ufloat111110", 26, 122, "rgb_float16"),
        ("rgb_ufloat999e5", 67, 123, "rgb_float16"),
    ],
)
def test_other_programs_files_widen_unless_the_format_is_named(
    api, rng, name, dxgi, vulkan, widened
):
    format = Format(name)
    texels = format.write(rng.random((3, 5, 4)) ** 8 * (1000 if format.is_packed_float else 1))
    for file in dds(texels, 5, 3, dxgi), ktx2([texels], vulkan, 5, 3):
        assert api.imported(file)["format"] == widened
        assert api.read(api.imported(file, format=name)["id"]) == texels.tobytes()

    url = f"/v1/images/{api.image_of(name, texels)}/export"
    assert ok(api.get(f"{url}.dds")).content[128] == dxgi
    assert parsed_ktx2(ok(api.get(f"{url}.ktx2")).content).format == vulkan
    for extension in "tif", "exr" if format.is_packed_float else "png":
        file = ok(api.get(f"{url}.{extension}")).content
        assert api.read(api.imported(file, format=name)["id"]) == texels.tobytes()


@pytest.mark.parametrize(
    ("name", "samples"),
    [
        ("rgb10a2unorm", [*((10 * i, 9, i, 0, 1023) for i in range(3)), (30, 1, 15, 0, 3)]),
        ("rg11b10ufloat", [(0, 10, 0x80, 0, ONE), (11, 10, 0x81, 0, ONE), (22, 9, 0x82, 0, ONE)]),
        (
            "rgb9e5ufloat",
            [it for i in range(3) for it in [(9 * i, 8, i, 0, 8448), (27, 4, 0x20 | i, 15, 31)]],
        ),
    ],
)
def test_ktx2_descriptors(api, name, samples):
    file = parsed_ktx2(ok(api.get(f"/v1/images/{api.image(name, 2, 2)}/export.ktx2")).content)
    assert list(struct.iter_unpack("<HBB4xII", file.descriptor[28:])) == samples
