"""The system page under load, in an outage, and at a quota."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.busy import device_kept_busy

pytestmark = pytest.mark.browser

HIDE = """(value) => {
  Object.defineProperty(document, "hidden", { value, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def test_jobs_are_counted_however_slowly_they_are_fetched(dashboard, api):
    page, held = dashboard, []
    api.create("samplers", label="older than the jobs")
    page.get_by_role("link", name="System").click()
    expect(page.get_by_role("heading", name="Jobs")).to_be_visible()
    page.route(re.compile("/v1/jobs"), lambda route: held.append(route), times=1)
    for _ in range(40):
        api.job(api.submit())
    expect(page.get_by_text("ended in the last 10 s")).to_be_visible()
    with device_kept_busy(api):
        expect(page.locator(".totals")).to_have_text("0queued1running40done0failed0cancelled")
    expect(page.locator(".totals")).to_have_text("0queued0running40done0failed1cancelled")

    held[0].continue_()
    page.get_by_role("link", name="Gallery").click()
    expect(page.get_by_role("listitem").filter(has_text="commands0")).to_have_count(40)
    expect(page.locator(".card").first).to_contain_text("older than the jobs")


def test_jobs_that_ended_out_of_sight_are_not_called_recent(dashboard, api):
    page = dashboard
    page.get_by_role("link", name="System").click()
    expect(page.get_by_role("heading", name="Jobs")).to_be_visible()
    page.evaluate(HIDE, True)
    for _ in range(3):
        api.job(api.submit())
    page.evaluate(HIDE, False)
    expect(page.locator(".totals")).to_contain_text("3done")
    api.job(api.submit())
    expect(page.get_by_text("1 job ended in the last 10 s")).to_be_visible()


def test_a_lone_tenant_without_a_quota_does_not_look_full(dashboard, api):
    api.image("r_unorm8", 1, 1)
    dashboard.get_by_role("link", name="System").click()
    meter = dashboard.locator(".meter").filter(has_text="no quota")
    expect(meter).to_be_visible()
    expect(meter.locator(".bar")).to_have_count(0)


def test_no_device_is_ready_in_an_outage(dashboard):
    page = dashboard
    page.refusals.append(502)
    page.get_by_role("link", name="System").click()
    ready = page.get_by_text("ready", exact=True)
    expect(ready).to_be_visible()
    page.route("**/v1/**", lambda route: route.fulfill(status=502))
    expect(page.get_by_text("unreachable")).to_be_visible()
    expect(ready).to_have_count(0)
    page.unroute("**/v1/**")
    expect(ready).to_be_visible()
    expect(page.get_by_text("does not answer")).to_have_count(0)


@pytest.mark.processes
def test_a_quota_of_nothing_and_a_handle_quota_are_shown(page, locked):
    page.refusals.append(401)
    api = locked.tenant(quota=0, handle_quota=7)
    api.create("samplers")
    page.goto(f"{locked.url}/#/system")
    page.get_by_label("Key", exact=True).fill(api.key)
    page.keyboard.press("Enter")
    expect(page.get_by_text("0 B of 0 B")).to_be_visible()
    expect(page.get_by_text("1 of 7 handles")).to_be_visible()
