"""Multipart bodies that pause, and multipart answers as Python's own parser reads them."""

import email.parser
import email.policy
import json

from tests.support.client import ok


def parts_of(response):
    """By name, each part's media type and bytes."""
    assert len(ok(response).content) == int(response.headers["content-length"])
    head = f"Content-Type: {response.headers['content-type']}\r\n\r\n".encode()
    form = email.parser.BytesParser(policy=email.policy.HTTP).parsebytes(head + response.content)
    assert (form.get_content_type(), form.defects) == ("multipart/form-data", [])
    return {
        it["content-disposition"].params["name"]: (
            it.get_content_type(),
            it.get_payload(decode=True),
        )
        for it in form.iter_parts()
    }


def report_of(response):
    media_type, text = parts_of(response)["report"]
    assert media_type == "application/json"
    return json.loads(text)


def send_in_steps(api, *steps, headers=None):
    """A step is a part, as its name and its bytes or JSON, or else a function to call there."""

    def body():
        yield b"--edge\r\n"
        for step, after in zip(steps, [*steps[1:], None], strict=True):
            if callable(step):
                step()
                continue
            name, data = step
            yield f'Content-Disposition: form-data; name="{name}"; filename="x"\r\n\r\n'.encode()
            yield data if isinstance(data, bytes) else json.dumps(data).encode()
            yield b"\r\n--edge\r\n" if after else b"\r\n--edge--\r\n"

    headers = {"Content-Type": "multipart/form-data; boundary=edge", **(headers or {})}
    return api.post("/v1/blits", content=body(), headers=headers)
