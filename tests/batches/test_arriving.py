"""Files are decoded while the rest of their request is still on its way."""

import json
from contextlib import closing
from http.client import HTTPConnection

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from tests.batches.forms import send_in_steps
from tests.support.client import as_file, as_npy, blit, copy, from_npy, ok, refused, url_of
from tests.support.service import wait_until

PIXELS = np.random.default_rng(3).integers(0, 256, (512, 512, 3), "u1")
PNG, DOT = as_file(PIXELS), ("dot", as_npy(np.zeros((1, 1), "u1")))
SHOW = {"result": {"image": "$a", "as": "npy"}}


@pytest.fixture
def one_decoder(services):
    return services(BLITD_MAX_DECODES=1, BLITD_MAX_TEMP_BYTES=int(3.5 * PIXELS.nbytes))


def staged(api, size=PIXELS.nbytes):
    return lambda: wait_until(lambda: api.device()["memory_used"] >= size)


def nothing_is_left(api):
    wait_until(lambda: api.device()["memory_used"] == 0)


@pytest.mark.parametrize("place", [0, 2, 3])
def test_a_file_is_on_the_device_before_the_body_ends(one_decoder, place):
    api = one_decoder.api
    steps = [("a", PNG), staged(api), DOT]
    steps.insert(place, ("batch", SHOW))
    assert_array_equal(from_npy(send_in_steps(api, *steps)), PIXELS)
    nothing_is_left(api)


def test_a_sender_that_pauses_has_no_decoder(one_decoder):
    api = one_decoder.api

    def another_request():
        assert_array_equal(from_npy(api.run(files={"a": PNG}, **SHOW)), PIXELS)

    ok(send_in_steps(api, ("a", PNG), staged(api), another_request, ("batch", {"commands": []})))


def test_a_late_batch_s_options_count_and_the_guess_is_freed(one_decoder):
    api, photo = one_decoder.api, as_file(PIXELS, "JPEG")
    files = {"a": photo, "b": photo, "c": photo}
    batch = {"inputs": {"a": {"at_least": [256, 1]}}, **SHOW}
    steps = *files.items(), staged(api, 3 * PIXELS.nbytes), ("batch", batch)
    late = from_npy(send_in_steps(api, *steps))
    assert late.shape == (256, 256, 3)
    assert_array_equal(late, from_npy(api.run(files=files, **batch)))


def test_a_late_batch_may_ask_for_more_frames(one_decoder):
    api, first = one_decoder.api, PIXELS[:256]
    file = as_file(first, save_all=True, append_images=[Image.fromarray(255 - first)])
    batch = {"inputs": {"a": {"frames": "all"}}, **SHOW}
    answer = send_in_steps(api, ("a", file), staged(api, first.nbytes), ("batch", batch))
    assert_array_equal(from_npy(answer)[..., :3], [first, 255 - first])


def test_a_guess_that_fails_does_not_fail_the_batch(one_decoder):
    api, large = one_decoder.api, as_file(np.zeros((2048, 2048, 3), "u1"), "JPEG")
    steps = ("b", PNG), ("a", large), staged(api)
    refused(send_in_steps(api, *steps, ("batch", SHOW)), 507, "quota_exceeded", "inputs.a")
    nothing_is_left(api)
    answer = send_in_steps(api, *steps, ("batch", {"inputs": {"a": {"at_least": [1, 1]}}, **SHOW}))
    assert from_npy(answer).shape == (256, 256, 3)


def test_late_options_that_need_no_decoder_apply_too(one_decoder):
    api = one_decoder.api
    batch = {"inputs": {"a": {"format": "bgra_unorm8"}}, **SHOW}
    answer = send_in_steps(api, ("a", PNG), staged(api), ("batch", batch))
    assert_array_equal(from_npy(answer)[..., 2::-1], PIXELS)


def test_ids_are_looked_up_when_the_body_has_ended(one_decoder):
    api = one_decoder.api
    image = api.image("r_unorm8", 1, 1)
    steps = ("batch", {"commands": [blit("$a", image)]}), ("a", PNG), staged(api)
    answer = send_in_steps(api, *steps, lambda: ok(api.delete(url_of(image))), DOT)
    refused(answer, 404, "handle_not_found", "dst.image")
    nothing_is_left(api)


def test_a_worker_may_be_replaced_while_the_body_arrives(one_decoder):
    api = one_decoder.api
    steps = ("batch", SHOW), ("a", PNG), staged(api), one_decoder.signal_worker, DOT
    assert_array_equal(from_npy(send_in_steps(api, *steps)), PIXELS)


@pytest.mark.parametrize("batch", ["{", '{"commands": 3}'])
def test_a_mistake_in_the_batch_reaches_a_sender_that_reads_last(api, batch):
    """As urllib does. An earlier answer would close the connection under it."""
    files = {"a": PNG, "b": bytes(32 << 20)}
    request = api.build_request("POST", "/v1/blits", data={"batch": batch}, files=files)
    headers = {"Content-Type": request.headers["content-type"], "Connection": "close"}
    with closing(HTTPConnection(request.url.host, request.url.port)) as connection:
        connection.request("POST", "/v1/blits", request.read(), headers)
        answer = connection.getresponse()
        assert (answer.status, json.load(answer)["code"]) == (422, "invalid_value")


def test_a_repeat_is_known_by_its_files_while_they_are_decoded(one_decoder):
    api, key = one_decoder.api, {"Idempotency-Key": "photos"}
    image = api.image("r_unorm8", 1, 1)
    batch = "batch", {"commands": [copy("$dot", image)], **SHOW}
    first = ok(send_in_steps(api, batch, DOT, ("a", PNG), headers=key))
    ok(api.delete(url_of(image)))
    again = ok(send_in_steps(api, ("a", PNG), DOT, batch, headers=key))
    assert (again.headers["idempotent-replayed"], again.content) == ("true", first.content)
    other = send_in_steps(api, batch, DOT, ("a", PNG + b"\0"), headers=key)
    refused(other, 422, "invalid_value", "Idempotency-Key")


def test_a_sender_that_gives_up_leaves_nothing(one_decoder):
    def give_up():
        raise KeyboardInterrupt

    api = one_decoder.api
    with pytest.raises(KeyboardInterrupt):
        send_in_steps(api, ("a", PNG), staged(api), give_up, DOT)
    nothing_is_left(api)


def test_files_are_read_while_the_body_moves_to_the_disk(api, rng):
    arrays = rng.integers(0, 256, (12, 2000, 2000), "u1")
    temps = {"all": {"format": "r_unorm8", "width": 2000, "height": 2000, "layers": 12}}
    commands = [copy(f"${at}", {"image": "$all", "origin": [0, 0, at]}) for at in range(12)]
    batch = {"temps": temps, "commands": commands, "result": {"image": "$all", "as": "npy"}}
    files = [(str(at), as_npy(array)) for at, array in enumerate(arrays)]
    assert np.array_equal(from_npy(send_in_steps(api, *files, ("batch", batch)))[..., 0], arrays)
