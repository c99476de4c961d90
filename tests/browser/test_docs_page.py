import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.browser, pytest.mark.processes]


def test_a_route_can_be_tried_with_a_key_and_nothing_from_outside(locked, page):
    page.goto(f"{locked.url}/docs")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.get_by_label("auth-bearer-value").fill(locked.keys["lab"])
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close").click()

    page.locator('[data-path="/v1/usage"]').click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"lab"')
    assert all(url.startswith((f"{locked.url}/", "data:")) for url in page.urls)
