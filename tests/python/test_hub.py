"""Downloading weights from a stand-in for the hub, which sends its files from a second server as the real one does."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from daemon import run


@contextmanager
def serving(answer):
    """`answer` returns a status, headers and a body. Yields the URL, and each request's authorisation."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers["Authorization"])
            status, headers, body = answer()
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def weights():
    cached = run("hackd", "fetch", "dinov2-small", env={"HF_HUB_OFFLINE": "1"})
    if cached.returncode != 0:
        pytest.skip("the weights of dinov2-small are not cached")
    return Path(cached.stdout.strip()).read_bytes()


def fetch(cache, hub, **env):
    own = {"HF_HUB_CACHE": str(cache), "HF_ENDPOINT": hub, "HF_HUB_OFFLINE": "", "no_proxy": "127.0.0.1"}
    return run("hackd", "fetch", "dinov2-small", env=own | {"HACK_WEIGHTS_DIR": ""} | env)


def test_a_download_outlasts_passing_faults_and_shows_the_token_to_the_hub_alone(tmp_path, weights):
    parts = iter([(200, {"Content-Length": len(weights)}, weights[:1000]), (200, {}, weights)])
    with serving(lambda: next(parts)) as (store, seen_by_store):
        moved = (302, {"Location": f"{store}/file"}, b"")
        answers = iter([(429, {"Retry-After": 1}, b"slow down"), (503, {"Retry-After": 1}, b""), moved, moved])
        with serving(lambda: next(answers)) as (hub, seen_by_hub):
            fetched = fetch(tmp_path, hub, HF_TOKEN="hf_secret", HF_HUB_OFFLINE="false")
    assert fetched.returncode == 0, fetched.stderr
    assert (seen_by_hub, seen_by_store) == (["Bearer hf_secret"] * 4, [None] * 2)
    (snapshot,) = tmp_path.glob("models--facebook--dinov2-small/snapshots/*/model.safetensors")
    assert snapshot.readlink() == Path("../../blobs", Path(fetched.stdout.strip()).name)
    assert snapshot.read_bytes() == weights


@pytest.mark.parametrize(("status", "tries"), [(404, 1), (401, 1), (500, 6)])
def test_a_download_gives_up_with_the_cause(tmp_path, status, tries):
    with serving(lambda: (status, {"Retry-After": 1}, b"")) as (hub, seen):
        assert f"error: {status}" in fetch(tmp_path, hub, HF_TOKEN="").stderr
    assert seen == [None] * tries


@pytest.mark.parametrize(
    ("value", "is_offline"), [("1", True), ("yes", True), ("On", True), ("0", False), ("no", False)]
)
def test_offline_is_read_as_the_official_client_reads_it(tmp_path, value, is_offline):
    with serving(lambda: (404, {}, b"")) as (hub, seen):
        assert ("HF_HUB_OFFLINE is set" in fetch(tmp_path, hub, HF_HUB_OFFLINE=value).stderr) == is_offline
    assert (not seen) == is_offline
