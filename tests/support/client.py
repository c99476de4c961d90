import io
import json
import ssl

import httpx
import numpy as np
from PIL import Image

AS_JOB = {"Prefer": "respond-async"}
# Tests speak plain HTTP, but httpx would load every root certificate for each new client.
NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def ok(response, status=None):
    assert response.status_code == status if status else response.is_success, response.text
    return response


def refused(response, status, code, field=None, *words):
    """Check that an answer is this problem, and that its detail has these words."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.headers["cache-control"] == "no-store"
    problem = response.json()
    assert (problem["status"], problem["code"]) == (status, code), problem
    assert field is None or problem.get("field") == field, problem
    assert all(str(word) in problem["detail"] for word in words), problem
    return problem


def url_of(id):
    kinds = {
        "buf": "buffers",
        "img": "images",
        "src": "sources",
        "smp": "samplers",
        "tex": "textures",
        "srf": "surfaces",
        "shr": "shared-surfaces",
        "job": "jobs",
    }
    return f"/v1/{kinds[id[:3]]}/{id}"


def query(parameters):
    return {
        name: ",".join(map(str, value)) if isinstance(value, list | tuple) else value
        for name, value in parameters.items()
    }


def side(image, **box):
    return image if isinstance(image, dict) else {"image": image, **box}


def copy(src, dst, **options):
    return {"op": "copy", "src": side(src), "dst": side(dst), **options}


def fill(dst, color, **options):
    return {"op": "fill", "dst": side(dst), "color": color, **options}


def blit(src, dst, **options):
    return {"op": "blit", "src": side(src), "dst": side(dst), **options}


def warp(texture, dst, **options):
    return {"op": "warp", "texture": texture, "dst": side(dst), **options}


def compute(code, dst, args=None, **options):
    """An argument that is a string is an image's id or a temp."""
    args = {name: side(it) if isinstance(it, str) else it for name, it in (args or {}).items()}
    return {"op": "compute", "code": code, "args": args, "dst": side(dst), **options}


def mipmaps(image, **options):
    return {"op": "mipmaps", "image": image, **options}


def encode(src, dst, compression, **options):
    sides = {"src": side(src), "dst": side(dst)}
    return {"op": "encode", **sides, "compression": compression, **options}


def environment(src, dst, **options):
    return {"op": "environment", "src": side(src), "dst": side(dst), **options}


def frame(surface, **box):
    return {"shared_surface": surface, **box}


def acquired(surface, *commands, **planes):
    """The commands, between an acquire and a release."""
    whole = frame(surface, **planes)
    return {"op": "acquire", **whole}, *commands, {"op": "release", **whole}


def as_npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def from_npy(response):
    return np.load(io.BytesIO(ok(response).content))


def as_file(picture, format="PNG", **options):
    file = io.BytesIO()
    picture = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    picture.save(file, format, **options)
    return file.getvalue()


def opened(response):
    return Image.open(io.BytesIO(ok(response).content))


class Client(httpx.Client):
    def __init__(self, url, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(
            base_url=url, headers=headers, timeout=300, trust_env=False, verify=NO_CERTIFICATES
        )
        self.key = key
        self.defaults = {}
        """Fields for every image and buffer that the helpers make."""

    def device(self):
        return ok(self.get("/v1/devices")).json()["items"][0]

    def usage(self):
        return ok(self.get("/v1/usage")).json()

    def link(self, id, **fields):
        return self.create(f"{url_of(id)[4:]}/links", **fields)["token"]

    def create(self, kind, /, **fields):
        return ok(self.post(f"/v1/{kind}", json=fields), 201).json()

    def info(self, id):
        return ok(self.get(url_of(id))).json()

    def image(self, format, width, height=None, **fields):
        fields = fields if "memory" in fields else self.defaults | fields
        return self.create("images", format=format, width=width, height=height, **fields)["id"]

    def image_of(self, format, texels, **fields):
        """An image of an array shaped [depth or layers,] height, width, anything."""
        *outer, height, width, _ = texels.shape
        if outer and "layers" not in fields:
            fields["depth"] = outer[0]
        id = self.image(format, width, height, **fields)
        self.write(id, texels.tobytes())
        return id

    def buffer_of(self, data, **fields):
        id = self.create("buffers", size=len(data), **self.defaults | fields)["id"]
        self.write(id, data)
        return id

    def view(self, id, **fields):
        return self.create(f"images/{id}/views", **fields)["id"]

    def data_url(self, id):
        return f"{url_of(id)}/data"

    def texture(self, image=None, sampler=None, **fields):
        fields |= {"image": image, "sampler": sampler or {}, "label": self.defaults.get("label")}
        return self.create("textures", **fields)["id"]

    def surface(self, image, **fields):
        return self.create("surfaces", image=image, label=self.defaults.get("label"), **fields)[
            "id"
        ]

    def shared_surface(self, format, width, height, data=None, **fields):
        fields |= {"format": format, "width": width, "height": height}
        made = self.create("shared-surfaces", label=self.defaults.get("label"), **fields)
        if data is not None:
            self.write(made["id"], data)
        return made

    def try_sample(self, texture, coords, **options):
        body = {"coords": coords, **options}
        return self.post(
            f"/v1/textures/{texture}/sample", content=json.dumps(body, default=np.ndarray.tolist)
        )

    def sample(self, texture, coords, **options):
        return np.array(ok(self.try_sample(texture, coords, **options)).json()["values"], float)

    def sample_npy(self, texture, coords, **options):
        url = f"/v1/textures/{texture}/sample.npy"
        return from_npy(self.post(url, content=as_npy(coords), params=query(options)))

    def write(self, id, data, **box):
        # Handed one large body, httpx copies all that is left of it after each send.
        chunks = (bytes(data[at : at + 2**20]) for at in range(0, len(data), 2**20))
        length = {"Content-Length": str(len(data))}
        ok(self.put(self.data_url(id), content=chunks, headers=length, params=query(box)), 204)

    def read(self, id, **box):
        return ok(self.get(self.data_url(id), params=query(box))).content

    def array(self, id, **box):
        return from_npy(self.get(f"/v1/images/{id}/export.npy", params=query(box)))

    def render(self, id, extension="png", **options):
        return self.get(f"{url_of(id)}/render.{extension}", params=query(options))

    def try_import(self, file, **options):
        return self.post("/v1/images/import", content=file, params=self.defaults | options)

    def imported(self, file, **options):
        return ok(self.try_import(file, **options), 201).json()

    def try_run(self, *commands, files=None, headers=None, **fields):
        # Python's JSON writes NaN and Infinity bare; the service reads those too.
        batch = json.dumps({"commands": commands, **fields})
        if files:
            return self.post("/v1/blits", data={"batch": batch}, files=files, headers=headers)
        return self.post("/v1/blits", content=batch, headers=headers)

    def run(self, *commands, **fields):
        return ok(self.try_run(*commands, **fields), 200)

    def submit(self, *commands, **fields):
        """Start a job, and give its id."""
        return ok(self.try_run(*commands, headers=AS_JOB, **fields), 202).json()["id"]

    def job(self, id, wait=120):
        return ok(self.get(url_of(id), params={"wait": wait})).json()

    def blitted(self, src, format, width, height, shape=None, **options):
        """Blit into a fresh temp, and give that as an array."""
        temp = {"format": format, "width": width, "height": height, **(shape or {})}
        result = {"image": "$out", "as": "npy"}
        return from_npy(self.run(blit(src, "$out", **options), temps={"out": temp}, result=result))
