"""What a key may do, and what becomes of an open page when its key is revoked."""

import pytest
from playwright.sync_api import expect

from blitd.store.access import AccessTable
from tests.browser.looking import quartered
from tests.support.client import as_file, ok

pytestmark = [pytest.mark.browser, pytest.mark.processes]

NAMES = [f"secret{number}.png" for number in range(4)]
# Its transaction waits for those that the page has begun.
COUNT_ATTACHMENTS = """async () => {
  const done = (it) => new Promise((resolve) => (it.onsuccess = () => resolve(it.result)));
  const database = await done(indexedDB.open("blitd"));
  return done(database.transaction("attachments").objectStore("attachments").count());
}"""


def enter(page, key):
    expect(page.get_by_label("Key", exact=True)).to_be_focused()
    page.keyboard.type(f"{key}\n")


def labels_of(api):
    return sorted(it["label"] for it in ok(api.get("/v1/images")).json()["items"])


@pytest.fixture
def tenant(page, locked):
    """The name of a tenant who has looked at an image, and lost the key as uploads began."""
    page.refusals.append(401)
    api = locked.tenant()
    name = api.usage()["tenant"]
    image = api.image("r_unorm8", 1, 1, label="secret plan")
    page.goto(f"{locked.url}/#/sampler/{image}")
    enter(page, api.key)
    expect(page.get_by_label("Texture", exact=True)).to_have_value(image)
    page.get_by_role("link", name="Gallery").click()
    page.get_by_label("Search").fill("secret")
    page.evaluate("addEventListener('pagehide', () => sessionStorage.setItem('draft', 'secret'))")
    with locked.database() as database:
        keys = AccessTable(database).keys()
    locked.command("keys", "revoke", next(it.id for it in keys if it.tenant == name))
    content = as_file(quartered(2, 2))
    files = [{"name": it, "mimeType": "image/png", "buffer": content} for it in NAMES]
    page.locator("input[type=file]").set_input_files(files)
    expect(page.get_by_role("dialog")).to_be_visible()
    return name


def test_another_tenant_starts_afresh(page, locked, tenant):
    other = locked.tenant()
    other.image("r_unorm8", 1, 1, label="mine")
    enter(page, other.key)
    expect(page.get_by_role("link", name="mine")).to_be_visible()
    assert "secret" not in page.url + page.content()
    assert "secret" not in page.evaluate("JSON.stringify(sessionStorage)")

    page.evaluate("history.back()")
    expect(page.get_by_label("Texture", exact=True)).to_have_text("test patternmine")
    assert page.url.endswith("#/sampler")
    assert labels_of(other) == ["mine"]
    assert labels_of(locked.tenant(tenant)) == ["secret plan"]


def test_forgetting_the_key_deletes_attached_files(page, locked):
    page.refusals.append(401)
    page.goto(f"{locked.url}/#/batch")
    enter(page, locked.keys["lab"])
    file = {"name": NAMES[0], "mimeType": "image/png", "buffer": as_file(quartered(2, 2))}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_label("Attached files")).to_contain_text(NAMES[0])
    assert page.evaluate(COUNT_ATTACHMENTS) == 1

    page.get_by_role("button", name="Forget key").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    assert page.evaluate(COUNT_ATTACHMENTS) == 0


def test_the_same_tenant_carries_on(page, locked, tenant):
    again = locked.tenant(tenant)
    enter(page, again.key)
    expect(page.get_by_role("link", name="secret")).to_have_count(5)
    expect(page.get_by_label("Search")).to_have_value("secret")
    assert labels_of(again) == ["secret plan", *NAMES]


def test_a_read_key_is_offered_no_changes(page, locked):
    page.refusals.append(401)
    api = locked.tenant()
    api.image("r_unorm8", 1, 1, label="plan")
    page.goto(locked.url)
    enter(page, locked.tenant(api.usage()["tenant"], role="read").key)
    expect(page.get_by_text("read-only")).to_be_visible()
    expect(page.get_by_role("link", name="plan")).to_be_visible()
    expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)

    page.get_by_role("link", name="plan").click()
    expect(page.get_by_label("Label", exact=True)).not_to_be_editable()
    expect(page.get_by_role("button", name="Delete")).to_have_count(0)
