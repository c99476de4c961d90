"""The event stream."""

import asyncio
from itertools import islice
from types import SimpleNamespace

import pytest
from sqlalchemy import insert, select

from blitd.model.handles.events import Event, EventType
from blitd.runtime.event_bus import Listener
from blitd.store.counts import add_usage
from blitd.store.schema import handles
from tests.support.client import Client, fill, ok, url_of
from tests.support.streams import listening


@pytest.mark.parametrize("durability", ["durable", "scratch"])
def test_a_handles_life(shared, durability):
    api, other = shared.tenant(), shared.tenant()
    with listening(Client(shared.url, api.key)) as events:
        other.buffer_of(b"not ours")
        image = api.image("r_unorm8", 1, 1, durability=durability)
        assert next(events) == ("created", {"id": image, "kind": "image"})
        view = api.view(image)
        assert next(events) == ("created", {"id": view, "kind": "image"})
        api.write(view, b"x")
        version = api.info(image)["version"]
        written = {data["id"]: (name, data["version"]) for name, data in islice(events, 2)}
        assert written == dict.fromkeys([image, view], ("written", version))
        ok(api.patch(url_of(view), json={"ttl": 0.01}))
        assert next(events) == ("changed", {"id": view, "kind": "image"})
        assert next(events) == ("deleted", {"id": view, "kind": "image"})


def test_a_rename_of_any_kind_is_an_event(shared):
    api = shared.tenant()
    image, sampler = api.image("r_unorm8", 1, 1), api.create("samplers")["id"]
    reference = ok(api.put("/v1/texture-refs/named", json={})).json()["id"]
    urls = {image: url_of(image), sampler: url_of(sampler), reference: "/v1/texture-refs/named"}
    with listening(api) as heard:
        events = (it for it in heard if it[0] != "created")
        for id, url in urls.items():
            ok(api.patch(url, json={"label": "renamed"}))
            name, data = next(events)
            assert (name, data["id"]) == ("changed", id)


def test_a_jobs_states(shared):
    api = shared.tenant()
    with listening(api) as events:
        job = api.submit()
        assert next(events) == ("created", {"id": job, "kind": "job"})
        for name, data in events:
            assert (name, data["id"]) == ("job", job)
            if data["state"] != "running":
                break
        assert data["state"] == "done"


def test_a_link_hears_of_its_own_image_and_of_the_last_write(shared):
    api = shared.tenant()
    image, other = (api.image("r_unorm8", 1, 1) for _ in "ab")
    with listening(Client(shared.url), token=api.link(image)) as events:
        for _ in range(30):
            api.run(fill(other, [1]), fill(image, [1]))
        last, heard = api.info(image)["version"], []
        while last not in heard:
            # A poll that began for an earlier stream may still bring the image's creation.
            name, data = next(it for it in events if it[0] != "created" or it[1]["id"] != image)
            assert (name, data["id"]) == ("written", image)
            heard.append(data["version"])
        assert heard == sorted(heard)


def copies_of(service, id, count):
    """Further handles like this one, made behind the service's back, which is quicker."""
    with service.database() as database, database.writing() as connection:
        row = dict(connection.execute(select(handles).where(handles.c.id == id)).one()._mapping)
        rows = [row | {"id": f"{id[:-6]}{number:06}"} for number in range(count)]
        connection.execute(insert(handles), rows)
        add_usage(connection, row["tenant"], count=count)
    return {row["id"] for row in rows}


def test_writes_to_memory_with_many_views_coalesce_and_delay_no_one(shared):
    flooder, api = shared.tenant(), shared.tenant()
    image = flooder.image("r_unorm8", 1, 1, durability="durable", label="views")
    views = copies_of(shared, image, 6000) | {image}
    with listening(flooder) as theirs, listening(api) as ours:
        # The flooder reads nothing meanwhile, so its stream falls behind.
        for _ in range(40):
            flooder.run(fill(image, [1]))
        sampler = api.create("samplers")["id"]
        assert next(ours) == ("created", {"id": sampler, "kind": "sampler"})
        last = flooder.info(image)["version"]
        for _, data in theirs:
            if data["version"] == last:
                views.remove(data["id"])
            if not views:
                break
    assert not views
    ok(flooder.delete("/v1/handles", params={"label": "views"}))


def test_a_large_deletion_skips_no_event_and_ends_no_other_tenants_stream(shared):
    flooder, api = shared.tenant(), shared.tenant()
    first = flooder.create("samplers", label="many")["id"]
    many = copies_of(shared, first, 21_000) | {first}
    with listening(flooder) as theirs, listening(api) as ours:
        ok(flooder.delete("/v1/handles", params={"label": "many"}))
        last = flooder.create("samplers")["id"]
        # Its own stream may end, if it falls too far behind.
        for _, data in theirs:
            if data["id"] == last:
                assert not many
                break
            many.remove(data["id"])
        sampler = api.create("samplers")["id"]
        assert next(ours) == ("created", {"id": sampler, "kind": "sampler"})


def test_more_events_than_a_stream_takes_end_only_its_own_tenants(shared):
    flooder, api = shared.tenant(), shared.tenant()
    image = flooder.image("r_unorm8", 1, 1, durability="durable", label="views")
    copies_of(shared, image, 11_000)
    with listening(flooder) as theirs, listening(api) as ours:
        flooder.run(fill(image, [1]))
        assert len(list(theirs)) <= 10_001
        sampler = api.create("samplers")["id"]
        assert next(ours) == ("created", {"id": sampler, "kind": "sampler"})
    ok(flooder.delete("/v1/handles", params={"label": "views"}))


@pytest.mark.parametrize("happened", [None, [Event(EventType.DELETED, "smp_1")] * 10_001])
def test_a_listener_that_has_missed_events_is_woken(happened):
    listener = Listener(SimpleNamespace(link=None), table=None)
    listener.offer(happened)
    assert asyncio.run(asyncio.wait_for(listener.wait(3600), 60)) == []
    assert listener.has_missed_some
