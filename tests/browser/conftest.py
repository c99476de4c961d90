import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.launching import launched
from tests.browser.looking import PATIENCE_SECONDS
from tests.client.conftest import client
from tests.support.service import Service, run

__all__ = ["client"]

PLAYWRIGHTS_STYLE = "sha256-YjaKGiklmzC6wjXA513HAMmzus8VE61XCOT+SmwNZWA="
"""It adds `body {}` before a screenshot in Firefox, which the dashboard's policy refuses."""


# Not for the session: while Playwright is up, asyncio.run cannot be used.
@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    with sync_playwright() as playwright, launched(playwright) as running:
        yield running
        running.close()


@pytest.fixture(scope="package")
def service(browser, tmp_path_factory):
    """Of their own, since the dashboard shows whatever other tests have left behind."""
    with Service(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture
def page(browser):
    """A test fails on any console error that it did not expect: `page.refusals` has the statuses
    and network errors that it does, which Chromium logs. `page.urls` has all that was requested.
    """
    with browser.new_context(viewport={"width": 1280, "height": 860}) as context:
        context.set_default_timeout(1000 * PATIENCE_SECONDS)
        page, complaints = context.new_page(), []
        page.urls, page.refusals = [], []
        page.on("request", lambda request: page.urls.append(request.url))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on(
            "console",
            lambda it: it.type == "error" and complaints.append(f"{it.text} {it.location['url']}"),
        )
        yield page
        unexpected = [
            text
            for text in complaints
            if PLAYWRIGHTS_STYLE not in text
            if not any(
                f"status of {it}" in text or f"resource: {it}" in text for it in page.refusals
            )
        ]
    assert unexpected == []


@pytest.fixture
def dashboard(client, page, service):
    """`client` comes first, so that the page has closed when that deletes what the test made."""
    page.goto(service.url)
    expect(page.get_by_role("heading", name="Gallery")).to_be_visible()
    yield page
    assert all(url.removeprefix("blob:").startswith(f"{service.url}/") for url in page.urls)


@pytest.fixture(scope="package")
def locked(browser, tmp_path_factory):
    """A service that needs a key. `keys` has one for the tenant `lab`, and an admin's."""
    folder = tmp_path_factory.mktemp("locked")

    def key(*arguments):
        return run("keys", "create", *arguments, "--data-dir", folder).stdout.strip()

    keys = {"lab": key("lab", "--quota", "64MiB"), "admin": key("ops", "--role", "admin")}
    with Service(folder) as service:
        service.keys = keys
        yield service
