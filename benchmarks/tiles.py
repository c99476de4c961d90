"""JPEG tiles of eight 16-bit bands at the client, beside tifffile, NumPy and simplejpeg."""

import itertools
import json
import multiprocessing
import os
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import simplejpeg
import tifffile

from benchmarks.measure import Line, Row, interleaved, median_of, wall_ms
from benchmarks.pictures import Tolerance, compare, decoded
from benchmarks.render import terrain
from tests.support.client import blit, url_of
from tests.support.service import Service
from tests.support.stores import FolderStore

TILE = 256
COLORS = ["400000", "004000", "000040", "303000", "003030", "300030", "402010", "102040"]
WINDOWS = [(8000 + 1000 * band, 56000 - 1000 * band) for band in range(len(COLORS))]
LOOK = "&".join(f"band={n}:{COLORS[n]}:{low},{high}" for n, (low, high) in enumerate(WINDOWS))
TINTS = np.float32([list(bytes.fromhex(color)) for color in COLORS])
LOWS, HIGHS = np.float32(WINDOWS).T[..., None, None]
# The same encoder has both pictures, but a code's difference before it can become a few after.
JPEGS = Tolerance(0.5, "mean")

ROUNDS = 5
WARM = list(itertools.product(range(4), repeat=2))
"""The tiles that are asked for again and again. All others are read only once."""
SECONDS = 2


class Rate(NamedTuple):
    tiles: float
    """In a second."""
    cores: float
    """That the clients keep busy. It shows whether they, and not the service, set the pace."""


def stack(side):
    """Each band is another turn or reflection of the same hills."""
    hills = terrain(side)
    return np.stack([np.rot90(it, turns) for it in (hills, hills.T) for turns in range(4)])


def composite_jpeg(bands):
    """In place, and a product for each row, which is too small for BLAS to wake its threads."""
    places = bands.astype(np.float32)
    places -= LOWS
    places *= 1 / (HIGHS - LOWS)
    colors = places.clip(0, 1, places).transpose(1, 2, 0) @ TINTS
    colors += 0.5
    picture = colors.clip(0, 255, colors).astype(np.uint8)
    return simplejpeg.encode_jpeg(picture, 85, colorsubsampling="420")


def from_array(pixels, x, y):
    return composite_jpeg(pixels[:, y * TILE : (y + 1) * TILE, x * TILE : (x + 1) * TILE])


def from_pages(pages, x, y):
    """As a tile server would do it: the file is open, and its pages are parsed."""
    file, index = pages[0].parent.filehandle.fileno(), y * pages[0].chunked[1] + x
    parts = (os.pread(file, it.databytecounts[index], it.dataoffsets[index]) for it in pages)
    return composite_jpeg(np.concatenate([pages[0].decode(it, index)[0][..., 0] for it in parts]))


def tile_routes(service, pixels, path):
    """Of the last zoom, for the pixels as a resident image and for the file as a source."""
    api, store = service.api, FolderStore(service, path.parent)
    axes = [{"name": "c", "size": len(pixels)}]
    image = api.image_of(
        "r_uint16", pixels[..., None], layers=len(pixels), axes=axes, durability="scratch"
    )
    source = api.create("sources", **store.at(path.name))["id"]
    maxzoom = api.get(f"{url_of(image)}/tiles.json").json()["maxzoom"]
    return [f"{url}/tiles/{maxzoom}" for url in (url_of(image), f"/v1/sources/{source}")]


def tile(line, route, x, y):
    return line("GET", f"{route}/{x}/{y}.jpg?{LOOK}")


def measure(service):
    is_gpu = service.api.device()["type"] == "gpu"
    pixels = stack(4096 if is_gpu else 2048)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bands.ome.tif")
        layout = {"tile": (TILE, TILE), "photometric": "minisblack", "metadata": {"axes": "CYX"}}
        tifffile.imwrite(path, pixels, compression="zstd", **layout)
        routes = tile_routes(service, pixels, path)
        with tifffile.TiffFile(path) as tiff:
            yield from single_tiles(service.api, routes, pixels, list(tiff.pages))

        clients = 16 if is_gpu else 4
        one = [rate(service, route, clients) for route in routes]
        with Service(service.data_dir / "four", "--api-processes", 4, log=service.log) as four:
            many = [rate(four, route, clients) for route in tile_routes(four, pixels, path)]
    for origin, single, total in zip(("a resident image", "cached tiles"), one, many, strict=True):
        work = f"{clients} clients' tiles from {origin}, four API processes"
        compared = (
            f"{total.tiles / single.tiles:.1f} × one process's {single.tiles:.0f}; "
            f"the clients take {total.cores:.1f} of {len(os.sched_getaffinity(0))} cores"
        )
        yield Row(work, f"{total.tiles:.0f} a second", compared, "2.5 ×")


def single_tiles(api, routes, pixels, pages):
    line = Line(api.base_url.port)
    body = json.dumps({"commands": [blit(*(api.image("rgba_unorm8", n, n) for n in (256, 128)))]})
    resident, source = (partial(tile, line, route) for route in routes)
    in_memory, in_file = partial(from_array, pixels), partial(from_pages, pages)
    for x, y in WARM:
        source(x, y)

    grid = itertools.product(range(pixels.shape[1] // TILE), repeat=2)
    cold = np.random.default_rng(1).permutation([it for it in grid if it not in WARM]).tolist()
    runs = len(cold) // ROUNDS - 1
    for origin, ours, theirs, peer, places, target in [
        ("a resident image", resident, in_memory, "NumPy", itertools.cycle(WARM), "3 ×"),
        ("a source's cached tiles", source, in_memory, "NumPy", itertools.cycle(WARM), "3 ×"),
        ("a local zstd OME-TIFF, cold", source, in_file, "tifffile, NumPy", cold, "15 ×"),
    ]:
        our_places, their_places = itertools.tee(places)
        ms, blit_ms, peer_ms = interleaved(
            partial(browsing_ms, ours, our_places, runs),
            partial(line.ms, "POST", "/v1/blits", body, runs=100),
            partial(browsing_ms, theirs, their_places, runs),
            rounds=ROUNDS,
        )
        yield Row(
            f"a {TILE}² JPEG tile of eight 16-bit bands from {origin}",
            f"{ms:.2f} ms",
            f"{ms / blit_ms:.1f} × a small blit's {blit_ms:.2f} ms; "
            f"{ms / peer_ms:.2f} × the {peer_ms:.2f} ms of {peer} and simplejpeg, without HTTP",
            target,
            compare(*(decoded(side(*cold[0])) for side in (ours, theirs)), JPEGS),
        )


def browsing_ms(view, places, runs):
    return median_of(lambda: wall_ms(partial(view, *next(places))), runs, warm_up=1)


def rate(service, route, clients):
    """A first round gives each API process its decoders and its cached tiles."""
    with multiprocessing.Pool(clients) as pool:
        for seconds in (SECONDS / 2, SECONDS):
            job = service.api.base_url.port, route, time.time() + 0.2, seconds
            counts = pool.starmap(count_tiles, [job] * clients, chunksize=1)
    return Rate(*np.sum(counts, axis=0) / SECONDS)


def count_tiles(port, route, start, seconds):
    """Those that end within the time, and this client's CPU seconds meanwhile.

    Connections are renewed, so that they spread over the API processes.
    """
    count, began = 0, time.process_time()
    while True:
        line = Line(port)
        for x, y in WARM:
            tile(line, route, x, y)
            if (now := time.time()) > start + seconds:
                return count, time.process_time() - began
            if now > start:
                count += 1
            else:
                began = time.process_time()
