"""Several results, their report, and a result as a render."""

import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from tests.batches.forms import parts_of, report_of
from tests.support.client import AS_JOB, as_file, blit, fill, ok, opened, refused, url_of

DOT = {"dot": {"format": "r_unorm8", "width": 1}}


def test_each_part_is_what_its_result_alone_would_be(api, rng):
    # The larger ones cross the pieces in which an output travels.
    image = api.image_of("rgb_unorm8", rng.integers(0, 256, (1201, 1300, 3), "u1"))
    extensions = "npy", "png", "raw", "jpg", "tif", "webp", "ktx2", "png"
    results = {
        f"{at} é;{extension}": {"image": image, "as": extension, "extent": [1300 >> at, 1201 - at]}
        for at, extension in enumerate(extensions)
    }
    parts = parts_of(api.run(results=results))
    assert list(parts) == ["report", *results]
    for name, result in results.items():
        alone = api.run(result=result)
        assert parts[name] == (alone.headers["content-type"], alone.content), name


def test_the_report_has_upright_sizes_before_any_reduction(api):
    sideways = Image.Exif()
    sideways[0x0112] = 6
    files = {
        'a "b"': as_file(np.zeros((5, 7), "u1")),
        "photo": as_file(np.zeros((65, 99, 3), "u1"), "JPEG", exif=sideways),
    }
    answer = api.run(
        files=files,
        inputs={"photo": {"at_least": [10, 10]}},
        results={"small": {"image": "$photo", "as": "npy"}},
    )
    sizes = {"a %22b%22": {"width": 7, "height": 5}, "photo": {"width": 65, "height": 99}}
    assert report_of(answer) == {"inputs": sizes, "placements": []}
    assert np.load(io.BytesIO(parts_of(answer)["small"][1])).shape == (25, 17, 3)


def test_no_results_give_the_report_alone(api):
    assert list(parts_of(api.run(results={}))) == ["report"]


def test_a_job_and_a_key_keep_every_part_within_the_quota(shared):
    api = shared.tenant(quota=30_000)
    image = api.image("r_unorm8", 100, 40)
    commands = fill(image, [0.2]), blit(image, "$dot", fit="cover")
    results = {"a": {"image": image, "as": "png"}, "b": {"image": image}, "c": {"image": "$dot"}}
    batch = {"temps": DOT, "results": results}
    first = api.run(*commands, **batch, headers={"Idempotency-Key": "k"})
    assert parts_of(first)["b"][1] == bytes([51] * 4000)
    assert 12_000 < api.usage()["bytes"] < 13_500
    job = api.submit(*commands, **batch)
    api.run(fill(image, [1]))
    again = api.run(*commands, **batch, headers={"Idempotency-Key": "k"})
    assert (again.headers["idempotent-replayed"], again.content) == ("true", first.content)
    result = f"{url_of(job)}/result?wait=60"
    assert parts_of(api.get(result)) == parts_of(first)
    assert ok(api.head(result)).headers["content-length"] == first.headers["content-length"]

    more = results | {"d": {"image": image}}
    refused(api.try_run(*commands, temps=DOT, results=more, headers=AS_JOB), 507, "quota_exceeded")
    assert api.read(image) == bytes([255] * 4000)


@pytest.mark.parametrize("name", ["report", "", 'a"b', "a\\b", "a\r\nX: y", "\ud800", "n" * 129])
def test_a_name_that_a_header_cannot_hold_is_refused(api, name):
    answer = api.try_run(temps=DOT, results={name: {"image": "$dot"}})
    assert refused(answer, 422, "invalid_value")["field"].startswith("results")


def test_wrong_results_are_named_and_change_nothing(api):
    image = api.image("r_unorm8", 2, 2)
    good = {"image": image}
    for fields, status, code, field in [
        ({"result": good, "results": {"a": good}}, 422, "invalid_value", None),
        ({"results": {"a": good, "b": {"image": "$b"}}}, 422, "invalid_value", "results.b.image"),
        ({"results": {"a": good | {"extent": [3]}}}, 422, "out_of_bounds", "results.a.extent"),
        ({"results": {"a": good | {"as": "exr"}}}, 422, "format_unsupported", "results.a"),
        ({"results": dict.fromkeys(range(1025), good)}, 413, "too_large", "results"),
        ({"result": good | {"as": "npy", "colormap": "gray"}}, 422, "invalid_value", "result.as"),
        ({"result": good | {"as": "png", "slice": 1}}, 422, "out_of_bounds", "result.slice"),
    ]:
        refused(api.try_run(fill(image, [1]), **fields), status, code, field)
    assert api.read(image) == bytes(4)


def test_the_pictures_are_limited_together(api):
    temps = {"t": {"format": "rgba_unorm8", "width": 4096, "height": 4096}}
    results = {str(it): {"image": "$t", "as": "png"} for it in range(65)}
    refused(api.try_run(temps=temps, results=results), 413, "too_large", "results", "max_decoded")


LOOKS = [
    {"window": [1000, 40000]},
    {"window": "auto", "colormap": "magma"},
    {"channel": "g", "exposure": -1},
    {"slice": 2, "axis": "y"},
    {"slice": 0},
    {"nodata": 7},
]


def test_look_options_make_the_same_picture_as_a_render(api, rng):
    texels = rng.integers(0, 65536, (3, 5, 6, 2), "u2")
    texels[0, 1, 2] = 7
    volume = api.image_of("rg_unorm16", texels)
    results = {str(look): {"image": volume, "as": "png", "origin": [1], **look} for look in LOOKS}
    parts = parts_of(api.run(results=results))
    for look in LOOKS:
        render = ok(api.render(volume, origin=[1], **look)).content
        assert api.run(result=results[str(look)]).content == parts[str(look)][1] == render


def test_a_window_sees_what_the_batch_wrote(api):
    temps = {"t": {"format": "r_uint16", "width": 3, "height": 1}}
    commands = [fill({"image": "$t", "origin": [at]}, [100 * at + 50]) for at in range(3)]
    result = {"image": "$t", "as": "png", "window": [50, 305]}
    assert_array_equal(opened(api.run(*commands, temps=temps, result=result)), [[0, 100, 200]])
