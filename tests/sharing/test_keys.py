"""Keys and links: how they are made, what they open, and how they end."""

import hashlib
import time

import pytest

from tests.support.client import AS_JOB, Client, ok, refused, url_of
from tests.support.service import Service, refusal, run
from tests.support.streams import listening, sent

FOREIGN = {"Origin": "https://elsewhere.example"}


@pytest.mark.processes
def test_the_first_key_closes_the_service_for_good(tmp_path):
    advice = refusal(tmp_path, "--host", "0.0.0.0")
    assert "loopback" in advice
    assert "blitd keys create" in advice
    with Service(tmp_path) as service:
        anyone = service.api
        image = anyone.image("r_unorm8", 1, 1)
        link = {"token": anyone.link(image)}
        ok(anyone.get(f"{url_of(image)}/render.png", params=link, headers=FOREIGN))

        made = service.command("keys", "create", "default", "--quota", "1MiB", "--role", "READ")
        [key] = made.stdout.splitlines()
        answer = anyone.get(url_of(image))
        refused(answer, 401, "unauthenticated")
        assert answer.headers["www-authenticate"] == "Bearer"
        refused(anyone.render(image, **link), 401, "unauthenticated", None, "before")
        owner = Client(service.url, key)
        ok(owner.get(url_of(image), headers={"Host": "gpu.example", **FOREIGN}))
        assert (owner.usage()["quota"], owner.usage()["role"]) == (2**20, "read")

        digest = hashlib.sha256(key.encode()).hexdigest()
        assert service.rows("SELECT digest FROM keys") == [(digest,)]
        stored = b"".join(path.read_bytes() for path in tmp_path.glob("handles.*"))
        assert key.split("_")[2].encode() not in stored

        id, *rest = service.command("keys", "list").stdout.splitlines()[1].split()
        assert (id, rest[:2], rest[-1]) == (key.split("_")[1], ["default", "read"], "-")
        service.command("keys", "revoke", id)
        for client in (owner, anyone):
            refused(client.get(url_of(image)), 401, "unauthenticated")


@pytest.mark.processes
def test_a_key_can_be_made_before_the_first_start(tmp_path):
    key = run("keys", "create", "zoë", "--data-dir", tmp_path / "new").stdout.strip()
    # Not loopback, and yet no interface has it: the refusal comes from the system instead.
    assert "cannot listen" in refusal(tmp_path / "new", "--host", "192.0.2.1")
    with Service(tmp_path / "new") as service:
        api = Client(service.url, key)
        assert api.usage()["tenant"] == "zoë"
        service.command("tenants", "set", "zoë", "--quota", "5", "--handle-quota", "7")
        api.buffer_of(b"abc")
        row = service.command("tenants", "list").stdout.splitlines()[-1]
        assert row.split() == ["zoë", "3", "5", "1", "7"]
        service.command("tenants", "set", "zoë", "--quota", "none")
        assert (api.usage()["quota"], api.usage()["handle_quota"]) == (None, 7)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["keys", "create", "a\nb"], "printable"),
        (["keys", "create", "a", "--quota", "lots"], "quota is 'lots'"),
        (["keys", "revoke", "0"], "no key has that id"),
        (["tenants", "set", "a", "--quota", "1"], "no tenant 'a'"),
    ],
)
def test_wrong_commands_make_no_key(tmp_path, arguments, words):
    done = run(*arguments, "--data-dir", tmp_path)
    assert (done.returncode, done.stdout, words in done.stderr) == (1, "", True)
    assert Service(tmp_path).rows("SELECT * FROM keys") == []


@pytest.mark.parametrize("header", ["Bearer", "Bearer x", "Basic KEY", "KEY", b"Bearer \xff"])
def test_malformed_credentials(shared, header):
    header = header if isinstance(header, bytes) else header.replace("KEY", shared.api.key)
    refused(shared.api.get("/v1/usage", headers={"Authorization": header}), 401, "unauthenticated")


@pytest.mark.parametrize("path", ["images", "blits"])
def test_a_missing_right_is_named_before_a_wrong_body(shared, path):
    answer = shared.tenant(role="read").post(f"/v1/{path}", json={"x": 1}, headers=AS_JOB)
    refused(answer, 403, "forbidden")


def test_no_body_is_read_without_the_right_key(shared):
    creating = "/v1/images", "/v1/images/import"
    for api, paths, status in [
        (Client(shared.url), ("/v1/blits", *creating), b"401"),
        (shared.tenant(role="read"), creating, b"403"),
    ]:
        for path in paths:
            with sent(api, "POST", path, length=10**6) as connection:
                assert connection.recv(100).split()[1] == status


def test_a_link_opens_one_image_from_any_origin(shared):
    api, anyone = shared.tenant(), Client(shared.url)
    image, other = (api.image("r_unorm8", 2, 2) for _ in "ab")
    token = api.link(image)
    for route in ("render.png?", "stats?", "pixel?at=0,0&"):
        answer = ok(anyone.get(f"{url_of(image)}/{route}token={token}", headers=FOREIGN))
        assert answer.headers["access-control-allow-origin"] == "*"
        refused(anyone.get(f"{url_of(other)}/{route}token={token}"), 404, "handle_not_found")
    # The token's middle, since base64 has spare bits at its end.
    forged = token[:20] + ("B" if token[20] == "A" else "A") + token[21:]
    for wrong in (forged, token[:-9], "", "\0é", api.key):
        refused(anyone.render(image, token=wrong), 401, "unauthenticated")
    refused(Client(shared.url, token).get(url_of(image)), 401, "unauthenticated")


def test_a_link_ends_with_its_time_and_with_its_key(shared):
    api, anyone = shared.tenant(), Client(shared.url)
    image = api.image("r_unorm8", 2, 2)
    second = shared.tenant(api.usage()["tenant"], "read")
    brief, doomed, lasting = api.link(image, ttl=0.01), second.link(image), api.link(image)
    time.sleep(0.02)
    refused(anyone.render(image, token=brief), 401, "unauthenticated", None, "expired")
    with listening(anyone, token=doomed) as by_link, listening(second) as by_key:
        shared.command("keys", "revoke", second.key.split("_")[1])
        api.write(image, b"late")
        assert (list(by_link), list(by_key)) == ([], [])
    refused(anyone.render(image, token=doomed), 401, "unauthenticated", None, "revoked")
    ok(anyone.render(image, token=lasting))


def test_cors_is_closed_but_for_the_listed_origins(shared):
    def allowed(origin):
        asking = {"Origin": origin, "Access-Control-Request-Method": "DELETE"}
        asking["Access-Control-Request-Headers"] = "authorization"
        preflight = Client(shared.url).options("/v1/handles", headers=asking)
        answer = shared.api.get("/v1/nothing", headers={"Origin": origin})
        return [it.headers.get("access-control-allow-origin") for it in (preflight, answer)]

    for origin in ("https://app.example", "https://other.example"):
        assert allowed(origin) == [origin, origin]
    assert allowed("https://app.example.net") == allowed("null") == [None, None]
