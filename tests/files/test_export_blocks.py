"""Block-compressed DDS and KTX2 files out. The encoders' quality is tested in tests/encoders."""

import io
import struct

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from blitd.model.choices import Container
from blitd.model.files.requests import ExportQuery
from blitd.model.limits import Limits
from blitd.plan.batches.builder import Plan
from blitd.plan.files.export import plan_export
from tests.batches.forms import parts_of
from tests.encoders.blocks import decoded
from tests.support.client import as_file, blit, encode, ok, query, refused, url_of
from tests.support.picture_files import meaning
from tests.support.plans import plan_refused, planned_image
from tests.support.texture_files import parsed_ktx2, patched

pytestmark = pytest.mark.kernels

EXTENSIONS = ["ktx2", "dds"]
UNSIGNED, SIGNED = (0, 0xFFFFFFFF), (0x80000000, 0x7FFFFFFF)
ONE, MINUS_ONE = 0x3F800000, 0xBF800000


def export(api, id, extension, compression=None, **options):
    options |= {"compression": compression} if compression else {}
    return api.get(f"/v1/images/{id}/export.{extension}", params=query(options))


def exported(*arguments, **options):
    return ok(export(*arguments, **options)).content


def ramps(width, height, channels):
    """Texels along one line through the colours, which every format holds well."""
    y, x = np.mgrid[:height, :width]
    return np.uint8((x + y)[..., None] * [3, 2, -1, -2] + [20, 90, 200, 250])[..., :channels]


