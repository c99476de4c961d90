import re

import numpy as np
import pytest
from playwright.sync_api import expect

from blitd_client import Batch
from tests.browser.looking import QUARTERS, RED, colors_at, expect_colors, quartered
from tests.support.client import as_file, ok, url_of
from tests.support.pyramids import pyramid
from tests.support.service import wait_until

pytestmark = pytest.mark.browser


def choose_file(page, name, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose files").click()
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})


def card(page, text):
    return page.get_by_role("listitem").filter(has_text=text)


def test_from_upload_to_viewer_to_deletion(dashboard, client):
    page = dashboard
    choose_file(page, "quarters.png", as_file(quartered(600, 600)))
    expect(card(page, "quarters.png")).to_contain_text("600 × 600")
    expect_colors(card(page, "quarters.png").locator("img"), QUARTERS)

    page.get_by_role("link", name="quarters.png").click()
    canvas = page.get_by_role("application")
    expect_colors(canvas, QUARTERS)
    canvas.hover(position={"x": 200, "y": 200})
    expect(page.get_by_label("Texel")).to_contain_text("r 220 g 30 b 40")
    expect(page.get_by_role("row").nth(1).get_by_role("cell").nth(2)).to_have_text("130")

    page.get_by_label("File type").select_option("npy")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert download.value.suggested_filename == "quarters.npy"
    assert np.array_equal(np.load(download.value.path()), quartered(600, 600))

    page.once("dialog", lambda question: question.dismiss())
    page.get_by_role("button", name="Delete").click()
    assert client.images.list(label="quarters.png")
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("heading", name="Gallery")).to_be_visible()
    expect(card(page, "quarters.png")).to_have_count(0)
    assert not client.images.list(label="quarters.png")


def test_a_dropped_file_shows_progress_and_a_bad_one_its_error(dashboard):
    page, held = dashboard, []
    page.refusals.append(415)
    page.route("**/import?*", lambda route: held.append(route))
    transfer = page.evaluate_handle("""() => {
        const transfer = new DataTransfer();
        transfer.items.add(new File(["nothing but some words"], "notes.png"));
        return transfer;
    }""")
    page.dispatch_event("main", "drop", {"dataTransfer": transfer})
    expect(page.get_by_role("progressbar", name="notes.png, 22 B")).to_be_visible()
    wait_until(lambda: page.wait_for_timeout(10) or held)[0].continue_()
    expect(page.get_by_role("alert")).to_contain_text(re.compile("notes.png.*PNG"))
    expect(page.get_by_role("progressbar")).to_have_count(0)


def test_every_refused_file_is_reported(dashboard):
    dashboard.refusals.append(415)
    names = [f"notes{number}.png" for number in range(7)] + ["notes0.png"]
    files = [{"name": it, "mimeType": "text/plain", "buffer": b"only some words"} for it in names]
    dashboard.locator("input[type=file]").set_input_files(files)
    alert = dashboard.get_by_role("alert")
    expect(alert).to_contain_text("8 files could not be imported")
    assert sorted(alert.locator("summary").all_text_contents()) == sorted(names)
    expect(alert.get_by_role("listitem")).to_contain_text(["cannot be imported"] * 8)


def test_a_rename_elsewhere_is_shown(dashboard, client, api):
    image = client.images.create("r_unorm8", 1, 1, label="first").id
    sampler = client.samplers.create(label="first").id
    expect(card(dashboard, "first")).to_have_count(2)
    for id in (image, sampler):
        ok(api.patch(url_of(id), json={"label": "second"}))
    expect(card(dashboard, "second")).to_have_count(2)


def test_the_search_and_the_scroll_position_outlast_a_reload_and_back(dashboard, client):
    page = dashboard
    for label in ["other"] + ["wanted"] * 64:
        client.samplers.create(label=label)
    page.get_by_label("Search").fill("want")
    page.get_by_label("Kind").select_option("samplers")
    expect(page.get_by_text("64 handles")).to_be_visible()
    page.get_by_role("button", name="Show more").click()
    page.locator("main").evaluate("it => it.scrollTo(0, 3000)")

    def expect_the_same_view():
        expect(page.get_by_role("listitem")).to_have_count(64)
        expect(page.get_by_label("Search")).to_have_value("want")
        expect(page.get_by_label("Kind")).to_have_value("smp")
        expect(page.locator("main")).to_have_js_property("scrollTop", 3000)

    page.get_by_role("link", name="System").click()
    expect(page.get_by_role("heading", name="System")).to_be_visible()
    page.go_back()
    expect_the_same_view()
    page.reload()
    expect_the_same_view()


