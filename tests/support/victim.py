import json
from functools import cache

import numpy as np

from tests.support.client import (
    as_npy,
    fill,
    ok,
)
from tests.support.pyramids import pyramid, source_of
from tests.support.stores import FolderStore

SECRET = b"Top-Secret-Bytes"
IIIF = {"region": "full", "size": "max", "rotation": "0", "file": "default.png"}
TILE = {"zoom": 0, "x": 0, "y": 0}


@cache
def paths_of(service):
    return ok(service.api.get("/openapi.json")).json()["paths"]


class Victim:
    """A tenant with one handle of each kind, and a store."""

    def __init__(self, service):
        self.api = api = service.tenant()
        api.defaults["label"] = "shared-label"
        self._paths = paths_of(service)
        self.buffer = api.buffer_of(SECRET)
        self.image = api.image_of("r_unorm8", np.frombuffer(SECRET, "u1").reshape(4, 4, 1))
        self.sampler = api.create("samplers")["id"]
        self.texture, self.surface = api.texture(self.image), api.surface(self.image)
        self.frame = api.shared_surface("L8", 14, 1, SECRET[:14])["id"]
        self.job = api.submit(result={"image": self.image})
        api.job(self.job)
        ok(api.put("/v1/texture-refs/ref", json={}))
        self.ref = ok(api.put("/v1/texture-refs/ref/binding", json={"image": self.image})).json()
        (folder := service.data_dir.with_suffix(".store")).mkdir(exist_ok=True)
        self.store = FolderStore(service, folder, [api.usage()["tenant"]])
        file = pyramid(np.frombuffer(SECRET, "u1").reshape(4, 4))
        self.source = source_of(api, self.store, file, label="shared-label")
        self.ids = {
            "buffers": self.buffer,
            "images": self.image,
            "sources": self.source,
            "3": self.image,
            "samplers": self.sampler,
            "textures": self.texture,
            "surfaces": self.surface,
            "shared-surfaces": self.frame,
            "jobs": self.job,
            "texture-refs": self.ref["id"],
        }

    def state(self):
        listings = [self.api.get(f"/v1/{kind}").text for kind in self.ids if kind != "3"]
        return listings, self.api.read(self.buffer), self.api.read(self.image), self.api.usage()

    def requests(self, token=None):
        """For each route, a request that would succeed for this tenant."""
        for path, operations in self._paths.items():
            # IIIF's routes with a token in the path are walked with the links.
            if "{token}" in path and not token:
                continue
            id = self.ids.get(path.split("/")[2], "dev_0") if path.count("/") > 1 else None
            name = "viridis" if "colormaps" in path else "ref"
            name = self.store.name if path.startswith("/v1/stores") else name
            url = path.format(id=id, token=token, name=name, extension="png", **IIIF, **TILE)
            for method in operations:
                yield path, {"method": method.upper(), "url": url, **self._contents(method, path)}

    def _contents(self, method, path):
        last, point = path.rpartition("/")[2], {"coords": [[0, 0]]}
        if method in ("get", "delete"):
            return {"params": {"pixel": "at=0,0", "handles": "label=shared-label"}.get(last)}
        if last in ("import", "sample.npy", "render.{extension}"):
            return {"content": as_npy(np.zeros((1, 2), "f4"))}
        bodies = {
            "data": "x" * (12 if "shared" in path else 14),
            "sample": point,
            "read": point,
            "write": point | {"values": [[0]]},
            "blits": {"commands": [fill(self.image, [0])]},
            "buffers": {"size": 1},
            "images": {"format": "r_unorm8", "width": 1, "memory": {"buffer": self.buffer}},
            "sources": self.store.at("image.tif"),
            "shared-surfaces": {"format": "NV12", "width": 2, "height": 2},
            "layouts": {"format": "r_unorm8", "width": 1},
            **{name: {"image": self.image} for name in ("textures", "surfaces", "binding")},
            **{name: {"label": "changed"} for name in ("{id}", "{name}")},
        }
        return {"content": json.dumps(bodies.get(last, {}))}
