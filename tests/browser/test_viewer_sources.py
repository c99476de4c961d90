"""Files that stay in their store, in the viewer."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.looking import expect_colors
from tests.browser.viewing import INSIDE, greys, linked_picture, open_view
from tests.support.pyramids import pyramid
from tests.support.stores import FolderStore
from tests.support.zarr_files import edit_json, write_image

pytestmark = pytest.mark.browser


@pytest.fixture
def store(service, tmp_path):
    with FolderStore(service, tmp_path) as granted:
        yield granted


def test_a_pyramid_is_shown_shared_renamed_reopened_and_deleted(store, dashboard, client):
    page = dashboard
    page.refusals += [409, 502]
    levels = [np.full((side, side), code, "u1") for side, code in ((2400, 50), (800, 150))]
    store.put("slide.tif", pyramid(*levels, tile=512, compression="zlib"))
    canvas = open_view(page, client.sources.open(store.name, "slide.tif"))
    expect_colors(canvas, greys(150), INSIDE)
    expect(page.get_by_text("approximate: they come from level 1")).to_be_visible()
    canvas.press("1")
    expect_colors(canvas, greys(50), INSIDE)
    page.get_by_label("Level").select_option("1: 800 × 800")
    canvas.press("0")
    expect(page.get_by_label("Texel")).to_have_text("400, 400 r 150")
    expect(page.get_by_text("approximate")).to_be_hidden()
    assert np.array_equal(linked_picture(page), np.full((800, 800, 3), 150))
    page.get_by_label("Label", exact=True).fill("kidney")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="kidney")).to_be_visible()

    problem = {"code": "store_unavailable", "detail": "the store timed out"}
    page.route("**/render.*", lambda route: route.fulfill(status=502, json=problem))
    canvas.press("+")
    expect(page.get_by_role("alert")).to_contain_text("The store does not answer")
    store.put("slide.tif", pyramid(np.full((800, 800), 200, "u1")))
    page.unroute("**/render.*")
    expect(page.get_by_role("alert")).to_contain_text("The file has changed")
    page.get_by_role("button", name="Open it anew").click()
    expect(page.get_by_text("800 × 800 ·")).to_be_visible()
    expect_colors(canvas, greys(200), INSIDE)

    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("heading", name="Gallery")).to_be_visible()
    assert [source.width for source in client.sources.list(label="kidney")] == [2400]


def test_the_largest_source_is_seen_up_close(store, dashboard, client):
    page, side = dashboard, 2**31
    page.refusals.append(413)
    folder = store.folder / "vast.zarr"
    write_image(folder, "yx", np.full((512, 512), 90, "u1"), chunks=(512, 512), fill_value=90)
    edit_json(folder / "s0/zarr.json", lambda array: array.update(shape=[side, side]))
    source = client.sources.open(store.name, "vast.zarr")
    canvas = open_view(page, source)
    expect(page.get_by_role("alert")).to_contain_text("zoom in, or give the file a pyramid")
    page.get_by_role("button", name="Look closer").click()
    expect_colors(canvas, greys(90), INSIDE)
    expect(page.get_by_role("alert")).to_have_count(0)

    open_view(page, source, f"at={side - 2},{side - 2}&zoom=8")
    expect(page.get_by_text("800%")).to_be_visible()
    canvas.press("ArrowRight")
    expect(page.get_by_label("Texel")).to_have_text(f"{side - 1}, {side - 2} r 90")
    expect_colors(canvas, greys(90), [(0.3, 0.3)])
    assert np.unique(linked_picture(page)) == [90]
