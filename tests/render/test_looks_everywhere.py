"""Look options give the same picture in every place that takes them."""

import io
import json

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

from blitd.model.render.look import LOOK_OPTIONS, Look
from tests.reference.looks import composite, percentiles, placed
from tests.support.client import copy, ok, refused, url_of
from tests.support.looks import close, codes_of, parameters, shown, stack_of, try_render

LABELS = ["DAPI", "a:b 5%", "GFP"]
BANDS = ["@a%3Ab%205%25:ff8000", "2:0080ff:100,3000:2"]
NDVI = {"expression": "(b2 - b0) / (b2 + b0)", "window": [-1, 1]}
LOOKS = [
    {"band": BANDS, "t": 1, "z": 2, "exposure": -0.5},
    {"band": BANDS, "project": "max", "slices": [1, 2], "nodata": 7},
    {"c": 1, "gamma": 1.5, "colormap": "magma", "project": "mean", "opaque": True},
    {"c": 2, "axis": "y", "slice": 3, "channel": "r"},
    {**NDVI, "z": 1},
]


@pytest.fixture
def tzc(rng):
    values = rng.integers(1, 4000, (2, 3, 3, 12, 20), np.uint16)
    values[..., :2, :3] = 7
    return values


@pytest.fixture
def image(api, tzc):
    return stack_of(api, "r_unorm16", tzc, "tzc", LABELS)


def test_these_cases_have_every_option():
    assert set().union(*LOOKS) == set(LOOK_OPTIONS)


@pytest.mark.parametrize("look", LOOKS, ids=lambda it: ",".join(it))
def test_everywhere(api, image, tzc, look):
    expected, query = shown(api, image, **look), parameters(look)
    file = io.BytesIO()
    tifffile.imwrite(
        file,
        tzc,
        ome=True,
        photometric="minisblack",
        metadata={"axes": "TZCYX", "Channel": {"Name": LABELS}},
    )
    token, whole = api.link(image, **look), "full/max/0/default.png"
    kept = [
        ok(api.get(f"/iiif/3/{start}", params=query | more, follow_redirects=True)).json()
        for start, more in [(image, {}), (api.link(image, **look), {}), (image, {"token": token})]
    ]
    assert {(it["height"], it["width"]) for it in kept} == {expected.shape[:2]}
    for answer in [
        api.post("/v1/render.png", content=file.getvalue(), params=query),
        api.run(result={"image": image, "as": "png", **look}),
        api.get(f"/iiif/3/{image}/{whole}", params=query | {"unknown": 1}),
        *(api.get(f"{info['id']}/{whole}") for info in kept),
        api.get(f"/iiif/3/{token}/{whole}"),
        try_render(api, image, token=token),
    ]:
        assert_array_equal(codes_of(answer), expected, str(answer.url))
    height, width, _ = expected.shape
    for params in query, {"token": token}:
        tile = codes_of(api.get(f"{url_of(image)}/tiles/0/0/0.png", params=params))
        assert_array_equal(tile[:height, :width], expected)


def test_a_pair_may_come_as_two_parameters(api, image):
    """That is how a client that is made from the OpenAPI document sends it."""
    look = {"project": "max", "slices": [1, 2], "window": [0, 900]}
    for path in f"{url_of(image)}/render.png", f"/iiif/3/{image}/full/max/0/default.png":
        assert_array_equal(codes_of(api.get(path, params=look)), shown(api, image, **look))


def test_a_result_measures_what_the_batch_wrote(api, image, tzc):
    temps = {"out": {"format": "r_unorm16", "width": 20, "height": 12, "layers": 18}}
    result = {"image": "$out", "as": "png", "band": ["4:ff8000", "17:0080ff"]}
    answer = api.run(copy(image, "$out"), temps=temps, result=result)
    places = [placed(it, percentiles(it)) for it in tzc.reshape(18, 12, 20)[[4, 17]]]
    close(codes_of(answer), composite(places, ["ff8000", "0080ff"]))
    refused(api.try_run(result={"image": image, "as": "npy", "c": 1}), 422, "invalid_value")


@pytest.mark.parametrize(
    ("defaults", "given", "kept"),
    [
        ({"band": BANDS, "z": 1}, {"band": ["0:ffffff"]}, "z"),
        ({"band": BANDS, "z": 1}, {"channel": "r"}, "z"),
        ({"band": BANDS, "z": 1}, {"c": 1}, "z"),
        ({"band": BANDS, "z": 1}, {"z": 0}, "band"),
        ({**NDVI, "colormap": "magma", "t": 1}, {"band": BANDS}, "t"),
        (NDVI, {"channel": "r"}, "window"),
        (NDVI, {"expression": NDVI["expression"]}, "window"),
        ({"project": "max", "slices": [1, 2], "c": 1}, {"z": 1}, "c"),
        ({"project": "max", "slices": [1, 2]}, {"project": "min"}, "slices"),
        ({"slice": 4, "gamma": 2}, {"t": 1}, "gamma"),
        ({"axis": "y", "slice": 9, "t": 1}, {"axis": "z"}, "t"),
        ({"axis": "x", "slices": [9, 2], "project": "max"}, {"axis": "z"}, "project"),
        ({"slice": 4}, {"axis": "z"}, "slice"),
        ({"slice": 4, "exposure": 1}, {"slice": 0}, "exposure"),
        ({"nodata": 7, "exposure": 1}, {"exposure": 0}, "nodata"),
    ],
    ids=lambda it: it if isinstance(it, str) else ",".join(it),
)
def test_a_links_defaults_give_way(api, image, defaults, given, kept):
    through = shown(api, image, token=api.link(image, **defaults), **given)
    assert_array_equal(through, shown(api, image, **given, **{kept: defaults[kept]}))


