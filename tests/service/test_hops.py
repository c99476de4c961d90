"""How often a request goes to the worker and to the database.

The runtime runs in the test's process, as one more API process of a real service.
"""

import asyncio

import numpy as np
import pytest

from blitd.model.choices import Container
from blitd.model.images.image import Image
from blitd.model.render.revision import CachedRenderQuery
from blitd.plan.batches.request import BlitsRequest
from blitd.plan.render.render import render_spec
from blitd.pool.local_client import LocalClient
from blitd.runtime.blits import run_blits
from blitd.runtime.call import Call
from blitd.runtime.inputs import Inputs
from blitd.runtime.renders import render
from blitd.runtime.runtime import Runtime
from blitd.runtime.sources.viewable import viewed_source
from blitd.settings import Settings
from blitd.store.handles import HandleTable
from tests.support.client import fill, mipmaps, ok
from tests.support.pyramids import pyramid, source_of
from tests.support.service import database_of
from tests.support.stores import FolderStore


def counted(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *it: calls.append(it) or original(*it))
    return calls


def runtime_of(service):
    settings = Settings(data_dir=service.data_dir, database_url=database_of(service.data_dir))
    return Runtime(settings, lambda: False)


async def call_as(runtime, client):
    secret = client.headers["authorization"].removeprefix("Bearer ")
    return Call(runtime, await runtime.queries.grant(runtime.access.of_secret, secret))


@pytest.mark.parametrize("durability", ["durable", "scratch"])
def test_a_render_calls_the_worker_once(shared, monkeypatch, rng, durability):
    api, sent = shared.tenant(), counted(monkeypatch, LocalClient, "_send")
    values = rng.integers(0, 60000, (64, 64, 1), np.uint16)
    image = api.image_of("r_unorm16", values, levels="all", durability=durability)
    api.run(mipmaps(image))

    async def scene():
        runtime = runtime_of(shared)

        async def look(held=(), most_calls=1):
            sent.clear()
            async with await call_as(runtime, api) as call:
                found, query = await call.get(image, Image), CachedRenderQuery(width=8)
                spec = render_spec(found, query, Container.PNG, call.limits)
                tag, picture, window, _ = await render(call, spec, held)
                data = picture and b"".join([it async for it in picture.chunks])
            assert len(sent) <= most_calls
            theirs = ok(api.render(image, width=8))
            assert f'"{tag}"' == theirs.headers["etag"]
            if picture:
                assert data == theirs.content
                assert window == tuple(map(float, theirs.headers["render-window"].split(",")))
            return tag, bool(picture)

        first, _ = await look()
        assert await look() == (first, True)
        assert await look([first]) == (first, False)
        corner = {"image": image, "extent": [20, 20]}
        async with await call_as(runtime, api) as call:
            await run_blits(
                call, BlitsRequest(commands=[fill(corner, [1])]), Inputs(call), as_job=False
            )
        second, is_drawn = await look([first])
        assert is_drawn
        # Of another process's write, this one learns only by asking.
        api.run(fill(corner, [0]), mipmaps(image))
        third, is_drawn = await look([second], most_calls=3)
        assert is_drawn
        assert await look([third]) == (third, False)

    asyncio.run(scene())


@pytest.mark.sqlite
def test_a_commit_outdates_only_its_own_tenants_cached_handles(shared, monkeypatch):
    ours, theirs = shared.tenant(), shared.tenant()
    image, queries = ours.image("r_unorm8", 4, 4), counted(monkeypatch, HandleTable, "find")

    async def scene():
        runtime = runtime_of(shared)

        async def look_up():
            await asyncio.sleep(0)
            call = await call_as(runtime, ours)
            await call.look_up([image])
            return call

        await look_up()
        other = theirs.image("r_unorm8", 4, 4, durability="durable")
        theirs.run(fill(other, [1]))
        ok(theirs.delete(f"/v1/images/{other}"))
        await look_up()
        assert len(queries) == 1

        ok(ours.patch(f"/v1/images/{image}", json={"label": "new"}))
        assert (await look_up()).handles[image].label == "new"
        shared.command("tenants", "set", (await look_up()).caller.tenant, "--quota", 4096)
        assert (await look_up()).grant.tenant.quota == 4096
        ok(ours.delete(f"/v1/images/{image}"))
        assert (await look_up()).handles == {}

    asyncio.run(scene())


def test_a_sources_texels_go_to_the_worker_with_their_batch(shared, monkeypatch, rng, tmp_path):
    api, sent = shared.tenant("viewer"), counted(monkeypatch, LocalClient, "_send")

    async def scene(id):
        async with await call_as(runtime_of(shared), api) as call:
            source, query = await viewed_source(call, id), CachedRenderQuery()
            shown = await source.show(
                render_spec(source.image, query, Container.PNG, call.limits), ()
            )
            data = b"".join([it async for it in shown.rendered.picture.chunks])
        assert (len(sent), data) == (1, ok(api.render(id)).content)

    with FolderStore(shared, tmp_path, ["viewer"]) as store:
        asyncio.run(scene(source_of(api, store, pyramid(rng.integers(0, 256, (99, 99), "u1")))))
