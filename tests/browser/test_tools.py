"""The sampler playground and the system page."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from blitd_client import Client
from tests.browser.looking import BLUE, GREEN, QUARTERS, RED, WHITE, expect_colors, quartered
from tests.browser.snippets import run_curl
from tests.support.busy import ENDLESS, submit_slow
from tests.support.service import wait_until

pytestmark = pytest.mark.browser


def go(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def test_address_modes_and_filters(dashboard, client):
    page = dashboard
    before = client.usage()["handles"]
    client.images.upload(quartered(2, 2), transfer="srgb", label="four")
    expect(page.get_by_role("link", name="four")).to_be_visible()
    go(page, "Sampler")
    view = page.get_by_alt_text("The texture on a plane")
    expect(view).to_be_visible()
    page.get_by_label("Texture", exact=True).select_option("four")
    for name, value in {"Span": "2", "Turn": "0", "Tilt": "0"}.items():
        page.get_by_role("slider", name=name).fill(value)
    page.get_by_label("Border", exact=True).fill("#804020")

    # Four textures span the height, so these are v = 0.75, 1.25 and 1.75, where u is about 0.25.
    places = [(0.45, 0.5 + step / 16) for step in (1, 3, 5)]
    border = (128, 64, 32)
    for mode, colors in {
        "clamp to edge": [BLUE, BLUE, BLUE],
        "clamp to border": [BLUE, border, border],
        "repeat": [BLUE, RED, BLUE],
        "mirrored repeat": [BLUE, BLUE, RED],
    }.items():
        page.get_by_role("button", name=mode, exact=True).click()
        expect_colors(view, colors, places)

    page.get_by_role("slider", name="Span").fill("-3")
    page.get_by_role("radiogroup", name="Texels").get_by_label("linear").check()
    light = ((np.array([RED, GREEN, BLUE, WHITE]) / 255 + 0.055) / 1.055) ** 2.4
    expect_colors(view, [255 * (1.055 * light.mean(0) ** (1 / 2.4) - 0.055)], [(0.5, 0.5)])
    assert json.loads(page.get_by_label("Sampler descriptor").text_content())["filter"] == "linear"

    go(page, "Gallery")
    wait_until(lambda: page.wait_for_timeout(10) or client.usage()["handles"] == before + 1)


def test_a_job_is_followed_and_cancelled(dashboard, client, api):
    page = dashboard
    go(page, "System")
    expect(page.get_by_role("heading", name=client.devices()[0]["name"])).to_be_visible()
    job = submit_slow(api, ENDLESS)
    row = page.get_by_role("listitem").filter(has_text=job[:12])
    expect(row).to_contain_text("running")
    expect(page.get_by_role("figure", name="Queue")).to_contain_text("1 running")
    expect(page.get_by_role("figure", name="Load").locator("strong")).not_to_have_text("0%")
    row.get_by_role("button", name="Cancel").click()
    expect(row).to_contain_text("cancelled")


@pytest.mark.processes
def test_keys(page, locked, tmp_path):
    page.refusals.append(401)
    with Client(locked.url, locked.keys["lab"]) as client:
        client.images.upload(quartered(60, 40), transfer="srgb", label="private")

    def enter(key):
        expect(page.get_by_label("Key", exact=True)).to_be_focused()
        page.keyboard.type(f"{key}\n")

    page.goto(locked.url)
    enter("wrong")
    expect(page.get_by_role("alert")).to_have_text("The service refused that key.")
    enter(f" {locked.keys['lab']} ")
    expect_colors(page.get_by_role("listitem").filter(has_text="private").locator("img"), QUARTERS)

    page.reload()
    go(page, "Batch")
    page.get_by_label("Recipe").select_option("Tensor for a model")
    run_curl(page, tmp_path, BLITD_KEY=locked.keys["lab"])
    assert np.load(tmp_path / "result.npy").shape == (3, 224, 224)
    assert locked.keys["lab"] not in page.content() + "".join(page.urls)
    go(page, "System")
    expect(page.get_by_role("listitem")).to_contain_text(["of 64 MiB"])
    expect(page.get_by_text("ops", exact=True)).to_have_count(0)

    page.get_by_role("button", name="Forget key").click()
    enter(locked.keys["admin"])
    expect(page.get_by_role("listitem")).to_contain_text(["lab", "ops"])