def test_bands_lie_in_the_plane_of_a_links_slice(api, image, tzc):
    for stack, slice in (image, 16), (stack_of(api, "r_unorm16", tzc[1, 2], "c"), 1):
        token = api.link(stack, slice=slice)
        places = [placed(tzc[1, 2, c], (0, 4000)) for c in (2, 0)]
        picture = shown(api, stack, token=token, band=["2:ff8000:0,4000", "0:0080ff:0,4000"])
        close(picture, composite(places, ["ff8000", "0080ff"]))


def test_tiles_json_counts_the_bands_that_the_look_leaves(api, tzc):
    volume = api.image_of("r_unorm16", tzc[0, 0][..., None])
    for look, count in ({}, 3), ({"project": "max"}, 1), ({"slice": 1}, 1), ({"axis": "y"}, 1):
        token = api.link(volume, **look)
        assert ok(api.get(f"{url_of(volume)}/tiles.json?token={token}")).json()["bands"] == count
        ok(try_render(api, volume, token=token, band=[f"{count - 1}:ffffff"]))
        ok(try_render(api, volume, token=token, band=[f"{count}:ffffff"]), 422)


def test_a_link_runs_only_its_own_expression(api, image):
    other = {"expression": "b0", "window": "0,1"}
    for token in api.link(image), api.link(image, **NDVI):
        for path in (
            f"{url_of(image)}/render.png",
            f"{url_of(image)}/tiles/0/0/0.png",
            f"{url_of(image)}/tiles.json",
            f"/iiif/3/{image}/full/max/0/default.png",
            f"/iiif/3/{image}/info.json",
        ):
            refused(api.get(path, params=other | {"token": token}), 403, "forbidden", "expression")
        kept = ok(api.get(f"/iiif/3/{image}/info.json", params=other)).json()["id"]
        refused(api.get(f"{kept}/full/max/0/default.png?token={token}"), 403, "forbidden")


def test_a_link_is_checked_when_it_is_made(api, image, rng):
    def made(**look):
        return api.post(f"{url_of(image)}/links", content=json.dumps(look))

    refused(made(band=["3:ffffff"]), 422, "out_of_bounds", "band")
    refused(made(slice=18), 422, "out_of_bounds", "slice")
    refused(made(expression="b0 +", window=[0, 1]), 422, "invalid_program", "expression")
    refused(made(expression="b0"), 422, "invalid_value", "window")
    long = "+".join(map(str, rng.random(500)))
    refused(made(expression=long, window=[0, 1]), 413, "too_large", None, "token")
    ok(try_render(api, image, token=ok(made(nodata="NaN")).json()["token"]))


def test_the_defaults_in_the_last_releases_tokens_still_load():
    defaults = {"window": [0.0, 32.0], "channel": 1, "colormap": "magma"}
    assert Look().with_defaults(Look.model_validate(defaults)).look == defaults


def test_iiif_ignores_only_the_axes_that_the_image_lacks(api, tzc):
    image = stack_of(api, "r_unorm16", tzc[0, 0], "c")
    whole = f"/iiif/3/{image}/full/max/0/default.png"
    ignored = {"t": "0.123", "z": 9, "width": 2}
    assert_array_equal(codes_of(api.get(whole, params=ignored | {"c": 1})), shown(api, image, c=1))
    assert ok(api.get(f"/iiif/3/{image}/info.json", params=ignored)).json()["id"].endswith(image)
    for query, code in [
        ({"c": 3}, "out_of_bounds"),
        ({"gamma": "x"}, "invalid_value"),
        ({"expression": "b0 +", "window": "0,1"}, "invalid_program"),
    ]:
        for path in whole, f"/iiif/3/{image}/info.json":
            problem = ok(api.get(path, params=query), 400).json()
            assert (problem["code"], problem["field"]) == (code, next(iter(query)))
    ok(api.get(f"/iiif/3/{image}~µ/info.json"), 400)


def test_iiif_serves_a_volume_once_a_plane_is_chosen(api, tzc):
    image = api.image_of("r_unorm16", tzc[0, 0][..., None])
    whole = f"/iiif/3/{image}/full/max/0/default.png"
    ok(api.get(whole), 400)
    assert_array_equal(codes_of(api.get(f"{whole}?project=max")), shown(api, image, project="max"))


def test_iiif_tiles_of_a_projected_composite_have_no_seams(api, image):
    look = {"band": BANDS, "project": "max"}
    tiles = [
        codes_of(api.get(f"/iiif/3/{image}/{x},0,{w},12/{w // 2},/0/default.png", params=look))
        for x, w in [(0, 8), (8, 8), (16, 4)]
    ]
    close(np.hstack(tiles), shown(api, image, width=10, **look) / 255, 0.5)
