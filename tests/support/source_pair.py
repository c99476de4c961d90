"""One picture as a TIFF and as a Zarr, with checks of every way to its texels."""

import numpy as np

from tests.support.client import Client, ok, refused, url_of
from tests.support.pyramids import picture, pyramid, source_of
from tests.support.tiles import get_tile
from tests.support.zarr_files import texels, try_texels, write_image, zarr_source

GREY = np.random.default_rng(20).integers(0, 256, (90, 130), "u1")


class SourcePair:
    def __init__(self, api, store, scratch):
        write_image(scratch, "yx", GREY, chunks=(32, 32), shards=(64, 64))
        store.put_folder("image.zarr", scratch)
        ids = [source_of(api, store, pyramid(GREY)), zarr_source(api, store, "image.zarr")["id"]]
        self._key = api.key
        self.tokens = {id: api.link(id, window=[0, 255]) for id in ids}
        self._tags = {}

    def check_shown(self, url):
        """On new connections, which any API process may take."""
        with Client(url, self._key) as api, Client(url) as anyone:
            for id, token in self.tokens.items():
                assert np.array_equal(texels(api, id)[0], GREY)
                assert np.array_equal(picture(anyone, id, token=token), GREY)
                for answer in self._answers(api, anyone, id):
                    ok(answer, 200)
                self._tags[id] = get_tile(anyone, id, 0, 0, 0, token=token).headers.get("etag", "")

    def check_refused(self, url):
        with Client(url, self._key) as api, Client(url) as anyone:
            for id, token in self.tokens.items():
                known = {"If-None-Match": self._tags[id]}
                again = get_tile(anyone, id, 0, 0, 0, headers=known, token=token)
                for answer in (again, *self._answers(api, anyone, id)):
                    refused(answer, 404, "object_not_found")

    def check_unavailable(self, api):
        """Before anything of them is cached."""
        for id in self.tokens:
            refused(try_texels(api, id), 502, "store_unavailable")

    def _answers(self, api, anyone, id):
        link = {"token": self.tokens[id]}
        yield try_texels(api, id)
        yield api.render(id)
        yield api.get(f"{url_of(id)}/stats")
        yield api.get(f"{url_of(id)}/pixel", params={"at": "1,2"})
        yield get_tile(api, id, 0, 0, 0, "npy")
        yield get_tile(anyone, id, 0, 0, 0, **link)
        yield anyone.render(id, **link)
        yield api.get(f"/iiif/3/{id}/full/max/0/default.png")
