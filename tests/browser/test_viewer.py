import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.looking import GREEN, QUARTERS, RED, WHITE, expect_colors, quartered
from tests.browser.viewing import greys

pytestmark = pytest.mark.browser


def view(page, image):
    page.get_by_role("link", name=image.label or image.id[:12]).click()
    return page.get_by_role("application")


def test_pan_and_zoom_of_a_large_image(dashboard, client):
    page = dashboard
    canvas = view(page, client.images.upload(quartered(2400, 2400), durability="scratch"))
    expect_colors(canvas, QUARTERS)
    canvas.hover(position={"x": 250, "y": 200})
    texel = page.get_by_label("Texel")
    expect(texel).to_contain_text("r 220")
    before = texel.inner_text()
    page.mouse.wheel(0, -1200)
    expect_colors(canvas, [RED] * 4)
    canvas.hover(position={"x": 400, "y": 400})
    expect(texel).not_to_have_text(before, use_inner_text=True)
    canvas.hover(position={"x": 250, "y": 200})
    expect(texel).to_have_text(before, use_inner_text=True)

    page.get_by_role("button", name="Fit").click()
    page.get_by_role("button", name="1:1").click()
    expect(page.get_by_text("100%")).to_be_visible()
    canvas.hover(position={"x": 700, "y": 300})
    page.mouse.down()
    canvas.hover(position={"x": 100, "y": 300})
    page.mouse.up()
    expect_colors(canvas, [GREEN, GREEN, WHITE, WHITE])


def test_window_colour_map_and_histogram(dashboard, client):
    page = dashboard
    image = client.images.upload(np.uint16([[1000, 2000], [3000, 4000]]))
    canvas = view(page, image)
    expect_colors(canvas, greys(0, 85, 170, 255))
    expect(page.get_by_label("Window high")).to_have_value("4000")
    expect(page.get_by_role("cell")).to_have_text(["", "1000", "4000", "2500", "1118"])

    page.get_by_label("Window high").fill("3000")
    page.keyboard.press("Enter")
    expect_colors(canvas, greys(0, 128, 255, 255))

    histogram = page.get_by_role("img", name="Histogram")
    width = histogram.bounding_box()["width"]
    places = {"source_position": {"x": 0.45 * width, "y": 30}}
    histogram.drag_to(histogram, **places, target_position={"x": 0.55 * width, "y": 30})
    expect_colors(canvas, greys(0, 0, 255, 255))
    page.get_by_label("Colour map").select_option("viridis")
    purple, yellow = (68, 1, 84), (253, 231, 37)
    expect_colors(canvas, [purple, purple, yellow, yellow])

    image.write(np.uint16([[4000, 1000], [1000, 1000]]))
    expect_colors(canvas, [yellow, purple, purple, purple])


def test_levels_layers_and_axes(dashboard, client):
    page = dashboard
    z, y, x = np.mgrid[:4, :4, :4]
    array = client.images.create("r_uint16", 4, 4, layers=4, levels=2)
    array.write(100 * z + 10 * y + x)
    array.write(1000 + (100 * z + 10 * y + x)[:, :2, :2], level=1)
    volume = client.images.upload(np.float32(100 * z + 10 * y + x), geometry="3d")
    texel = page.get_by_label("Texel")

    def point():
        page.get_by_role("application").hover(position={"x": 690, "y": 90})

    view(page, array)
    page.get_by_role("slider", name="Layer").fill("2")
    point()
    expect(texel).to_have_text("3, 0, 2 r 203")
    page.get_by_role("slider", name="Level").fill("1")
    point()
    expect(texel).to_have_text("1, 0, 2 r 1201")

    canvas = view(page, volume)
    expect(page.get_by_label("Window low")).to_have_value(re.compile("^[01]$"))
    page.get_by_label("Window low").fill("0")
    page.get_by_label("Window high").fill("333")
    page.get_by_role("radio", name="x").check()
    page.get_by_role("slider", name="Slice").fill("1")
    point()
    expect(texel).to_have_text("1, 3, 0 r 31")
    expect_colors(canvas, greys(24, 231), [(0.85, 0.15), (0.15, 0.85)])


def test_layers_go_by_their_axes_and_changes_show(dashboard, client):
    page = dashboard
    stack = client.images.upload(np.uint16([[[[n], [n + 1]]] for n in range(0, 600, 100)]))
    view(page, stack)
    expect(page.get_by_role("slider", name="Slice")).to_be_visible()
    axes = [{"name": "z", "size": 3}, {"name": "c", "size": 2, "labels": ["DAPI", "GFP"]}]
    stack.update(axes=axes, nodata=100)
    expect(page.get_by_role("definition").filter(has_text="z 3 × c 2")).to_be_visible()
    expect(page.get_by_label("Window low")).to_have_value("101")
    expect(page.get_by_text("GFP")).to_be_visible()
    page.get_by_role("slider", name="Z").fill("2")
    page.get_by_role("slider", name="Channel").fill("0")
    expect(page.get_by_text("DAPI")).to_be_visible()
    expect(page.get_by_role("cell")).to_have_text(["", "400", "401", "400.5", "0.5"])
    expect(page.get_by_label("Window high")).to_have_value("401")


@pytest.mark.parametrize(
    ("format", "shape"),
    [
        ("rg_sint8", {}),
        ("a_float16", {"layers": 3, "levels": 2}),
        ("depth_stencil_unorm24", {"height": 5, "layers": 2}),
    ],
)
def test_odd_images_open(dashboard, client, format, shape):
    canvas = view(dashboard, client.images.create(format, 9, **shape))
    expect(dashboard.get_by_text("ms on the device")).to_be_visible()
    expect(dashboard.get_by_role("columnheader", name="mean")).to_be_visible()
    canvas.press("0")
    expect(dashboard.get_by_label("Texel")).to_contain_text("4")
    expect(dashboard.get_by_role("alert")).to_have_count(0)


def test_a_texel_read_before_the_statistics_has_its_channels_names(dashboard, client):
    page = dashboard
    page.route("**/stats?*", lambda route: None)
    canvas = view(page, client.images.upload(np.full((9, 9), 7, np.uint8)))
    expect(page.get_by_text("ms on the device")).to_be_visible()
    canvas.press("0")
    expect(page.get_by_label("Texel")).to_have_text("4, 4 r 7")


def test_all_by_keyboard(dashboard, client):
    page = dashboard
    y, x = np.mgrid[:9, :9]
    client.images.upload(np.uint8(10 * y + x), label="keys")

    def tab_to(element):
        expect(element).to_be_visible()
        for _ in range(40):
            page.keyboard.press("Tab")
            if element.evaluate("it => it === document.activeElement"):
                return
        raise AssertionError("Tab never gets there")

    tab_to(page.get_by_role("link", name="keys"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("application")).to_be_focused()
    for key in ("1", "+", "+", "Shift+ArrowRight", "Shift+ArrowUp", "Shift+ArrowUp"):
        page.keyboard.press(key)
    expect(page.get_by_text("400%")).to_be_visible()
    expect(page.get_by_label("Texel")).to_have_text("5, 2 r 25")

    tab_to(page.get_by_label("Label", exact=True))
    page.keyboard.type("renamed\n")
    expect(page.get_by_role("heading", name="renamed")).to_be_visible()
    tab_to(page.get_by_role("button", name="Delete"))
    page.once("dialog", lambda question: question.accept())
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Gallery")).to_be_visible()
    assert not client.images.list(label="renamed")
