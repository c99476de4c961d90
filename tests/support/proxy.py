"""A loopback proxy before the test service, which spoils the requests that it is told to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROBLEM = {"Content-Type": "application/problem+json"}


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def spoiling_proxy(api):
    """Each request takes the next of its `faults`, and leaves its headers in `seen`."""
    with serving(_Handler) as proxy:
        proxy.api, proxy.faults, proxy.seen = api, [], []
        yield proxy


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        proxy.seen.append(self.headers)
        fault = proxy.faults.pop(0) if proxy.faults else None
        if fault == "busy":
            return self.refuse(429, "busy", {"Retry-After": "0"})
        if fault == "web page":
            return self.answer(504, {"Content-Type": "text/html"}, b"<h1>Gateway Timeout</h1>")
        headers = {name: value for name, value in self.headers.items() if name != "Host"}
        real = proxy.api.request(self.command, self.path, content=body, headers=headers)
        if fault == "503 after it ran":
            return self.refuse(503, "device_unavailable", {"Retry-After": "0"})
        if fault != "silence after it ran":
            kept = {"Content-Type": real.headers.get("Content-Type", "")}
            self.answer(real.status_code, kept, real.content, fault == "half an answer")
        return None

    do_GET = do_PUT = do_POST = do_DELETE = relay

    def refuse(self, status, code, headers):
        self.answer(status, PROBLEM | headers, json.dumps({"code": code, "detail": code}).encode())

    def answer(self, status, headers, body, is_cut=False):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if is_cut else body)

    def log_message(self, *_):
        pass
