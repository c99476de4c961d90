"""Composites, axes, projections and cubes in the viewer."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.looking import expect_colors
from tests.browser.viewing import (
    INSIDE,
    exported,
    greys,
    linked_picture,
    open_view,
    slider,
    type_window,
)

pytestmark = pytest.mark.browser

NAMES = ["DAPI", "<b>GFP</b>: 1,2, with a long name"]


def test_a_composite_through_time_and_depth(dashboard, client):
    page = dashboard
    t, z, c, _, _ = np.mgrid[:2, :3, :2, :4, :4]
    axes = [{"name": "t", "size": 2}, {"name": "z", "size": 3}, {"name": "c", "size": 2}]
    axes[2]["labels"] = NAMES
    image = client.images.create("r_unorm16", 4, 4, layers=12, axes=axes)
    image.write(np.uint16(1000 * c + 100 * t + 10 * z).reshape(12, 4, 4))
    canvas = open_view(page, image)
    expect(page.get_by_label("DAPI high")).to_have_value("120")
    expect(page.get_by_label(f"{NAMES[1]} low")).to_have_value("1000")
    expect(slider(page, "Channel")).to_have_count(0)

    page.get_by_label("DAPI colour").fill("#ff0000")
    page.get_by_label(f"{NAMES[1]} colour").fill("#0000ff")
    type_window(page, 0, 440, "DAPI")
    slider(page, "Time").fill("1")
    slider(page, "Z").fill("1")
    expect_colors(canvas, [(64, 0, 234)], INSIDE)
    slider(page, "DAPI gamma").fill("1")
    expect_colors(canvas, [(128, 0, 234)], INSIDE)
    canvas.press("0")
    texel = page.get_by_label("Texel")
    expect(texel).to_have_text(f"2, 2 DAPI 110 {NAMES[1]} 1110")
    expect(page.get_by_role("row").nth(2)).to_have_text(NAMES[1] + "1110" * 3 + "0")
    expect(page.locator(".figures.long")).to_have_count(0)
    page.get_by_label("File type").select_option("png, as it is shown")
    assert exported(page)[0].endswith(" layers 8 to 9.png")

    page.get_by_label("Projection").select_option("min")
    expect(slider(page, "Z")).to_have_count(0)
    expect_colors(canvas, [(122, 0, 212)], INSIDE)
    slider(page, "From").fill("2")
    page.reload()
    expect_colors(canvas, [(133, 0, 255)], INSIDE)
    canvas.press("0")
    expect(texel).to_have_text(f"2, 2 DAPI 120 {NAMES[1]} 1120")
    page.get_by_role("checkbox", name="DAPI").uncheck()
    assert np.array_equal(linked_picture(page), np.full((4, 4, 3), (0, 0, 255)))

    page.get_by_role("radio", name="Plain").check()
    slider(page, "Channel").fill("1")
    type_window(page, 1020, 1275)
    expect_colors(canvas, greys(100), INSIDE)


def test_layers_are_bands_or_are_projected(dashboard, client):
    page = dashboard
    image = client.images.create("r_unorm8", 4, 4, layers=12)
    image.write(np.uint8(10 * np.mgrid[:12, :4, :4][0]))
    canvas = open_view(page, image, "band=2:ff0000:0,40")
    page.get_by_label("Add a band").select_option("Layer 10")
    page.get_by_label("Layer 10 colour").fill("#00ff00")
    type_window(page, 0, 255, "Layer 10")
    expect_colors(canvas, [(128, 100, 0)], INSIDE)
    expect_colors(page.get_by_role("navigation", name="Images").locator("img"), [(128, 100, 0)])

    page.get_by_role("radio", name="Plain").check()
    page.get_by_label("Projection").select_option("mean")
    slider(page, "To").fill("5")
    expect_colors(canvas, greys(25), INSIDE)
    canvas.press("0")
    expect(page.get_by_label("Texel")).to_have_text("2, 2 r 25")
    expect(page.get_by_text("before the projection")).to_be_visible()


def test_components_are_bands_by_their_names(dashboard, client):
    image = client.images.create("bgra_unorm8", 4, 4, opaque=True)
    image.write(np.tile(np.uint8([30, 20, 10, 40]), (4, 4, 1)))
    canvas = open_view(dashboard, image)
    dashboard.get_by_role("radio", name="Composite").check()
    type_window(dashboard, 0, 20, "r")
    expect_colors(canvas, [(128, 20, 30)], INSIDE)


def test_cube_faces_go_by_name(dashboard, client):
    page = dashboard
    cubes = client.images.create("r_unorm8", 4, 4, layers=12, cube=True)
    cubes.write(np.uint8(20 * np.mgrid[:12, :4, :4][0]))
    canvas = open_view(page, cubes)
    page.get_by_role("radio", name="−y").check()
    expect_colors(canvas, greys(60), INSIDE)
    slider(page, "Cube").fill("1")
    expect_colors(canvas, greys(180), INSIDE)
