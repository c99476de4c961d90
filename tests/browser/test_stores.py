"""The browser for stores."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.looking import quartered
from tests.support.client import as_file
from tests.support.pyramids import pyramid
from tests.support.zarr_files import write_image

pytestmark = pytest.mark.browser


def press(page, name):
    """Gives the id that the button leads to, and goes back."""
    page.get_by_role("button", name=name).click()
    expect(page).to_have_url(re.compile("#/view/"))
    id = re.search(r"#/view/(\w+)", page.url)[1]
    page.go_back()
    return id


def test_files_are_opened_and_imported(dashboard, client, folder_store):
    page, folder = dashboard, "a & b #1?"
    page.refusals += [409, 415]
    folder_store.put(f"{folder}/slide.tif", pyramid(quartered(130, 90)))
    folder_store.put(f"{folder}/photo.png", as_file(quartered(4, 4)))
    folder_store.put(f"{folder}/notes.txt", b"nothing but some words")
    write_image(folder_store.folder / folder / "cells", "yx", np.ones((5, 7), "u1"))
    page.get_by_role("link", name="Stores").click()
    page.get_by_role("link", name=folder).click()

    slide = press(page, "Open slide.tif")
    assert press(page, "Open slide.tif") == slide
    assert client.sources.get(slide).path == f"{folder}/slide.tif"
    photo = client.images.get(press(page, "Import photo.png"))
    assert np.array_equal(photo.read(), quartered(4, 4))
    page.get_by_role("button", name="Import notes.txt").click()
    expect(page.get_by_role("alert").filter(has_text="notes.txt")).to_contain_text("PNG")

    folder_store.put(f"{folder}/slide.tif", pyramid(quartered(64, 64)))
    assert client.sources.get(press(page, "Open slide.tif")).width == 64
    page.get_by_role("link", name="cells").click()
    assert client.sources.get(press(page, "Open this Zarr")).width == 7


def test_a_long_folder_comes_in_pages(dashboard, folder_store):
    page, names = dashboard, [f"{number:03}.png" for number in range(130)]
    for name in names:
        folder_store.put(name, b"x")
    page.get_by_role("link", name="Stores").click()
    listed = page.get_by_role("listitem").locator(".name")
    expect(listed).to_have_text(names[:100])
    page.get_by_role("button", name="Show more").click()
    expect(listed).to_have_text(names)
    expect(page.get_by_role("button", name="Show more")).to_be_hidden()
    page.locator("main").evaluate("it => it.scrollTo(0, 4500)")
    page.reload()
    expect(listed).to_have_text(names)
    expect(page.locator("main")).to_have_js_property("scrollTop", 4500)


@pytest.mark.processes
@pytest.mark.parametrize(
    ("role", "words"), [("write", "blitd stores add"), ("read", "This key cannot browse stores")]
)
def test_it_says_why_there_is_nothing_to_browse(page, locked, role, words):
    page.refusals.append(401)
    page.goto(f"{locked.url}/#/stores")
    page.get_by_label("Key", exact=True).fill(locked.tenant(role=role).key)
    page.keyboard.press("Enter")
    expect(page.get_by_text(words)).to_be_visible()
