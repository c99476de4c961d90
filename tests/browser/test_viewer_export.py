"""What the viewer saves, and what it says that a compression does."""

import io
import json
import re
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image
from playwright.sync_api import expect

from blitd.model.choices import Container
from blitd.model.errors import BlitError
from blitd.model.files.requests import ExportQuery
from blitd.model.images.formats import FORMATS
from blitd.model.images.requests import ImageRequest
from blitd.plan.batches.builder import Plan
from blitd.plan.files.export import plan_export
from blitd.plan.images.descriptors import plan_image
from tests.browser.looking import expect_colors
from tests.browser.viewing import INSIDE, exported, greys, open_view, slider

pytestmark = pytest.mark.browser

OFFERS = """async (images) => {
  const { fileTypesOf } = await import("./dashboard/viewer/file-types.js");
  return JSON.stringify(JSON.parse(images).map(
    (image) => Object.fromEntries(fileTypesOf(image, image.extent))));
}"""


def ktx2_shape(file):
    """Its width, layers and levels."""
    width, _, _, layers, _, levels = struct.unpack_from("<6I", file, 20)
    return width, layers, levels


def test_export_follows_the_view_and_keeps_mips(dashboard, client):
    page = dashboard
    image = client.images.create("r_unorm16", 8, 8, layers=6, levels=3, label="stack.tif")
    values = np.arange(6 * 4 * 4, dtype="u2").reshape(6, 4, 4)
    image.write(values, level=1)
    open_view(page, image)
    types = page.get_by_label("File type")
    expect(types.locator("option")).to_contain_text(["ktx2", "dds", "png", "tif", "npy", "shown"])
    assert ktx2_shape(exported(page)[1]) == (8, 1, 3)

    slider(page, "Layer").fill("5")
    slider(page, "Level").fill("1")
    expect(page.get_by_text("The stored values of layer 5, levels 1 to 2.")).to_be_visible()
    assert ktx2_shape(exported(page)[1]) == (4, 1, 2)
    types.select_option("png")
    name, file = exported(page)
    assert name == "stack layer 5 level 1.png"
    assert np.array_equal(Image.open(io.BytesIO(file)), values[5])

    page.get_by_role("radio", name="All").check()
    expect(types.locator("option")).to_have_text(
        ["ktx2", "dds", "tif", "npy", "png, as it is shown"]
    )
    types.select_option("tif")
    assert np.array_equal(tifffile.imread(io.BytesIO(exported(page)[1])), values)


def test_just_the_types_that_can_work_are_offered(dashboard):
    def works(image, type, compression=None):
        try:
            plan_export(Plan(), image, ExportQuery(compression=compression), Container(type))
        except BlitError:
            return False
        return True

    shapes = [{"height": 4}, {"height": 4, "layers": 2}, {"cube": True}, {}]
    images = [
        plan_image(ImageRequest(format=name, width=4, **shape), "", None)
        for name, format in FORMATS.items()
        for shape in shapes[: 3 if format.is_depth else 4]
    ]
    described = [
        {"format": it.format.name, "geometry": it.geometry, "cube": it.cube, "extent": it.extent}
        for it in images
    ]
    offers = json.loads(dashboard.evaluate(OFFERS, json.dumps(described)))
    for image, offer in zip(images, offers, strict=True):
        cases = [(type, None) for type in ("png", "exr", "tif", "npy", "ktx2", "dds")]
        for type, compression in [*cases, ("dds", "bc4"), ("ktx2", "bc4_signed")]:
            is_offered = (compression or "") in offer.get(type, [])
            assert is_offered == works(image, type, compression), (image, type, compression)


def test_the_preview_shows_what_the_compressed_file_holds(dashboard, client):
    page = dashboard
    noise = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)
    open_view(page, client.images.upload(noise))
    page.get_by_label("File type").select_option("dds")
    page.get_by_label("Compression", exact=True).select_option("bc1")
    page.get_by_role("radio", name="fast").check()
    caption = page.get_by_text(re.compile("In bc1, .* PSNR"))
    psnr = float(caption.inner_text().split()[-2])
    decoded = np.asarray(Image.open(io.BytesIO(exported(page)[1])).convert("RGB"), float)
    assert psnr == pytest.approx(10 * np.log10(255**2 / np.mean((decoded - noise) ** 2)), abs=0.1)

    open_view(page, client.images.upload(np.full((8, 8), 257 * 50, "u2")), "window=0,25700")
    expect(page.get_by_label("Window high")).to_have_value("25700")
    page.get_by_label("File type").select_option("ktx2")
    page.get_by_label("Compression", exact=True).select_option("bc4")
    expect(page.get_by_text("looks the same")).to_be_visible()
    expect_colors(page.get_by_role("img", name="Compressed"), greys(128), INSIDE)
