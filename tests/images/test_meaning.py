"""`nodata`, `axes` and `opaque` as fields of an image."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from blitd.model.files.file_shape import FileShape
from blitd.model.images.meaning import Axis
from blitd.model.images.requests import ImportOptions
from blitd.plan.files.imports import imported_image, staged_image
from tests.support.client import blit, from_npy, ok, query, refused, url_of
from tests.support.streams import listening

Z, C = {"name": "z", "size": 3, "labels": None}, {"name": "c", "size": 2, "labels": ["é", "GFP"]}


def meaning(info):
    return info["nodata"], info["axes"], info["opaque"]


def patched(api, id, **fields):
    return ok(api.patch(url_of(id), json=fields)).json()


def test_they_are_given_changed_and_cleared(api):
    assert meaning(api.info(api.image("r_uint8", 1, 1))) == (None, None, False)
    image = api.image("r_float32", 2, 2, layers=6, nodata=-9999, axes=[Z, C], opaque=True)
    assert meaning(api.info(image)) == (-9999, [Z, C], True)
    assert meaning(patched(api, image, ttl=600)) == (-9999, [Z, C], True)
    assert meaning(patched(api, image, axes=[C, Z], opaque=False)) == (-9999, [C, Z], False)
    for value in ("NaN", "Infinity", "-Infinity", 0):
        assert patched(api, image, nodata=value)["nodata"] == api.info(image)["nodata"] == value
    patched(api, image, nodata=None, axes=None, opaque=None)
    assert meaning(api.info(image)) == (None, None, False)
    assert api.info(image)["expires_at"]


@pytest.mark.parametrize(
    ("format", "fields", "field", "words"),
    [
        ("r_unorm8", {"nodata": 0.5}, "nodata", "0 to 255"),
        ("r_sint16", {"nodata": "NaN"}, "nodata", "-32768 to 32767"),
        ("r_uint8", {"nodata": True}, "nodata", "number"),
        ("r_uint8", {"axes": [Z]}, "axes", "multiply to 3, but the number of layers is 6"),
        ("rg_uint8", {"axes": [Z, C]}, "axes", "one component"),
        ("r_uint8", {"axes": [Z, C | {"name": "z"}]}, "axes.1.name", "already"),
        ("r_uint8", {"axes": [Z, C | {"name": "q"}]}, "axes.1.name", "'t'"),
        ("r_uint8", {"axes": [Z, C | {"labels": ["a"]}]}, "axes.1.labels", "2 steps"),
        ("r_uint8", {"axes": [Z, C | {"labels": ["a", "\0"]}]}, "axes.1.labels.1", "control"),
        ("r_uint8", {"axes": [C | {"labels": ["a" * 256] * 129}]}, "axes.0.labels", "32768"),
    ],
)
def test_what_does_not_fit_is_refused(api, format, fields, field, words):
    shape = {"format": format, "width": 1, "height": 1, "layers": 6}
    image = api.image(**shape)
    before = api.info(image)
    for answer in (
        api.post("/v1/images", json=shape | fields),
        api.post(f"{url_of(image)}/views", json=fields),
        api.patch(url_of(image), json=fields | {"label": "changed"}),
    ):
        refused(answer, 422, "invalid_value", field, words)
    refused(api.try_run(temps={"t": shape | fields}), 422, "invalid_value", f"temps.t.{field}")
    assert api.info(image) == before


def test_only_images_take_them(api):
    buffer = api.buffer_of(b"1")
    refused(api.patch(url_of(buffer), json={"nodata": 0}), 422, "invalid_value", "nodata")
    refused(api.patch(f"/v1/images/{buffer}", json={"nodata": 0}), 404, "handle_not_found")


def test_a_view_keeps_what_still_holds(api):
    image = api.image("r_uint16", 4, 4, layers=6, levels=2, nodata=7, axes=[Z, C], opaque=True)
    for fields, expected in [
        ({"level": 1, "format": "r_unorm16"}, (7, [Z, C], True)),
        ({"layer": 2, "layers": 2}, (7, None, True)),
        ({"layer": 2, "layers": 2, "axes": [C]}, (7, [C], True)),
        ({"format": "rg_uint8"}, (None, None, True)),
        ({"nodata": None, "opaque": False}, (None, [Z, C], False)),
    ]:
        assert meaning(api.info(api.view(image, **fields))) == expected
    volume = api.image("r_uint8", 4, 4, depth=6, levels=2, axes=[Z, C])
    assert [api.info(api.view(volume, level=it))["axes"] for it in (0, 1)] == [[Z, C], None]


def test_a_change_is_an_event_also_through_a_link(api):
    image = api.image("r_float32", 1, 1, nodata="NaN")
    with listening(api, token=api.link(image)) as heard:
        events = (it for it in heard if it[0] != "created")
        patched(api, image, nodata="NaN")
        api.write(image, bytes(4))
        assert next(events)[0] == "written"
        patched(api, image, nodata=0)
        assert next(events) == ("changed", {"id": image, "kind": "image"})


@pytest.mark.parametrize(
    "command", [{"filter": "box"}, {"op": "project", "mode": "mean", "axis": "x"}]
)
def test_commands_take_nodata_when_asked(api, command):
    image = api.image_of("r_float32", np.float32([[[-2], [10]]]), nodata=-2)
    batch = {"temps": {"t": {"format": "r_float32", "width": 1, "height": 1}}}
    batch["result"] = {"image": "$t", "as": "npy"}
    for option, mean in [(None, 4), ("none", 4), ("image", 10), (10, -2)]:
        answer = api.run(blit(image, "$t", nodata=option) | command, **batch)
        assert_array_equal(from_npy(answer), [[[mean]]])


def imported(options, **file):
    shape = FileShape(**{"geometry": "2d_array", "extent": (4, 4, 2)} | file)
    options = ImportOptions(**options)
    return imported_image(staged_image(shape, options), options, "")


@pytest.mark.parametrize(
    ("stored", "nodata", "format", "expected"),
    [
        ("luminance_unorm8", -9999, None, None),
        ("r_sint16", -9999, "r_float32", -9999),
        ("r_float32", -9999, "r_uint16", None),
        ("r_float32", math.inf, "r_unorm8", None),
        ("r_float32", -9999, "rgb_float32", None),
        ("luminance_unorm16", 65535, "r_uint32", 65535),
        ("luminance_unorm16", 65535, "rgba_unorm8", 255),
        ("luminance_unorm16", 65535, "r_float16", 1),
        ("rgb_unorm8", 255, "rgb_unorm565", None),
    ],
)
def test_a_files_nodata_is_converted_with_its_texels(stored, nodata, format, expected):
    assert imported({"format": format}, format=stored, nodata=nodata).nodata == expected


def test_a_file_is_not_refused_for_what_it_says_of_itself():
    def axes(*given, **options):
        return imported(options, format="r_uint8", axes=given).axes

    assert axes(Axis("c", 2, ("a\nb", "x" * 300)), geometry="3d") == (
        Axis("c", 2, ("a b", "x" * 256)),
    )
    assert axes(Axis("c", 2, ("only",))) == (Axis("c", 2),)
    assert axes(Axis("z", 3)) == axes(Axis("c", 2), format="rg_uint8") == ()
    assert imported({"levels": 2}, format="rgba_unorm8", opaque=True).opaque
    assert not imported({"alpha": "straight"}, format="rgba_unorm8", opaque=True).opaque


def as_tiff(api, id, **box):
    return ok(api.get(f"{url_of(id)}/export.tif", params=query(box))).content


def test_a_tiff_of_a_box_has_what_still_holds(api):
    image = api.image("r_sint16", 4, 4, layers=6, levels=2, nodata=-1, axes=[Z, C])
    for box, axes in [
        ({"level": 1}, [Z, C]),
        ({"origin": [1, 1]}, [Z, C]),
        ({"origin": [0, 0, 2]}, None),
    ]:
        assert meaning(api.imported(as_tiff(api, image, **box))) == (-1, axes, False)


@pytest.mark.parametrize("format", ["r_unorm16", "r_unorm8", "r_sint32", "r_float32"])
def test_the_gaps_of_a_file_stay_gaps_in_any_format_and_level(api, format):
    texels = np.uint16([[[60001], [60001], [60001], [1028]]] * 2)
    file = as_tiff(api, api.image_of("r_unorm16", texels, nodata=60001))
    image = api.imported(file, format=format, levels=2)
    first, second = (api.array(image["id"], level=level).ravel() for level in (0, 1))
    assert first[0] == first.dtype.type(image["nodata"])
    assert_array_equal(second, first[[0, 3]])
