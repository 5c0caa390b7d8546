"""A stand-in for huggingface.co."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serving(answer):
    """`answer` gives a path's status, headers and body. Yields the URL, and each request's authorisation."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers["Authorization"])
            status, headers, body = answer(self.path)
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


def variables(cache, hub):
    """The environment in which hackd asks `hub`, and keeps its files in `cache`."""
    own = {"HF_HUB_CACHE": str(cache), "HF_ENDPOINT": hub, "HF_HUB_OFFLINE": "", "HACK_WEIGHTS_DIR": ""}
    return own | {"no_proxy": "127.0.0.1"}
