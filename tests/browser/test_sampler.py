"""The sampler playground's border, its images and its address."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.looking import expect_colors

pytestmark = pytest.mark.browser

BORDER = (51, 136, 204)


def test_the_border_is_as_chosen_whatever_the_transfer(dashboard, client):
    page = dashboard
    page.get_by_role("link", name="Sampler").click()
    page.get_by_role("button", name="clamp to border").click()
    page.get_by_label("Border", exact=True).fill("#3388cc")
    for name, value in {"Span": "2", "Turn": "0", "Tilt": "0"}.items():
        page.get_by_role("slider", name=name).fill(value)
    view = page.get_by_alt_text("The texture on a plane")

    # Each has a colour of its own, which shows that it is the one that has been drawn.
    for transfer, color in {
        "data": (255, 0, 0),
        "srgb": (0, 255, 0),
        "linear": (0, 0, 255),
    }.items():
        client.images.upload(np.full((2, 2, 3), color, "u1"), transfer=transfer, label=transfer)
        page.get_by_label("Texture", exact=True).select_option(transfer)
        expect_colors(view, [color, BORDER], [(0.5, 0.5), (0.1, 0.1)])

    page.reload()
    expect_colors(view, [(0, 0, 255), BORDER], [(0.5, 0.5), (0.1, 0.1)])
    expect(page.get_by_role("slider", name="Tilt")).to_have_value("0")


def test_it_says_that_an_image_has_no_mips_or_is_gone(dashboard, client, service):
    page = dashboard
    page.refusals.append(404)
    image = client.images.create("srgb_unorm8", 4, 4, label="flat")
    page.goto(f"{service.url}/#/sampler/{image.id}?span=wide&u=sideways")
    view, note = page.get_by_alt_text("The texture on a plane"), page.get_by_text("has no mips")
    expect(view).to_be_visible()
    expect(note).to_be_visible()

    image.delete()
    expect(page.get_by_text("This image has been deleted")).to_be_visible()
    expect(view).to_be_hidden()
    page.get_by_label("Texture", exact=True).select_option("test pattern")
    expect(view).to_be_visible()
    expect(note).to_be_hidden()


def test_it_draws_again_once_a_busy_service_answers(dashboard, client, service):
    page = dashboard
    page.refusals.append(503)
    image = client.images.upload(np.full((2, 2), 200, "u1"), transfer="data")
    page.route("**/v1/blits", lambda route: route.fulfill(status=503))
    page.goto(f"{service.url}/#/sampler/{image.id}")
    expect(page.get_by_text("cannot be drawn")).to_be_visible()
    page.unroute("**/v1/blits")
    expect_colors(page.get_by_alt_text("The texture on a plane"), [(200, 0, 0)], [(0.5, 0.5)])
    expect(page.get_by_text("which a texture gives as red")).to_be_visible()