def encoded(api, id, compression, size, effort="normal", **box):
    """The blocks that the command makes of a box."""
    width, height, layers = size
    format = "rg_uint32" if compression[:3] in ("bc1", "bc4") else "rgba_uint32"
    temp = {"format": format, "width": -(-width // 4), "height": -(-height // 4), "layers": layers}
    command = encode({"image": id, **box}, "$blocks", compression, effort=effort)
    return api.run(command, temps={"blocks": temp}, result={"image": "$blocks"}).content


def dds_format(file):
    """The four letters, or DXGI's number and the alpha mode."""
    return struct.unpack_from("<I12xI", file, 128) if file[84:88] == b"DX10" else file[84:88]


@pytest.mark.parametrize("compression", ["bc1", "bc7"])
@pytest.mark.parametrize(
    "shape",
    [
        {"height": 6},
        {"height": 1, "layers": 3},
        {"height": 5, "depth": 3},
        {"cube": True},
        {"cube": True, "layers": 12},
    ],
    ids=["2d", "array", "volume", "cube", "cubes"],
)
def test_every_level_layer_and_slice(api, rng, compression, shape):
    id = api.image("srgba_unorm8", 13, levels="all", alpha="straight", **shape)
    blocks, texels = [], []
    for level in range(4):
        *outer, height, width, _ = api.array(id, level=level).shape
        slices = outer[0] if outer else 1
        api.write(id, rng.bytes(4 * width * height * slices), level=level)
        data = encoded(api, id, compression, (width, height, slices), level=level)
        blocks.append(np.frombuffer(data, "u1").reshape(slices, -1))
        texels.append([decoded(bytes(it), compression, height, width) for it in blocks[-1]])

    ktx2, dds = (exported(api, id, extension, compression) for extension in EXTENSIONS)
    zstd = exported(api, id, "ktx2", compression, zstd=True)
    assert parsed_ktx2(ktx2).texels == parsed_ktx2(zstd).texels == list(map(bytes, blocks))
    alignment = 8 if compression == "bc1" else 16
    assert not any(offset % alignment for offset, _, _ in parsed_ktx2(ktx2).index)
    by_layer = blocks if "depth" in shape else np.hstack(blocks)
    assert dds[148:] == b"".join(map(bytes, by_layer))
    flags, size = struct.unpack_from("<I8xI", dds, 8)
    assert (flags & 0x80008, size) == (0x80000, blocks[0].shape[1])

    fields = "format", "alpha", "geometry", "width", "height", "depth", "layers", "levels", "cube"
    before = api.info(id)
    for file in (ktx2, zstd, dds):
        after = api.imported(file)
        assert [after[field] for field in fields] == [before[field] for field in fields]
        for level, expected in enumerate(texels):
            # Decoders may round BC1's thirds either way.
            assert_allclose(api.array(after["id"], level=level).ravel(), np.ravel(expected), atol=1)


def test_a_box_and_the_effort_reach_the_encoder(api, rng):
    id = api.image_of("rgba_unorm8", rng.integers(0, 256, (2, 12, 12, 4), "u1"), layers=2)
    box = {"origin": [1, 2, 1], "extent": [9, 7, 1]}
    files = {it: exported(api, id, "ktx2", "bc7", effort=it, **box) for it in ("fast", "best")}
    files["normal"] = exported(api, id, "ktx2", "bc7", **box)
    for effort, file in files.items():
        assert parsed_ktx2(file).texels == [encoded(api, id, "bc7", box["extent"], effort, **box)]
    assert files["fast"] != files["best"]


@pytest.mark.parametrize(
    ("compression", "transfer", "vulkan", "dds", "model", "samples"),
    [
        ("bc1", "linear", 133, b"DXT1", 128, [(0, 63, 1, *UNSIGNED)]),
        ("bc1", "srgb", 134, (72, 1), 128, [(0, 63, 1, *UNSIGNED)]),
        ("bc3", "data", 137, b"DXT5", 130, [(0, 63, 15, *UNSIGNED), (64, 63, 0, *UNSIGNED)]),
        ("bc3", "srgb", 138, (78, 1), 130, [(0, 63, 0x1F, *UNSIGNED), (64, 63, 0, *UNSIGNED)]),
        ("bc4", "data", 139, b"ATI1", 131, [(0, 63, 0, *UNSIGNED)]),
        ("bc4", "srgb", 139, b"ATI1", 131, [(0, 63, 0, *UNSIGNED)]),
        ("bc4_signed", "data", 140, b"BC4S", 131, [(0, 63, 0x40, *SIGNED)]),
        ("bc5", "data", 141, b"BC5U", 132, [(0, 63, 0, *UNSIGNED), (64, 63, 1, *UNSIGNED)]),
        ("bc5_signed", "data", 142, b"BC5S", 132, [(0, 63, 64, *SIGNED), (64, 63, 65, *SIGNED)]),
        ("bc6h", "linear", 143, (95, 1), 133, [(0, 127, 0x80, 0, ONE)]),
        ("bc6h", "srgb", 143, (95, 1), 133, [(0, 127, 0x80, 0, ONE)]),
        ("bc6h_signed", "linear", 144, (96, 1), 133, [(0, 127, 0xC0, MINUS_ONE, ONE)]),
        ("bc7", "data", 145, (98, 1), 134, [(0, 127, 0, *UNSIGNED)]),
        ("bc7", "srgb", 146, (99, 1), 134, [(0, 127, 0, *UNSIGNED)]),
    ],
)
def test_headers_follow_the_specifications(api, compression, transfer, vulkan, dds, model, samples):
    id = api.image("rgba_unorm8", 4, 4, transfer=transfer, alpha="straight")
    files = [exported(api, id, extension, compression) for extension in EXTENSIONS]
    ktx2, size = parsed_ktx2(files[0]), 24 + 16 * len(samples)
    assert (ktx2.format, ktx2.type_size, dds_format(files[1])) == (vulkan, 1, dds)
    color = model, transfer != "data", 2 if transfer == "srgb" else 1, 0
    block = 3, 3, 0, 0, sum(bits + 1 for _, bits, *_ in samples) // 8
    head = struct.pack("<2I2H9B7x", size + 4, 0, 2, size, *color, *block)
    assert ktx2.descriptor == head + b"".join(struct.pack("<H2B4x2I", *it) for it in samples)
    for file in files:
        assert meaning(api.imported(file))[1:] == (transfer, "straight")


@pytest.mark.parametrize(
    ("compression", "alpha", "header"),
    [
        ("bc3", "premultiplied", (77, 2)),
        ("bc3", "data", b"DXT5"),
        ("bc7", "premultiplied", (98, 2)),
        ("bc7", "data", (98, 4)),
    ],
)
def test_alpha_is_recorded(api, compression, alpha, header):
    id = api.image("rgba_unorm8", 4, 4, transfer="linear", alpha=alpha)
    ktx2, dds = (exported(api, id, extension, compression) for extension in EXTENSIONS)
    assert (parsed_ktx2(ktx2).descriptor[15], dds_format(dds)) == (alpha == "premultiplied", header)
    for file in (ktx2, dds):
        assert meaning(api.imported(file)) == ("rgba_unorm8", "linear", alpha)


@pytest.mark.parametrize(
    ("format", "compression", "swizzle"),
    [
        ("luminance_unorm8", "bc4", "rrr1"),
        ("a_unorm8", "bc4", "000r"),
        ("ra_unorm8", "bc5", "r00g"),
        ("rg_snorm8", "bc5_signed", None),
    ],
)
def test_grey_stays_grey_and_alpha_stays_alpha(api, format, compression, swizzle):
    texels = ramps(7, 5, 1 + compression.startswith("bc5"))
    id = api.image_of(format, texels, transfer="srgb")
    ktx2, dds = (exported(api, id, extension, compression) for extension in EXTENSIONS)
    assert parsed_ktx2(ktx2).keys.get("KTXswizzle") == swizzle
    for file in (ktx2, dds):
        image = api.imported(file)
        assert meaning(image) == (format, "srgb", "data")
        assert_allclose(api.array(image["id"]), api.array(id), atol=2)


def test_metadata_of_another_format_is_ignored(api):
    id = api.image("luminance_unorm8", 4, 4, transfer="srgb")
    ktx2, dds = (exported(api, id, extension, "bc4") for extension in EXTENSIONS)
    assert meaning(api.imported(dds.replace(b"ATI1", b"BC4S"))) == ("r_snorm8", "data", "data")
    assert api.imported(patched(ktx2, 12, 140))["format"] == "luminance_snorm8"


@pytest.mark.parametrize(
    ("compression", "format", "channels"),
    [
        ("bc1", "rgb_unorm8", 3),
        ("bc3", "rgba_unorm8", 4),
        ("bc4", "r_unorm8", 1),
        ("bc5", "rg_unorm8", 2),
        ("bc6h", "rgb_unorm8", 3),
        ("bc7", "srgba_unorm8", 4),
    ],
)
def test_other_libraries_decode_a_dds(api, compression, format, channels):
    texels = ramps(16, 12, channels)
    id = api.image_of(format, texels, levels="all")
    file = exported(api, id, "dds", compression)
    scale = 255 if compression == "bc6h" else 1
    for picture in (Image.open(io.BytesIO(file)), imagecodecs.dds_decode(file) * scale):
        assert_allclose(np.atleast_3d(picture)[..., :channels].astype(float), texels, atol=6)


def test_a_view_as_data_gives_srgb_blocks_the_old_header(api):
    id = api.image_of("srgb_unorm8", ramps(8, 8, 3))
    view = api.view(id, format="rgb_unorm8", transfer="data", label="test")
    new, old = (exported(api, it, "dds", "bc1") for it in (id, view))
    assert (dds_format(old), old[128:]) == (b"DXT1", new[148:])
    assert_allclose(Image.open(io.BytesIO(old)), imagecodecs.dds_decode(old), atol=1)


def test_imagecodecs_sees_the_faces_of_a_cube(api):
    faces = np.uint8(np.broadcast_to(np.arange(6).reshape(6, 1, 1, 1) * 40, (6, 8, 8, 1)))
    # It does not skip the mip levels between two faces, so there are none.
    id = api.image_of("r_unorm8", faces, layers=6, cube=True)
    assert_array_equal(imagecodecs.dds_decode(exported(api, id, "dds", "bc4")), faces[..., 0])


def test_an_imported_file_is_exported_decoded_or_encoded_again(api, files):
    theirs = (files / "dds-oiio/dds_dxgi_bc7_srgb.dds").read_bytes()
    id, texels = api.imported(theirs)["id"], imagecodecs.dds_decode(theirs)
    assert exported(api, id, "dds")[148:][: texels.size] == texels.tobytes()
    ours = exported(api, id, "dds", "bc7")
    assert (len(ours), ours[12:24], ours[128:144]) == (len(theirs), theirs[12:24], theirs[128:144])
    assert np.mean((imagecodecs.dds_decode(ours) - texels.astype(float)) ** 2) < 1


@pytest.mark.parametrize(
    "options", [{"as": "dds", "effort": "fast"}, {"as": "ktx2"}, {"as": "ktx2", "zstd": True}]
)
def test_results_jobs_and_replays_give_the_export(api, options):
    id, options = api.image_of("rgba_unorm8", ramps(9, 9, 4)), options | {"compression": "bc7"}
    result = {"image": id, **options}
    file = exported(api, id, options.pop("as"), **options)
    key = {"Idempotency-Key": id}
    answers = [api.run(result=result, headers=key) for _ in range(2)]
    job = url_of(api.submit(result=result))
    answers.append(ok(api.get(f"{job}/result", params={"wait": 60})))
    assert [answer.content for answer in answers] == [file] * 3
    ok(api.delete(job))
    parts = parts_of(api.run(results={"a": result, "b": {"image": id}, "c": result}))
    assert parts["a"][1] == parts["c"][1] == file
    head = api.head(f"{url_of(id)}/export.{result['as']}", params=options)
    assert int(head.headers["content-length"]) == len(file)


def test_a_read_key_may_compress(shared):
    writer, reader = (shared.tenant("baker", role) for role in ("write", "read"))
    id = writer.image_of("rgba_unorm8", ramps(4, 4, 4))
    result = {"image": id, "as": "dds", "compression": "bc1"}
    file = exported(writer, id, "dds", "bc1")
    assert exported(reader, id, "dds", "bc1") == reader.run(result=result).content == file


def test_all_levels_together_may_do_the_work_of_one_command():
    image, asked = planned_image("r_unorm8", 64, 64, levels=2), ExportQuery(compression="bc7")
    plan_export(plan := Plan(), image, asked, Container.DDS)
    work = sum(operation.work for operation in plan.batch.operations)
    plan_export(Plan(Limits(max_command_work=work)), image, asked, Container.DDS)
    with plan_refused("too_large", "compression", "bc7 at the effort normal"):
        plan_export(Plan(Limits(max_command_work=work - 1)), image, asked, Container.DDS)


@pytest.mark.parametrize(
    ("extension", "options", "field", "words"),
    [
        ("png", {"compression": "bc7"}, "compression", "is for ktx2 or dds, not png"),
        ("jpg", {"effort": "best"}, "effort", "is for ktx2 or dds, not jpg"),
        ("dds", {"zstd": True}, "zstd", "is for ktx2, not dds"),
        ("ktx2", {"effort": "best", "zstd": True}, "effort", "needs a compression"),
        ("dds", {"compression": "bc2"}, "compression", "bc3"),
        ("dds", {"compression": "astc"}, "compression", "bc1, bc3"),
        ("dds", {"compression": "BC7_UNORM_SRGB"}, "compression", "the image's transfer"),
        ("dds", {"format": "bc7"}, "format", "compression=bc7"),
    ],
)
def test_a_wrong_option_is_named(api, extension, options, field, words):
    id = api.image("rgba_unorm8", 4, 4)
    refused(export(api, id, extension, **options), 422, "invalid_value", field, words)
    answer = api.try_run(result={"image": id, "as": extension, **options})
    refused(answer, 422, "invalid_value", f"result.{field}", words)


@pytest.mark.parametrize(
    ("format", "height", "words"),
    [("rgba_uint8", 4, "integers"), ("rg_snorm8", 4, "signed"), ("rg_unorm8", None, "1d")],
)
def test_what_blocks_cannot_hold_is_refused(api, format, height, words):
    answer = export(api, api.image(format, 4, height), "ktx2", "bc5")
    refused(answer, 422, "format_mismatch", "compression", words)


@pytest.mark.parametrize(
    "name",
    ["bc7", "DXT5", "ati2", "bc6h-rgb-ufloat", "DXGI_FORMAT_BC1_UNORM", "VK_FORMAT_BC7_SRGB_BLOCK"],
)
def test_a_block_format_points_to_compression(api, name):
    shape = {"format": name, "width": 4, "height": 4}
    for answer in (
        api.post("/v1/images", json=shape),
        api.try_run(temps={"t": shape}),
        api.try_import(as_file(ramps(4, 4, 3)), format=name),
    ):
        refused(answer, 422, "format_unsupported", None, name, "compression=bc7")


@pytest.mark.parametrize(("options", "alpha"), [({"transfer": "data"}, 128), ({}, 55)])
def test_a_grey_mask_keeps_its_codes_only_as_data(api, options, alpha):
    color = ramps(4, 4, 3)
    answer = api.run(
        blit("$mask", "$color", swizzle="rrrr", channels="a"),
        files={"color": as_file(color), "mask": as_file(np.full((4, 4), 128, "u1"))},
        inputs={"color": {"format": "srgba_unorm8"}, "mask": options},
        result={"image": "$color"},
    )
    assert answer.content == np.insert(color, 3, alpha, axis=2).tobytes()
