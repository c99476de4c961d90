"""Checks that the wheels work outside the checkout, with only their own dependencies.

They are installed twice: with the versions that the tests ran with, and with the lowest that they
accept. Each dependency is then used at least once.
"""

import io
import os
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from tests.support.client import as_file, as_npy, fill, ok, opened, refused
from tests.support.fake_s3 import fake_s3
from tests.support.picture_files import as_exr, as_tiff, from_exr
from tests.support.raster_files import jxl
from tests.support.service import Service
from tests.support.streams import listening
from tests.support.zarr_files import texels, write_array

CHECKOUT = Path(__file__).parent.parent
VERSIONS = {
    "tested": ["--constraint", CHECKOUT / "constraints.txt"],
    # A release that has no wheel for this Python would be compiled. pyvips never has one.
    "lowest": ["--resolution", "lowest-direct", "--only-binary", ":all:", "--no-binary", "pyvips"],
}
EXTRAS = {"tested": ["postgres"], "lowest": ["postgres", "zarr"]}
USE_THE_CLIENT = """
import asyncio, sys
import numpy as np
from blitd_client import AsyncClient, Client

texels = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)
with Client(*sys.argv[1:]) as client:
    image = client.images.create("rgba_unorm8", 3, 2)
    image.write(texels)
    assert (image.read() == texels).all()

async def main():
    async with AsyncClient(*sys.argv[1:]) as client:
        assert (await client.devices())[0]["state"] == "ready"

asyncio.run(main())
"""


def uv(*arguments):
    """Unlike pip, it can choose the lowest versions."""
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)


def built(project, folder, packages):
    uv("build", "--wheel", "--python", sys.executable, "--out-dir", folder, project)
    [wheel] = folder.glob("*.whl")
    top_level = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {name for name in top_level if "dist-info" not in name} == packages
    return wheel


def installed(wheel, project, folder, *options):
    uv("venv", "--python", sys.executable, folder)
    install = "pip", "install", "--python", folder
    # Only when they come from this file do the wheel's requirements count as direct ones.
    uv(*install, "--requirements", project / "pyproject.toml", *options)
    uv(*install, "--no-deps", wheel)
    return folder / "bin"


def use_the_command_line(programs):
    for command in ([], ["serve"], ["keys", "create"]):
        assert b"Usage" in subprocess.check_output([programs / "blitd", *command, "--help"])
    subprocess.run([programs / "python", "-c", "import psycopg"], check=True)


def use_the_codecs(api):
    image = api.imported(as_file(np.uint8([[0, 255]])))["id"]
    assert opened(api.render(image, width=1, filter="box")).getpixel((0, 0)) == 188
    grey = Image.new("RGB", (16, 16), (90, 90, 90))
    for type, extension in [("JPEG", "jpg"), ("WEBP", "webp"), ("AVIF", "avif")]:
        picture = opened(api.render(api.imported(as_file(grey, type))["id"], extension))
        assert np.abs(np.asarray(picture.convert("RGB"), int) - 90).max() <= 2, type
    for file in (as_file(grey, "TGA", rle=True), as_file(grey, "JPEG2000"), jxl(np.asarray(grey))):
        assert api.read(api.imported(file)["id"]) == grey.tobytes()
    refused(api.try_import(b"\0\0\0\x18ftypheic"), 415, "unsupported_file", None, "extra `heic`")
    values = np.float32([[0.5, 2]])
    for file in (as_exr({"Z": values}), as_tiff(values, compression="zstd"), as_npy(values)):
        parts = {"file": ("file", io.BytesIO(file))}
        image = ok(api.post("/v1/images/import", files=parts), 201).json()["id"]
        [plane] = from_exr(ok(api.get(f"/v1/images/{image}/export.exr")).content).values()
        assert (plane == values).all()


def use_the_rest(api):
    with listening(api) as events:
        image = api.image("r_unorm8", 1, 1, durability="durable")
        assert next(events)[0] == "created"
    api.job(api.submit(fill(image, [1])))
    assert api.read(image) == b"\xff"
    ok(api.render(image, token=api.link(image)))
    assert ok(api.get("/v1/colormaps/viridis")).json()["colors"][0] == "#440154"
    refused(api.post("/v1/buffers", json={"size": "many"}), 422, "invalid_value", "size")
    assert "blitd_" in ok(api.get("/metrics")).text
    for path in ("/", "/docs", "/openapi.json", "/readyz"):
        ok(api.get(path))
    ok(api.head(api.data_url(image)))


def use_the_stores(api, programs, folder, has_zarr):
    def source(path, *store):
        add = [programs / "blitd", "stores", "add", "pictures", *store, "--replace"]
        subprocess.run([*add, "--data-dir", folder / "data"], check=True)
        return api.post("/v1/sources", json={"store": "pictures", "path": path})

    grey = np.arange(64, dtype=np.uint8).reshape(8, 8)
    with fake_s3(as_tiff(grey, compression="zstd")) as server:
        answer = source("a.tif", "s3://bucket", "--endpoint", server.url)
        assert (texels(api, ok(answer).json()["id"]) == grey).all()
    write_array(folder / "store/a.zarr", grey, chunks=(4, 4), shards=(8, 8))
    answer = source("a.zarr", (folder / "store").as_uri())
    if has_zarr:
        assert (texels(api, ok(answer).json()["id"]) == grey).all()
    else:
        refused(answer, 415, "unsupported_file", None, "extra `zarr`")


def check(versions, folder, service_wheel, client_wheel):
    options, extras = VERSIONS[versions], [f"--extra={it}" for it in EXTRAS[versions]]
    programs = installed(service_wheel, CHECKOUT, folder / "service", *extras, *options)
    # Its bounds are lower than the service's.
    client = installed(client_wheel, CHECKOUT / "client", folder / "client", *options)
    use_the_command_line(programs)
    settings = {
        "BLITD_CORS_ORIGINS": "https://a.example,https://b.example",
        "BLITD_LOG_REQUESTS": 0,
    }
    with Service(folder / "data", program=[programs / "blitd"], **settings) as service:
        api = service.tenant("default", "admin")
        use_the_codecs(api)
        use_the_rest(api)
        use_the_stores(api, programs, folder, "zarr" in EXTRAS[versions])
        subprocess.run([client / "python", "-c", USE_THE_CLIENT, service.url, api.key], check=True)
        service.stop()
    print(f"The installed wheels work with the {versions} versions of their dependencies.")


def main(folder):
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(name, None)
    service = built(CHECKOUT, folder / "service", {"blitd", "blitd_api"})
    client = built(CHECKOUT / "client", folder / "client", {"blitd_client"})
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda it: check(it, folder / it, service, client), VERSIONS))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
