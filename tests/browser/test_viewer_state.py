"""The viewer shows what its controls and its address say, or says that it does not."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.looking import colors_at, expect_colors
from tests.browser.viewing import INSIDE, greys, linked_picture, open_view, slider, type_window

pytestmark = pytest.mark.browser

PICTURES_AND_STATISTICS = re.compile(r"/(render\.\w+|stats)\?")


@pytest.fixture
def stack(client):
    """Layer n is 20n at level 0, and 20n + 10 at level 1."""
    image = client.images.create("r_unorm8", 8, 8, layers=8, levels=2)
    values = np.uint8(20 * np.mgrid[:8, :8, :8][0])
    image.write(values)
    image.write(values[:, :4, :4] + 10, level=1)
    return image


def test_the_view_is_in_links_and_outlasts_a_reload_and_back(dashboard, stack):
    page = dashboard
    canvas = open_view(page, stack)
    slider(page, "Layer").fill("5")
    slider(page, "Level").fill("1")
    type_window(page, 100, 151)
    assert np.array_equal(linked_picture(page), np.full((4, 4, 3), 50))
    for key in ("1", "+", "+", "Shift+ArrowLeft"):
        canvas.press(key)
    expect(page).to_have_url(re.compile(r"at=1,2&zoom=4$"))

    def expect_the_same_view():
        expect(slider(page, "Layer")).to_have_value("5")
        expect(slider(page, "Level")).to_have_value("1")
        expect(page.get_by_label("Window high")).to_have_value("151")
        expect(page.get_by_text("400%")).to_be_visible()
        expect_colors(canvas, greys(50), [(0.5, 0.5)])
        canvas.press("Shift+ArrowDown")
        canvas.press("Shift+ArrowUp")
        expect(page.get_by_label("Texel")).to_have_text("1, 2, 5 r 110")

    page.reload()
    expect_the_same_view()
    page.get_by_role("link", name="Gallery").click()
    expect(page.get_by_role("heading", name="Gallery")).to_be_visible()
    page.evaluate("sessionStorage.clear()")
    page.go_back()
    expect_the_same_view()


def test_what_an_address_has_wrong_is_left_out(dashboard, stack):
    query = "slice=99&level=-1&axis=x&window=3,3&channel=b&band=77:ff0000&band=x&zoom=no&project=a"
    expect_colors(open_view(dashboard, stack, query), greys(140), INSIDE)
    expect(slider(dashboard, "Layer")).to_have_value("7")


def test_loading_and_an_outage_show_and_pass(dashboard, stack):
    page, held = dashboard, []
    page.refusals.append("net::ERR_CONNECTION_REFUSED")
    canvas = open_view(page, stack, "slice=1")
    expect_colors(canvas, greys(20), INSIDE)
    expect(page.get_by_role("cell")).to_have_text(["", "20", "20", "20", "0"])

    page.route(PICTURES_AND_STATISTICS, lambda route: held.append(route))
    slider(page, "Layer").fill("3")
    expect(page.get_by_text("Loading…")).to_be_visible()
    for stale in canvas, page.get_by_role("table"):
        expect(stale).to_have_css("opacity", "0.25")

    page.route(PICTURES_AND_STATISTICS, lambda route: route.abort("connectionrefused"))
    for route in held:
        route.abort("connectionrefused")
    slider(page, "Layer").fill("5")
    expect(page.get_by_role("alert")).to_contain_text("the service does not answer")
    expect(page.get_by_text("There are no statistics")).to_be_visible()
    expect(page.get_by_role("cell")).to_have_count(0)
    assert colors_at(canvas, [(0.5, 0.8)]).min() > 200

    page.unroute(PICTURES_AND_STATISTICS)
    expect(page.get_by_role("cell")).to_have_text(["", "100", "100", "100", "0"])
    expect_colors(canvas, greys(100), INSIDE)
    expect(page.get_by_text(re.compile("does not answer|Loading"))).to_be_hidden()


def test_floats_are_neither_rounded_nor_cut(dashboard, client):
    page = dashboard
    texel = np.float32([1234568.875, -1.55568e-5, 0.1, -3.4028235e38])
    canvas = open_view(page, client.images.upload(np.tile(texel, (2, 2, 1))))
    canvas.press("0")
    readout = page.get_by_label("Texel")
    expect(readout).to_have_text("1, 1 r 1234568.875 g -1.55568e-5 b 0.1 a -3.4028235e+38")
    expect(page.get_by_role("row").nth(1)).to_have_text("r" + "1234568.875" * 3 + "0")
    for text in readout, page.get_by_role("complementary"):
        assert text.evaluate("it => it.scrollWidth <= it.clientWidth")

    type_window(page, 1234568.5, 1234569.5)
    expect(page).to_have_url(re.compile("window=1234568.5,1234569.5"))
    page.reload()
    expect(page.get_by_label("Window low")).to_have_value("1234568.5")
