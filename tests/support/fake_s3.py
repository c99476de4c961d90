"""A loopback server that stands for an S3 server which misbehaves, or for a decoy."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler

from tests.support.proxy import serving


@contextmanager
def fake_s3(data=b""):
    """Every key is `data`. Each request goes into `seen`, and takes the next of the `faults`, which
    is a status with headers and a body, "hang up", or "stall" until `release` is set."""
    with serving(_Handler) as server:
        server.data, server.faults, server.seen, server.release = data, [], [], threading.Event()
        try:
            yield server
        finally:
            server.release.set()


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        server = self.server
        server.seen.append(self)
        fault = server.faults.pop(0) if server.faults else None
        if fault == "hang up":
            return
        if fault == "stall":
            server.release.wait()
        status, headers, body = fault if isinstance(fault, tuple) else self.part()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_CONNECT = respond

    def part(self):
        data = self.server.data
        first, last = map(int, self.headers.get("Range", "bytes=0-0")[6:].split("-"))
        part = data[first : last + 1]
        place = f"bytes {first}-{first + len(part) - 1}/{len(data)}"
        return 206, {"Content-Range": place, "ETag": '"1"'}, part

    def log_message(self, *_):
        pass
