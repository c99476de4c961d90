"""An image's revision, and the pictures that may be cached under it."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from tests.support.client import Client, fill, mipmaps, ok, refused, url_of
from tests.support.tiles import get_tile, rgba

A_YEAR = 365 * 86400
each_picture = pytest.mark.parametrize("route", ["render.png", "tiles/0/0/0.png"])


def revision(api, id):
    return api.info(id)["revision"]


def kept_seconds(answer):
    return int(
        re.fullmatch(r"private, immutable, max-age=(\d+)", answer.headers["cache-control"])[1]
    )


@pytest.mark.parametrize("durability", ["scratch", "durable"])
def test_it_changes_with_all_that_changes_the_picture(api, durability):
    image = api.image("r_unorm8", 4, 4, layers=2, levels=2, durability=durability)
    view, surface, path = api.view(image, format="r_uint8"), api.surface(image), url_of(image)
    seen = [revision(api, image)]
    for change in [
        lambda: api.write(image, bytes(range(32))),
        lambda: api.write(view, bytes(32)),
        lambda: api.write(surface, bytes(range(32))),
        lambda: api.run(mipmaps(image)),
        lambda: api.run(mipmaps(image, filter="max")),
        lambda: api.patch(path, json={"nodata": 3}),
        lambda: api.patch(path, json={"axes": [{"name": "c", "size": 2, "labels": ["a", "b"]}]}),
        lambda: api.patch(path, json={"axes": [{"name": "c", "size": 2, "labels": ["b", "a"]}]}),
        lambda: api.patch(path, json={"opaque": True}),
    ]:
        change()
        assert revision(api, image) not in seen
        seen.append(revision(api, image))
    assert ok(api.patch(path, json={"ttl": 1000})).json()["revision"] == seen[-1]
    listed = ok(api.get("/v1/images", params={"label": "test"})).json()["items"]
    assert {it["id"]: it["revision"] for it in listed}[image] == seen[-1]


@pytest.mark.parametrize("nodata", [None, 3, -0.0, "NaN"])
def test_the_first_answers_revision_is_the_one_that_pictures_know(api, nodata):
    axes = [{"name": "t", "size": 1, "labels": ["now"]}]
    fields = {"format": "r_float32", "width": 2, "height": 2, "layers": 1, "label": "test"}
    made = api.create("images", **fields, nodata=nodata, axes=axes)
    surface = api.create("surfaces", image=made["id"], label="test")
    for it in (made, surface):
        assert kept_seconds(get_tile(api, it["id"], 0, 0, 0, revision=it["revision"])) == A_YEAR


@each_picture
def test_only_the_current_revision_is_cached(api, route):
    image = api.image("r_unorm8", 4, 4)
    url, old = f"{url_of(image)}/{route}", {"revision": revision(api, image)}
    assert ok(api.get(url)).headers["cache-control"] == "no-cache"
    first = ok(api.get(url, params=old))
    held = {"If-None-Match": first.headers["etag"]}
    assert kept_seconds(first) == kept_seconds(ok(api.get(url, params=old, headers=held), 304))

    api.run(fill(image, [1]))
    stale = ok(api.get(url, params=old, headers=held), 200)
    assert (stale.headers["cache-control"], rgba(stale)[0, 0, 0]) == ("no-store", 255)
    assert kept_seconds(api.get(url, params={"revision": revision(api, image)})) == A_YEAR


@each_picture
def test_nothing_is_kept_for_longer_than_its_link_lasts(api, route):
    image = api.image("r_unorm8", 4, 4)
    link = api.create(f"images/{image}/links", ttl=600)
    left = datetime.fromisoformat(link["expires_at"]).timestamp() - time.time()
    options = {"token": link["token"], "revision": revision(api, image)}
    answer = api.get(f"{url_of(image)}/{route}", params=options)
    assert 0 < kept_seconds(answer) <= left
    # An <img> sends no Origin, and its answer must not be reused for a script that does.
    assert "Origin" in answer.headers["vary"]


def test_a_race_with_writes_never_caches_other_pixels(shared):
    """The two API processes do not hear of each other's writes."""
    writer = shared.tenant()
    image = writer.image("r_unorm8", 4, 4)
    values = {revision(writer, image): 0}

    def write():
        for value in range(1, 60):
            writer.write(image, bytes([value] * 16))
            values[revision(writer, image)] = value

    def cached():
        with Client(shared.url, writer.key) as reader:
            wanted = revision(reader, image)
            answer = get_tile(reader, image, 0, 0, 0, revision=wanted)
        is_kept = "immutable" in answer.headers["cache-control"]
        return {(wanted, rgba(answer)[0, 0, 0])} if is_kept else set()

    kept = cached()
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        while not writing.done():
            kept |= cached()
        writing.result()
    kept |= cached()
    assert len(kept) >= 2
    assert kept <= values.items()


def test_a_crash_keeps_what_is_durable_and_repeats_no_revision_of_what_is_lost(restartable):
    api = restartable.api
    durable, scratch = (api.image("r_unorm8", 1, 1, durability=it) for it in ("durable", "scratch"))
    seen = [revision(api, scratch)]

    def write_often():
        for value in range(3):
            api.write(scratch, bytes([value]))
            seen.append(revision(api, scratch))

    api.write(durable, b"\1")
    before = revision(api, durable)
    write_often()
    restartable.kill()
    api = restartable.start().api
    assert kept_seconds(get_tile(api, durable, 0, 0, 0, revision=before)) == A_YEAR
    refused(get_tile(api, scratch, 0, 0, 0, revision=seen[-1]), 410, "content_lost")
    seen.append(revision(api, scratch))
    write_often()
    assert len(set(seen)) == len(seen)
