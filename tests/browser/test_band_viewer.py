"""The example page, which shows a source's tiles in Leaflet through a link."""

import signal
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
import tifffile
from playwright.sync_api import expect

from blitd_client import Client
from tests.browser.looking import expect_colors
from tests.support.examples import example, run_example
from tests.support.needs import need_program
from tests.support.service import wait_until
from tests.support.stores import FolderStore

pytestmark = [pytest.mark.browser, pytest.mark.processes]

LEAFLET = "leaflet@1.9.4"
WIDTH_OF_PICTURE = """async (src) => {
  const picture = Object.assign(new Image(), { src });
  await picture.decode();
  return picture.width;
}"""
NAMES = ["DAPI", "<b>GFP</b> & co", "CD3"]
BLUE, GREEN, PINK, BLACK = np.array([(92, 138, 255), (34, 224, 106), (255, 61, 154), (0, 0, 0)])


@pytest.fixture(scope="module")
def viewer(locked, tmp_path_factory):
    """Runs the example on a file in `viewer.folder`, and gives the address that it prints."""
    home, folder = (tmp_path_factory.mktemp(name) for name in ("home", "slides"))
    flags = "--silent", "--prefer-offline", "--ignore-scripts", "--no-audit", "--prefix", home
    subprocess.run([need_program("npm"), "install", *flags, LEAFLET], check=True)

    @contextmanager
    def serving(path):
        with subprocess.Popen(
            **example("band_viewer/serve", locked, store.name, path, key=locked.keys["lab"]),
            cwd=home,
            stdout=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as server:
            try:
                yield server.stdout.readline().split()[-1]
            finally:
                server.send_signal(signal.SIGINT)
        assert server.returncode == 0

    serving.folder = folder
    with FolderStore(locked, folder, ["lab"]) as store:
        yield serving


def test_each_band_has_a_slider(page, viewer, locked):
    # Three quarters each have one band. At the second z, they change places.
    quarters = np.eye(3, 4, dtype="u2").reshape(3, 2, 2).repeat(550, 1).repeat(650, 2) * 4000
    metadata = {"axes": "ZCYX", "Channel": {"Name": NAMES}}
    layout = {"tile": (256, 256), "compression": "zstd", "photometric": "minisblack"}
    stack = np.stack([quarters, quarters[::-1]])
    tifffile.imwrite(viewer.folder / "quarters.ome.tif", stack, metadata=metadata, **layout)

    with viewer("quarters.ome.tif") as address:
        page.goto(address)
        map = page.locator("#map")
        expect_colors(map, [BLUE, GREEN, PINK, BLACK])
        expect(page.locator("aside label")).to_have_text([*NAMES, "z"])

        page.get_by_label(f"Brightness of {NAMES[1]}").fill("-1")
        expect_colors(map, [BLUE, GREEN / 2, PINK, BLACK])
        page.get_by_label("Colour of DAPI").fill("#ffff00")
        page.get_by_role("checkbox", name="CD3").uncheck()
        expect_colors(map, [(255, 255, 0), GREEN / 2, BLACK, BLACK])
        page.get_by_role("slider", name="z", exact=True).fill("1")
        expect_colors(map, [BLACK, GREEN / 2, (255, 255, 0), BLACK])

        page.get_by_role("button", name="Zoom in").click()
        wait_until(lambda: page.locator("#map img[src*='/tiles/3/2/2.jpg']").count())
        expect_colors(map, [BLACK, GREEN / 2, (255, 255, 0), BLACK])
        expect(page.get_by_role("alert")).to_be_empty()
        page.goto("about:blank")

    assert not any(locked.keys["lab"] in url for url in [address, *page.urls])
    with Client(locked.url, locked.keys["lab"]) as client:
        assert client.sources.list() == []


def test_the_sample_is_shown_and_its_tiles_are_kept(page, viewer, locked):
    run_example("band_viewer/make_sample", locked, viewer.folder / "cells.ome.tif", 700, 500)
    with viewer("cells.ome.tif") as address:
        page.goto(address)
        loaded = page.locator("#map .leaflet-tile-loaded")
        expect(loaded).to_have_count(3 * 2)
        expect(page.get_by_role("checkbox")).to_have_count(4)
        tile = loaded.first.get_attribute("src")

        # With the source gone, only the browser's cache can still have the tile.
        with Client(locked.url, locked.keys["lab"]) as client:
            client.sources.list()[0].delete()
        assert page.evaluate(WIDTH_OF_PICTURE, tile) == 256

        page.refusals.append(404)
        page.get_by_label("Brightness of Nuclei").fill("1")
        expect(page.get_by_role("alert")).to_contain_text("there is no handle")
        page.goto("about:blank")
