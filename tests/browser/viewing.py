"""What the viewer's tests do again and again."""

import io

import httpx
import numpy as np
from PIL import Image
from playwright.sync_api import expect

INSIDE = [(0.53, 0.53)]
"""Near the centre, where a line of the texels' grid may run."""
GO_TO = """(address) => new Promise((arrived) => {
  addEventListener("hashchange", () => arrived(), { once: true });
  location.hash = address;
})"""


def open_view(page, handle, query=""):
    """Gives the picture."""
    page.evaluate(GO_TO, f"#/view/{handle.id}?{query}")
    canvas = page.get_by_role("application")
    expect(canvas).to_be_visible()
    return canvas


def greys(*codes):
    return [(code,) * 3 for code in codes]


def slider(page, name):
    return page.get_by_role("slider", name=name, exact=True)


def type_window(page, low, high, name="Window"):
    """Once the automatic one has come, which would otherwise get into what is typed."""
    expect(page.get_by_label(f"{name} high")).not_to_have_value("")
    page.get_by_label(f"{name} low").fill(str(low))
    page.get_by_label(f"{name} high").fill(str(high))
    page.keyboard.press("Enter")


def linked_picture(page):
    """What someone sees who is sent the copied link."""
    page.evaluate("navigator.clipboard.writeText = async (text) => { window.copied = text; }; 0")
    page.evaluate("window.copied = null")
    page.get_by_role("button", name="Copy link").click()
    link = page.wait_for_function("() => window.copied").json_value()
    assert "token=" in link
    answer = httpx.get(link, timeout=None).raise_for_status()
    return np.asarray(Image.open(io.BytesIO(answer.content)).convert("RGB"))


def exported(page):
    """The file's name and its bytes."""
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    return download.value.suggested_filename, download.value.path().read_bytes()
