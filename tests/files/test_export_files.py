"""TIFF, EXR, DDS and KTX2 files out, read by other libraries and by import again."""

import io
import struct
from math import lcm

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

from blitd.files.tiff.write import tiff_header
from blitd.model.choices import Container
from blitd.model.files.output import Output
from blitd.model.images.requests import ImageShape
from blitd.plan.images.descriptors import plan_image
from tests.reference.formats import Format
from tests.support.client import as_file, fill, mipmaps, ok, opened, query, refused
from tests.support.picture_files import from_exr, meaning
from tests.support.texture_files import parsed_ktx2

SHAPES = {
    "1d": {},
    "1d_array": {"layers": 3},
    "2d": {"height": 3},
    "2d_array": {"height": 3, "layers": 2},
    "3d": {"height": 3, "depth": 6},
}


def export(api, id, extension, **box):
    return api.get(f"/v1/images/{id}/export.{extension}", params=query(box))


def filled(api, rng, format, width=5, **fields):
    """An image of random bits, and its levels."""
    id = api.image(format, width, **fields)
    levels = [rng.bytes(len(api.read(id, level=it))) for it in range(api.info(id)["levels"])]
    for level, data in enumerate(levels):
        api.write(id, data, level=level)
    return id, levels


def check_comes_back(api, id, levels, file):
    before, after = api.info(id), api.imported(file)
    fields = ("format", "transfer", "alpha", "geometry", "width", "height", "depth", "layers")
    fields += ("cube",)
    assert [after[field] for field in fields] == [before[field] for field in fields]
    assert [api.read(after["id"], level=it) for it in range(after["levels"])] == levels