def test_every_page_is_in_reach_on_a_phone(dashboard):
    dashboard.set_viewport_size({"width": 390, "height": 800})
    links = dashboard.get_by_role("navigation", name="Pages").get_by_role("link")
    expect(links).to_have_count(6)
    for link in links.all():
        expect(link).to_be_in_viewport(ratio=0.99)


def test_the_gallery_follows_other_clients(dashboard, client):
    page = dashboard
    # A thumbnail may be on its way when the other client deletes its image.
    page.refusals.append(404)
    image = client.images.create("srgb_unorm8", 4, 4, label="live", durability="scratch")
    picture = card(page, "live").locator("img")
    expect_colors(picture, [(0, 0, 0)], [(0.5, 0.5)])
    client.run(Batch().fill(image, "#dc1e28"))
    expect_colors(picture, [RED], [(0.5, 0.5)])

    client.buffers.create(2048, label="live")
    client.samplers.create(label="live", address="mirrored_repeat")
    client.textures.create(image, label="live")
    client.texture_refs.put("named one", label="live")
    client.surfaces.create(image, label="live")
    page.get_by_label("Search").fill("LIVE")
    shown = ["trap", "named one", "clamp to edge", "mirrored repeat", "2 KiB", "srgb_unorm8"]
    expect(page.get_by_role("listitem")).to_contain_text(shown)
    page.get_by_label("Kind").select_option("texture references")
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Delete live").click()
    expect(page.get_by_text("No handle matches.")).to_be_visible()
    assert not client.texture_refs.list(label="live")

    page.get_by_label("Kind").select_option("all kinds")
    expect(page.get_by_role("listitem")).to_have_count(5)
    client.delete_labelled("live")
    expect(page.get_by_role("listitem")).to_have_count(0)


def test_a_shared_surface_goes_with_its_planes(dashboard, client):
    dashboard.refusals.append(409)
    client.shared_surfaces.create("NV12", 4, 4, label="camera")
    expect(card(dashboard, "not acquired")).to_have_count(2)
    dashboard.once("dialog", lambda question: question.accept())
    card(dashboard, "NV12").get_by_role("button").click()
    expect(dashboard.get_by_text("Nothing is on the device yet")).to_be_visible()


def test_a_source_has_a_card(dashboard, client, folder_store):
    folder_store.put("kidney.tif", pyramid(quartered(900, 600)))
    client.sources.open(folder_store.name, "kidney.tif")
    expect(card(dashboard, "kidney.tif")).to_contain_text("900 × 600")
    dashboard.reload()
    expect_colors(card(dashboard, "kidney.tif").locator("img"), QUARTERS)
    dashboard.once("dialog", lambda question: question.accept())
    card(dashboard, "kidney.tif").get_by_role("button").click()
    expect(dashboard.get_by_role("listitem")).to_have_count(0)
    assert not client.sources.list()


def test_a_label_is_only_ever_text(dashboard, client):
    page, label = dashboard, """<img src=x onerror="document.title='taken'"><b>'&amp;</b>"""
    client.images.create("r_unorm8", 2, 2, label=label)
    page.get_by_role("link", name=label).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(label)
    expect(page.get_by_label("Label", exact=True)).to_have_value(label)
    expect(page).to_have_title(f"{label} · blitd")
    page.get_by_role("link", name="Use in a batch").click()
    expect(page.get_by_label("Image", exact=True)).to_contain_text(label)
    assert page.locator("b, img[src=x]").count() == 0


def test_a_sample_is_made(dashboard, client):
    dashboard.get_by_role("button", name="Orbital volume").click()
    expect(card(dashboard, "Orbital volume").locator("img")).to_be_visible()
    [volume] = client.images.list(label="Orbital volume")
    assert (volume.geometry, volume.format) == ("3d", "r_float32")
    values = volume.read()
    assert 0.8 < values.max() < 1.2
    np.testing.assert_allclose(values, values[::-1, ::-1, ::-1], atol=1e-4)


def test_light_and_dark(dashboard):
    def brightness():
        return colors_at(dashboard.locator("main"), [(0.005, 0.5)]).mean()

    assert brightness() > 200
    dashboard.emulate_media(color_scheme="dark")
    assert brightness() < 50
    dashboard.get_by_role("button", name="light and dark").click()
    dashboard.reload()
    expect(dashboard.get_by_role("heading", name="Gallery")).to_be_visible()
    assert brightness() > 200
