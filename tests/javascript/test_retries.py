"""What is sent again, behind a proxy that spoils answers."""

import socket
from http.server import BaseHTTPRequestHandler

import pytest

from tests.support.client import ok
from tests.support.proxy import PROBLEM, serving, spoiling_proxy

pytestmark = pytest.mark.javascript

SCENE = """
    const spoiled = new Client({ url, retries: 2 });
    const fill = (image) => [{ op: "fill", dst: { image }, color: "#ffffff" }];
    const temps = { a: { format: "r_unorm8", width: 1, height: 1 } };
    const byte = Uint8Array.of(1);
    return (async () => { %s })().then(() => "done", (it) => it.code ?? it.name);
"""
SILENCE, HALF, UNAVAILABLE = "silence after it ran", "half an answer", "503 after it ran"
WITH_RESULT = "{ commands: fill(image), result: { image } }"


@pytest.fixture
def proxy(api):
    with spoiling_proxy(api) as running:
        yield running


@pytest.mark.parametrize(
    ("call", "faults", "tries", "is_keyed", "outcome"),
    [
        ("images.get(image)", [HALF, SILENCE], 3, False, "done"),
        ("images.get(image)", [UNAVAILABLE] * 3, 3, False, "device_unavailable"),
        ("images.get(image)", ["web page"], 1, False, "ApiError"),
        ("images.writeBytes(image, byte, { onProgress() {} })", [SILENCE], 2, False, "done"),
        ("images.writeBytes(image, byte, { ifVersion: 0 })", [SILENCE], 1, False, "Unreachable"),
        ("run({ temps, commands: fill('$a') })", [UNAVAILABLE], 2, False, "done"),
        ("run({ commands: fill(image) })", [UNAVAILABLE], 2, True, "done"),
        ("run({ commands: [{ op: 'mipmaps', image }] })", [SILENCE], 2, True, "done"),
        (f"run({WITH_RESULT})", ["busy", UNAVAILABLE], 2, False, "device_unavailable"),
        (f"run({WITH_RESULT}, {{ idempotencyKey: true }})", [HALF], 2, True, "done"),
        (
            "run({ commands: [{ op: 'acquire', shared_surface: 'a' }] })",
            [SILENCE],
            1,
            False,
            "Unreachable",
        ),
        ("request('POST', '/v1/blits', { json: {} })", [SILENCE], 1, False, "Unreachable"),
    ],
)
def test_a_request_is_repeated_only_if_that_is_safe(
    node, api, proxy, call, faults, tries, is_keyed, outcome
):
    image = api.create("images", format="r_unorm8", width=1, height=1, label="test")["id"]
    proxy.faults += faults
    assert node(SCENE % f"await spoiled.{call}", url=proxy.url, image=image) == outcome
    [key] = {it["Idempotency-Key"] for it in proxy.seen}
    assert (len(proxy.seen), key is not None) == (tries, is_keyed)
    ok(api.delete("/v1/idempotency-keys"))


def test_a_repeated_creation_makes_one_handle(node, api, proxy):
    proxy.faults += [SILENCE, UNAVAILABLE]
    upload = "await spoiled.images.upload({ data: byte, shape: [1, 1] }, { label })"
    assert node(SCENE % upload, url=proxy.url) == "done"
    assert len(proxy.seen) == 3
    assert len(api.get("/v1/images", params={"label": "test"}).json()["items"]) == 1


def test_a_write_to_known_scratch_memory_costs_no_key(node, api, proxy):
    image = api.create("images", format="r_unorm8", width=1, **api.defaults)["id"]
    proxy.faults += [None, SILENCE]
    calls = "await spoiled.images.get(image); await spoiled.run({ commands: fill(image) })"
    assert node(SCENE % calls, url=proxy.url, image=image) == "Unreachable"
    assert [it["Idempotency-Key"] for it in proxy.seen] == [None, None]


def test_a_refused_connection_is_always_tried_again(node):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        tries = node(
            """
            let tries = 0;
            const real = fetch;
            globalThis.fetch = (...request) => (tries++, real(...request));
            const post = new Client({ url, retries: 2 }).request("POST", "/v1/blits", { json: {} });
            await assert.rejects(post, { name: "Unreachable", message: /ECONNREFUSED/ });
            return tries;
            """,
            url=f"http://127.0.0.1:{deaf.getsockname()[1]}",
        )
    assert tries == 3


class _Unhelpful(BaseHTTPRequestHandler):
    """Refuses with the status and the code in the path, and ends an event stream at once."""

    def do_GET(self):
        self.server.paths.append(self.path)
        status, code = self.path.split("/")[1:]
        self.send_response(200 if code == "events" else int(status))
        for name, value in (PROBLEM | {"Retry-After": "60"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(f'{{"code": "{code}"}}'.encode())

    def log_message(self, *_):
        pass


def test_what_is_not_worth_repeating_and_an_abort_during_the_pause(node):
    with serving(_Unhelpful) as server:
        server.paths = []
        pause = node(
            """
            const refused = new Client({ url });
            await assert.rejects(refused.request("GET", "/503/deadline_exceeded"), { status: 503 });
            await assert.rejects(refused.request("GET", "/502/store_unavailable"), { status: 502 });
            const listen = async () => { for await (const _ of await refused.events()); };
            await assert.rejects(listen, Unreachable);

            const [stop, later] = [new AbortController(), setTimeout];
            let pause;
            globalThis.setTimeout = (wake, ms, ...rest) => {
              if (ms >= 60_000 && ms <= 75_000) [pause] = [ms, later(() => stop.abort("enough"))];
              return later(wake, ms, ...rest);
            };
            const busy = refused.request("GET", "/429/busy", { signal: stop.signal });
            assert.equal(await busy.catch((it) => it), "enough");
            return pause;
            """,
            url=server.url,
        )
    assert pause >= 60_000
    assert len(server.paths) == 4