def check_ktx2(data, levels, element_size):
    file = parsed_ktx2(data)
    assert file.texels == levels
    assert (file.dfd, file.kv) == (80 + 24 * len(levels), file.dfd + file.dfd_size)
    assert list(file.keys) == sorted(file.keys)
    end = file.kv + file.kv_size
    for offset, size, uncompressed in reversed(file.index):
        assert (offset, size) == (end + -end % lcm(element_size, 4), uncompressed)
        assert not any(data[end:offset])
        end = offset + size
    assert end == len(data)
    samples = set(struct.iter_unpack("<HB13x", file.descriptor[28:]))
    assert file.descriptor[20] * 8 == element_size * 8 == sum(bits + 1 for _, bits in samples)
    is_packed = file.format in (4, 64, 122, 123)
    assert file.type_size == (element_size if is_packed else element_size // len(samples))


@pytest.mark.slow
def test_every_format_comes_back_from_a_texture_file_or_is_refused(api, rng):
    held = {"ktx2": 0, "dds": 0}
    for format in api.get("/v1/formats").json()["items"]:
        id, levels = filled(api, rng, format["name"], height=3, levels=2)
        for extension in held:
            answer = export(api, id, extension)
            if answer.status_code != 200:
                detail = refused(answer, 422, "format_unsupported")["detail"]
                ok(export(api, id, detail.partition("export it as ")[2].partition(",")[0]))
                continue
            held[extension] += 1
            check_comes_back(api, id, levels, answer.content)
            if extension == "ktx2":
                check_ktx2(answer.content, levels, format["element_size"])
    assert held == {"ktx2": 127, "dds": 121}


@pytest.mark.parametrize("extension", ["ktx2", "dds"])
@pytest.mark.parametrize("geometry", SHAPES)
def test_every_level_and_layer(api, rng, extension, geometry):
    id, levels = filled(api, rng, "luminance_unorm8", levels="all", **SHAPES[geometry])
    file = ok(export(api, id, extension)).content
    check_comes_back(api, id, levels, file)
    if extension == "ktx2":
        check_ktx2(file, levels, 1)
    else:
        count = SHAPES[geometry].get("layers", 1)
        layers = [np.frombuffer(level, np.uint8).reshape(count, -1) for level in levels]
        assert file[148 if file[84:88] == b"DX10" else 128 :] == np.hstack(layers).tobytes()


@pytest.mark.parametrize("transfer", ["data", "srgb", "linear"])
@pytest.mark.parametrize("alpha", ["data", "straight", "premultiplied"])
def test_transfer_and_alpha_are_recorded(api, rng, transfer, alpha):
    id, levels = filled(api, rng, "rgba_unorm8", height=3, transfer=transfer, alpha=alpha)
    ktx2, dds = (ok(export(api, id, extension)).content for extension in ("ktx2", "dds"))
    for file in (ktx2, dds):
        check_comes_back(api, id, levels, file)
    # Other programs read the containers' own fields.
    is_srgb, file = transfer == "srgb", parsed_ktx2(ktx2)
    assert file.format == (43 if is_srgb else 37)
    assert list(file.descriptor[13:16]) == [transfer != "data", 1 + is_srgb, alpha[0] == "p"]
    mode = {"straight": 1, "premultiplied": 2, "data": 4}[alpha]
    assert struct.unpack_from("<5I", dds, 128) == (28 + is_srgb, 3, 0, 1, mode)


@pytest.mark.parametrize(
    ("format", "fields", "transfer", "channels"),
    [
        ("rgba_uint8", {}, 0, [0, 1, 2, 15]),
        ("depth_unorm16", {}, 0, [14]),
        ("rgba_unorm16", {"transfer": "srgb"}, 2, [0, 1, 2, 0x1F]),
        ("ra_unorm16", {"transfer": "srgb"}, 1, [0, 1]),
    ],
)
def test_a_descriptor_gives_no_curve_to_numbers_or_alpha(api, format, fields, transfer, channels):
    file = parsed_ktx2(ok(export(api, api.image(format, 2, 2, **fields), "ktx2")).content)
    assert (file.descriptor[14], list(file.descriptor[31::16])) == (transfer, channels)


@pytest.mark.parametrize("cubes", [1, 2])
def test_cubes(api, rng, cubes):
    id, levels = filled(api, rng, "rgba_float16", 3, layers=6 * cubes, cube=True, levels=2)
    ktx2, dds = (ok(export(api, id, extension)).content for extension in ("ktx2", "dds"))
    for file in (ktx2, dds):
        check_comes_back(api, id, levels, file)
    check_ktx2(ktx2, levels, 8)
    assert (parsed_ktx2(ktx2).faces, parsed_ktx2(ktx2).layers) == (6, {1: 0, 2: 2}[cubes])
    assert struct.unpack_from("<2I", dds, 108) == (0x401008, 0xFE00)
    assert struct.unpack_from("<4I", dds, 128) == (10, 3, 4, cubes)


def test_one_cube_fits_the_old_dds_header(api, rng):
    id, [faces] = filled(api, rng, "srgb_unorm8", 2, layers=12, cube=True)
    refused(export(api, id, "dds"), 422, "format_unsupported", None, "ktx2")
    file = ok(export(api, id, "dds", origin=[0, 0, 6])).content
    assert (struct.unpack_from("<2I", file, 108), file[128:]) == ((0x1008, 0xFE00), faces[72:])
    assert api.imported(file)["cube"]


@pytest.mark.parametrize("extension", ["ktx2", "dds"])
@pytest.mark.parametrize(
    ("box", "is_cube"),
    [
        ({"level": 1}, True),
        ({"origin": [0, 0, 6]}, True),
        ({"origin": [0, 0, 1], "extent": [4, 4, 6]}, False),
        ({"extent": [4, 4, 5]}, False),
        ({"extent": [2, 2, 6]}, False),
    ],
)
def test_a_part_of_a_cube_is_an_array(api, rng, extension, box, is_cube):
    id, _ = filled(api, rng, "rg_unorm8", 4, layers=12, cube=True, levels=2)
    part = api.imported(ok(export(api, id, extension, **box)).content)
    assert (part["cube"], api.read(part["id"])) == (is_cube, api.read(id, **box))


@pytest.mark.parametrize("shape", [*SHAPES.values(), {"cube": True}], ids=[*SHAPES, "cube"])
def test_zstd_makes_a_frame_of_each_level(api, rng, shape):
    id, levels = filled(api, rng, "srgb_unorm8", levels="all", **shape)
    data = ok(export(api, id, "ktx2", zstd=True)).content
    check_comes_back(api, id, levels, data)
    file, plain = parsed_ktx2(data), parsed_ktx2(ok(export(api, id, "ktx2", zstd=False)).content)
    assert (file.scheme, plain.scheme, file.texels) == (2, 0, levels)
    assert (file.descriptor, file.keys) == (plain.descriptor, plain.keys)
    end = file.kv + file.kv_size
    for (offset, size, uncompressed), level in zip(file.index[::-1], levels[::-1], strict=True):
        assert (offset, uncompressed) == (end, len(level))
        end += size
    assert end == len(data)


def test_a_box_chooses_levels_layers_or_a_crop(api, rng):
    id, _ = filled(api, rng, "rg_unorm8", 8, height=8, layers=3, levels="all")

    def levels(**box):
        return parsed_ktx2(ok(export(api, id, "ktx2", **box)).content).texels

    rest = [api.read(id, level=level, origin=[0, 0, 1]) for level in (2, 3)]
    assert levels(level=2, origin=[0, 0, 1]) == rest
    assert levels(origin=[1, 2], extent=[4, 4]) == [api.read(id, origin=[1, 2], extent=[4, 4])]


@pytest.mark.parametrize(
    ("format", "channels"),
    [
        ("luminance_unorm8", [0]),
        ("srgb_unorm8", [0, 1, 2]),
        ("bgr_unorm8", [2, 1, 0]),
        ("srgba_unorm8", [0, 1, 2, 3]),
        ("argb_unorm8", [1, 2, 3, 0]),
    ],
)
@pytest.mark.parametrize("extension", ["dds", "tif"])
def test_pillow_opens_them(api, rng, format, channels, extension):
    texels = rng.integers(0, 256, (3, 5, len(channels)), np.uint8)
    picture = opened(export(api, api.image_of(format, texels), extension))
    assert_array_equal(np.atleast_3d(picture), texels[..., channels])


@pytest.mark.parametrize(
    ("name", "channels"),
    [
        ("luminance_unorm16", [0]),
        ("depth_float32", [0]),
        ("r_snorm8", [0]),
        ("rg_float16", [0, 1]),
        ("rgb_sint32", [0, 1, 2]),
        ("bgr_float32", [2, 1, 0]),
        ("abgr_snorm8", [3, 2, 1, 0]),
        ("rgba_unorm16", [0, 1, 2, 3]),
    ],
)
def test_tiff_holds_every_bit_of_every_layer(api, rng, name, channels):
    id, [data] = filled(api, rng, name, 25, height=13, layers=3, alpha="premultiplied")
    dtype = api.array(id).dtype
    expected = np.frombuffer(data, dtype).reshape(3, 13, 25, -1)[..., channels]
    answer = ok(export(api, id, "tif"))
    assert answer.headers["content-type"] == "image/tiff"
    for read in (
        tifffile.imread(io.BytesIO(answer.content)),
        imagecodecs.tiff_decode(answer.content, index=None),
    ):
        assert (read.dtype, read.tobytes()) == (dtype, expected.tobytes())
    again = api.imported(answer.content)
    assert api.read(again["id"]) == expected.tobytes()
    assert (again["alpha"] == "premultiplied") == (len(channels) == 4)


def test_over_4_gib_a_tiff_is_big(tmp_path):
    image = plan_image(ImageShape(format="rgba_float32", width=16384, height=16384, layers=2), "")
    header = tiff_header(Output(Container.TIF, (image.size,), image=image))
    with (tmp_path / "sparse.tif").open("wb") as file:
        file.seek(file.write(header) + image.size - 4)
        file.write(np.float32(7).tobytes())
    with tifffile.TiffFile(file.name) as tiff:
        assert (tiff.is_bigtiff, len(tiff.pages)) == (True, 2)
    assert tifffile.memmap(file.name, page=1)[16383, 16383].tolist() == [0, 0, 0, 7]


def test_packed_texels_come_back_from_tiff(api, rng):
    texels = Format("rgb_unorm101010").write(rng.random((8, 8, 4)))
    file = ok(export(api, api.image_of("rgb_unorm101010", texels), "tiff")).content
    assert api.read(api.imported(file, format="rgb_unorm101010")["id"]) == texels.tobytes()


@pytest.mark.parametrize(
    ("name", "channels"),
    [
        ("r_float32", "Y"),
        ("a_float16", "A"),
        ("depth_float32", "Z"),
        ("rg_uint32", "RG"),
        ("ra_float16", "RA"),
        ("bgr_float16", "BGR"),
        ("rgba_float32", "RGBA"),
    ],
)
def test_exr_holds_every_bit(api, rng, name, channels):
    id, [data] = filled(api, rng, name, 45, height=33)
    file = ok(export(api, id, "exr")).content
    read = from_exr(file)
    assert set(read) == set(channels)
    assert np.dstack([read[channel] for channel in channels]).tobytes() == data
    in_order = np.dstack([read[channel] for channel in "RGBAYZ" if channel in read])
    assert api.read(api.imported(file)["id"]) == in_order.tobytes()


@pytest.mark.parametrize(
    ("format", "fields", "extension", "able"),
    [
        ("srgba_unorm8", {}, "exr", "png, tif, ktx2, dds"),
        ("rgb_unorm16", {}, "dds", "ktx2"),
        ("srgb_unorm8", {"layers": 2}, "dds", "ktx2"),
        ("depth_stencil_float32", {}, "tif", "dds"),
        ("rgb_unorm555", {}, "ktx2", "dds"),
        ("srgb_unorm8", {}, "avif", "render.avif"),
    ],
)
def test_a_refusal_names_a_container_that_fits(api, format, fields, extension, able):
    answer = export(api, api.image(format, 2, 2, **fields), extension)
    refused(answer, 422, "format_unsupported", None, format, able)


@pytest.mark.parametrize("extension", ["ktx2", "dds"])
def test_a_texture_is_baked_in_one_request(api, extension):
    picture = Image.new("RGBA", (2, 2), (255, 0, 0, 255))
    picture.paste((0, 255, 0, 0), (0, 0, 1, 2))
    answer = api.run(
        mipmaps("$art"),
        files={"art": as_file(picture)},
        inputs={"art": {"levels": "all"}},
        result={"image": "$art", "as": extension},
    )
    image = api.imported(answer.content)
    assert (meaning(image), image["levels"]) == (("srgba_unorm8", "srgb", "straight"), 2)
    assert api.read(image["id"]) == picture.tobytes()
    assert list(api.read(image["id"], level=1)) == [255, 0, 0, 128]


@pytest.mark.parametrize("extension", ["tif", "exr", "ktx2", "dds"])
def test_a_job_and_a_replay_give_the_same_file(api, extension):
    commands = fill("$out", [1, 2, 3, 4]), mipmaps("$out")
    batch = {
        "temps": {"out": {"format": "rgba_float16", "width": 5, "height": 3, "levels": "all"}},
        "result": {"image": "$out", "as": extension},
    }
    key = {"Idempotency-Key": f"export-{extension}"}
    first, again = (api.run(*commands, headers=key, **batch) for _ in range(2))
    job = api.submit(*commands, **batch)
    later = ok(api.get(f"/v1/jobs/{job}/result", params={"wait": 60}))
    assert again.headers["idempotent-replayed"] == "true"
    assert first.content == again.content == later.content
    assert api.array(api.imported(later.content)["id"])[2, 4].tolist() == [1, 2, 3, 4]
    ok(api.delete(f"/v1/jobs/{job}"))
