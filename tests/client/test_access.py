import asyncio
import io
from datetime import UTC, datetime, timedelta

import httpx
import numpy as np
import pytest
from PIL import Image as Pillow

from blitd_client import AsyncClient, Batch, Client, Event, errors
from tests.support.client import ok
from tests.support.service import Service, run


def test_events(client):
    with client.events() as events:

        def heard(type, handle):
            return next(it for it in events if (it.type, it.id) == (type, handle.id))

        with client.images.create("r_unorm8", 1, 1) as image:
            assert heard("created", image).kind == "image"
            image.write([[1]])
            image.refresh()
            assert heard("written", image) == Event("written", image.id, "image", image.version)
            job = client.submit(Batch().fill(image, [0]))
            while (state := heard("job", job).state) != "done":
                assert state in ("queued", "running")
        heard("deleted", image)
    with pytest.raises(RuntimeError, match="inside"):
        next(events)


def test_asynchronous_events(service):
    async def main():
        async with AsyncClient(service.url) as client, client.events() as events:
            async with await client.samplers.create() as sampler:
                async for event in events:
                    if event.id == sampler.id:
                        return event.type, event.kind
            return None

    assert asyncio.run(main()) == ("created", "sampler")


@pytest.mark.processes
def test_keys_quotas_and_links(tmp_path, monkeypatch):
    key = run("keys", "create", "lab", "--quota", 4096, "--data-dir", tmp_path).stdout
    with Service(tmp_path) as service:
        with Client(service.url) as stranger:
            with pytest.raises(errors.Unauthenticated):
                stranger.usage()
            with pytest.raises(errors.Unauthenticated), stranger.events():
                pass

        monkeypatch.setenv("BLITD_KEY", key)  # With its line's end, as a file would give it.
        with Client(service.url) as client:
            assert (client.usage()["tenant"], client.usage()["quota"]) == ("lab", 4096)
            with pytest.raises(errors.QuotaExceeded):
                client.buffers.create(5000)

            link = client.images.upload(np.float32([[10, 20, 30]])).link(60, window=(10, 20))
            assert timedelta(0) < link.expires_at - datetime.now(UTC) <= timedelta(seconds=60)
            picture = ok(httpx.get(link.render_url(origin=(1, 0), flip="x"))).content
            assert np.array(Pillow.open(io.BytesIO(picture)).convert("L")).tolist() == [[255, 255]]
            assert ok(httpx.get(link.iiif_url)).json()["width"] == 3

            with client.events() as events:
                service.stop()
                with pytest.raises(errors.Unreachable):
                    list(events)
