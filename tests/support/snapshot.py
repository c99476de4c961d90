"""Writes a tiny data folder with one of everything, and the answers that it must always give.

Run it when a format changes, and keep the older folders: python -m tests.support.snapshot NAME
"""

import json
import socket
import sys
from pathlib import Path

import numpy as np

from tests.support.client import as_npy, fill, mipmaps, ok, url_of
from tests.support.service import Service

STORED = Path(__file__).parent.parent / "stored"
KEYED = {
    "method": "POST",
    "url": "/v1/buffers",
    "json": {"size": 1},
    "headers": {"Idempotency-Key": "k"},
}


def seen(answer):
    is_json = "json" in answer.headers["content-type"]
    return {
        "status": answer.status_code,
        "body": answer.json() if is_json else answer.content.hex(),
    }


def populate(service):
    """Gives requests that read it all."""
    api = service.api
    lost = api.buffer_of(b"gone", durability="scratch")
    service.signal_worker()
    buffer = api.buffer_of(bytes(range(64)), label="é", ttl=3e8)
    api.write(buffer, b"patch", offset=3)
    image = api.image("srgba_unorm8", 4, 4, layers=2, levels="all", alpha="straight")
    api.run(fill(image, "#336699"))
    api.write(image, bytes(range(16)), origin=[1, 1, 1], extent=[2, 2, 1])
    job = api.submit(mipmaps(image), result={"image": image, "level": 1, "as": "npy"})
    api.job(job)
    scratch = api.imported(as_npy(np.float32([[1, 2], [3, 4]])), durability="scratch")["id"]
    over = api.image("rg_uint32", 2, 2, memory={"buffer": buffer, "row_pitch": 24})
    sampler = api.create("samplers", filter="linear", address="repeat", max_lod=1)["id"]
    textures = [api.texture(over, view={"format": "bc4"}), api.texture(scratch, sampler)]
    ref = "/v1/texture-refs/ref"
    ok(api.put(ref, json={"format": "r_uint8"}))
    ok(api.put(f"{ref}/binding", json={"buffer": {"id": buffer, "offset": 4}}))
    owner = api.surface({"format": "r_sint16", "width": 2})
    ok(api.post(f"{url_of(owner)}/write", json={"coords": [[1]], "values": [[-2]]}))
    ok(api.request(**KEYED))
    baked = api.submit(result={"image": image, "as": "ktx2"})
    api.job(baked)
    frame = api.shared_surface("NV12", 2, 2, b"yyyyuv", durability="durable", device="dev_0")
    ok(api.post(f"{url_of(frame['id'])}/acquire", json={"planes": [0]}))
    planes = [plane["image"] for plane in frame["planes"]]
    axes = [{"name": "z", "size": 3}, {"name": "c", "size": 2, "labels": ["é", "GFP"]}]
    cube = api.image("r_float32", 1, cube=True, nodata="NaN", axes=axes)
    api.write(cube, np.float32([1, 2, 3, np.nan, 5, 6]).tobytes())
    sky = api.texture(cube, {"seamless": False}, cube=True)
    packed = api.image_of("rgba_unorm1010102", np.uint32([[[0], [2**30 + 9]]]), opaque=True)
    ok(api.patch(url_of(packed), json={"nodata": 0}))

    with_data = [
        lost,
        buffer,
        image,
        api.view(image, level=1),
        scratch,
        over,
        owner,
        frame["id"],
        *planes,
        cube,
        packed,
    ]
    urls = [
        "/v1/usage",
        ref,
        f"{url_of(job)}/result",
        f"{url_of(baked)}/result",
        f"{url_of(cube)}/stats?bins=2&c=1",
        f"{url_of(packed)}/stats?bins=2",
        *map(url_of, [*with_data, sampler, *textures, sky, job]),
    ]
    samples = [(f"{ref}/sample", [5]), *((f"{url_of(id)}/sample", [0.5, 0.5]) for id in textures)]
    return [
        *({"method": "GET", "url": url} for url in [*urls, *map(api.data_url, with_data)]),
        *({"method": "POST", "url": url, "json": {"coords": [at]}} for url, at in samples),
        KEYED,
    ]


def main(folder):
    with Service(folder / "data", BLITD_KEEP_SECONDS=10**9) as service:
        requests = populate(service)
        # The key opens only this folder.
        key = {"Authorization": f"Bearer {service.tenant('default', quota=2**20).key}"}
        requests = [it | {"headers": it.get("headers", {}) | key} for it in requests]
        requests.append({"method": "GET", "url": "/v1/usage"})
        answers = [{"request": it, **seen(service.api.request(**it))} for it in requests]
        service.stop()
    # Nothing of the machine that wrote it stays.
    [(address, name)] = service.rows("SELECT address, name FROM devices")
    for private in (address, name, f'"{socket.gethostname()}"'):
        blank = '""' if private.startswith('"') else ""
        service.rows(f"UPDATE handles SET descriptor = replace(descriptor, '{private}', '{blank}')")
    service.rows("UPDATE devices SET address = '', name = '', node = ''")
    service.rows("VACUUM")
    for name in ("lock", "handles.sqlite-reserve"):
        (folder / "data" / name).unlink()
    (folder / "answers.json").write_text("[\n" + ",\n".join(map(json.dumps, answers)) + "\n]\n")


if __name__ == "__main__":
    main(STORED / sys.argv[1])
