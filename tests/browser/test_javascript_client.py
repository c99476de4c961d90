"""The packed JavaScript client, in a page of another origin."""

from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest
from playwright.sync_api import expect

from tests.browser.looking import QUARTERS, RED, expect_colors, quartered
from tests.support.javascript import js_project
from tests.support.proxy import serving
from tests.support.service import Service

__all__ = ["js_project"]

pytestmark = [pytest.mark.browser, pytest.mark.javascript, pytest.mark.processes]

PAGE = """<!doctype html>
<link rel="icon" href="data:,">
<script type="module">
  import * as blitd from "./node_modules/blitd-client/dist/index.js";
  window.blitd = blitd;
</script>
<img width="200" height="200" alt="Linked">
"""
USE = """async ({ url, key, pixels }) => {
  const client = new blitd.Client({ url, key });
  const events = await client.events();
  const file = { data: Uint8Array.from(pixels), shape: [8, 8, 3] };
  let sent;
  const onProgress = (...step) => (sent = step);
  const { id } = await client.images.upload(file, { transfer: "srgb", onProgress });
  const uploaded = sent;
  let heard;
  for await (heard of events) break;

  const { parts, report, timing } = await client.run(
    { results: { values: { image: "$file", as: "npy" }, picture: { image: id, as: "png" } } },
    { files: { file }, onProgress },
  );
  document.querySelector("img").src = (await client.images.link(id)).renderUrl("png");
  const buffer = await client.buffers.create({ size: 1 });
  await client.buffers.writeBytes(buffer.id, Uint8Array.of(7), { onProgress });

  const stop = new AbortController();
  const aborted = client.images.upload(file, { onProgress, signal: stop.signal });
  stop.abort();
  const failures = [
    aborted,
    client.images.upload(new Blob(["text"]), { onProgress }),
    new blitd.Client({ url, key: "wrong" }).usage(),
  ].map((it) => it.catch((error) => (error instanceof blitd.ApiError ? error.code : error.name)));
  return {
    uploaded,
    heard: [heard.type, heard.id === id],
    first: [...parts.values.array().data.slice(0, 3)],
    width: (await createImageBitmap(parts.picture.blob())).width,
    inputs: report.inputs,
    isTimed: "device" in timing,
    written: [...(await client.buffers.readBytes(buffer.id))],
    failures: await Promise.all(failures),
  };
}"""


@pytest.fixture
def site(js_project, tmp_path):
    (tmp_path / "node_modules").symlink_to(js_project / "node_modules")
    (tmp_path / "index.html").write_text(PAGE)
    with serving(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        yield server.url


def test_a_page_of_an_allowed_origin_uses_a_key(page, site, tmp_path_factory):
    with Service(tmp_path_factory.mktemp("data"), BLITD_CORS_ORIGINS=site) as service:
        page.refusals += [401, 415]
        page.goto(site)
        pixels = quartered(8, 8).ravel().tolist()
        seen = page.evaluate(
            USE, {"url": service.url, "key": service.tenant().key, "pixels": pixels}
        )
        assert seen == {
            "uploaded": [128 + len(pixels)] * 2,
            "heard": ["created", True],
            "first": list(RED),
            "width": 8,
            "inputs": {"file": {"width": 8, "height": 8}},
            "isTimed": True,
            "written": [7],
            "failures": ["AbortError", "unsupported_file", "unauthenticated"],
        }
        expect(page.get_by_role("img")).to_have_js_property("naturalWidth", 8)
        expect_colors(page.get_by_role("img"), QUARTERS)


def test_a_page_of_any_other_origin_is_told_of_the_setting(browser, site, locked):
    with browser.new_page() as page:
        page.goto(site)
        message = page.evaluate(
            "(options) => new blitd.Client(options).usage().catch((error) => error.message)",
            {"url": locked.url, "key": locked.keys["lab"], "retries": 0},
        )
    assert f"is {site} in its BLITD_CORS_ORIGINS?" in message
