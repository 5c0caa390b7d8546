"""The clients behind a real nginx, with its default limits and with deploy/nginx.conf."""

import csv
import os
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest
from conftest import ROOT
from daemon import Daemon, run, wait_until
from teams import ENDLESS, team
from test_store import noise
from web import LISTEN, curl

import hack

NGINX = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
pytestmark = pytest.mark.skipif(not NGINX and not os.environ.get("CI"), reason="there is no nginx")

# The usual 60 seconds would make the test slow, and the heartbeats come every ten.
DEFAULTS = "server {{ listen 127.0.0.1:{} http2; grpc_read_timeout 15s; location / {{ grpc_pass grpc://{}; }} }}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def nginx(folder, servers):
    paths = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    settings = f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {paths} {servers} }}"
    (folder / "nginx.conf").write_text(settings)
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "errors"]) as process:
        try:
            wait_until(lambda: (folder / "pid").exists() or process.poll() is not None)
            assert process.poll() is None, (folder / "errors").read_text()
            yield
        finally:
            process.kill()


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    """Six megabytes of them."""
    folder = tmp_path_factory.mktemp("pictures") / "noise"
    folder.mkdir()
    for number, file in enumerate(noise(30, 1)):
        (folder / f"{number}.png").write_bytes(file)
    return folder


@pytest.fixture
def proxied(tmp_path):
    port = free_port()
    with Daemon(tmp_path, listen="127.0.0.1:0") as daemon, nginx(tmp_path, DEFAULTS.format(port, daemon.address)):
        yield daemon, f"127.0.0.1:{port}"


def test_uploads_and_scoring_go_in_pieces_that_the_proxy_lets_through(proxied, pictures):
    daemon, proxy = proxied
    assert run("hackctl", "--server", proxy, "dataset", "submit", pictures).returncode == 0
    with hack.Client(proxy, project="python") as client:
        model = client.rank(noise(30, 1), ["noise"] * 30, name="noise", encoder="lenet", epochs=2, progress=False)
        assert len(model.ranking()) == len(model.score(noise(30, 2))) == 30
    assert daemon.client().datasets()[0].image_count == 30
    score = ["--project", "python", "score", "noise", pictures, "--format", "csv"]
    through, direct = run("hackctl", "--server", proxy, *score), daemon.hackctl(*score)
    assert (through.returncode, "lost hackd" in through.stderr) == (0, False), through.stderr
    ours, theirs = (
        {row["path"]: float(row["norm"]) for row in csv.DictReader(each.stdout.splitlines())}
        for each in (through, direct)
    )
    assert (len(ours), ours) == (30, pytest.approx(theirs, abs=1e-4))  # their batches differ


def test_a_file_that_the_proxy_refuses_is_named_with_the_setting(proxied, tmp_path):
    large = tmp_path / "large/image.png"
    large.parent.mkdir()
    large.write_bytes(noise(1, 1)[0] + bytes(2 << 20))
    refused = run("hackctl", "--server", proxied[1], "dataset", "submit", large.parent)
    assert "cannot send 'image.png'" in refused.stderr
    assert "client_max_body_size" in refused.stderr
    with hack.Client(proxied[1]) as client, pytest.raises(hack.Exhausted, match="client_max_body_size"):
        client.submit([large.read_bytes()], ["a"], name="d", progress=False)


def test_a_watch_of_a_job_that_does_not_change_outlasts_the_proxys_patience(proxied):
    daemon, proxy = proxied
    client = team(daemon, "default")
    endless, queued = client.start("d", **ENDLESS), client.start("d", epochs=2)
    command = ["hackctl", "--server", proxy, "--retry-seconds", "0", "job", "watch", str(queued.id)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watcher:
        time.sleep(20)
        endless.cancel()
        printed, noted = watcher.communicate()
    assert printed == "job 2 succeeded: model d@1\n"
    assert "job 2 waits: job 1 is making an earlier version" in noted


def test_a_call_that_the_proxy_keeps_cutting_short_is_given_up(tmp_path):
    calls, port = [], free_port()

    class Slow(grpc.GenericRpcHandler):
        def service(self, details):
            calls.append(details.method.rpartition("/")[2])
            return grpc.unary_unary_rpc_method_handler(lambda *_: time.sleep(2 * (calls[-1] != "GetStatus")) or b"")

    server = grpc.server(ThreadPoolExecutor(8), [Slow()])
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    with nginx(tmp_path, DEFAULTS.format(port, address).replace("15s", "1s")):
        assert "grpc_read_timeout" in run("hackctl", "--server", f"127.0.0.1:{port}", "model", "list").stderr
        with hack.Client(f"127.0.0.1:{port}") as client, pytest.raises(hack.Unavailable, match="grpc_read_timeout"):
            client.models()
    server.stop(None)
    assert calls.count("ListModels") == 6


def test_a_proxy_with_no_daemon_behind_it_is_told_from_no_answer(proxied):
    proxied[0].kill()
    assert "a proxy answers, and cannot reach it" in run("hackctl", "--server", proxied[1], "status").stderr


def test_the_documented_set_up_carries_large_files_and_the_app(tmp_path):
    assert run("hackd", "init", tmp_path / "access", "--host", "hack.test").returncode == 0
    certificate, grpc_port, http_port = tmp_path / "access/cert.pem", free_port(), free_port()
    large = tmp_path / "large/image.png"
    large.parent.mkdir()
    large.write_bytes(noise(1, 1)[0] + bytes(20 << 20))
    origin = f"https://hack.test:{http_port}"
    with Daemon(tmp_path, *LISTEN, "--http-url", origin, listen="127.0.0.1:0") as daemon:
        servers = (ROOT / "deploy/nginx.conf").read_text()
        for theirs, ours in {
            "127.0.0.1:50051": daemon.address,
            "http://127.0.0.1:8080": daemon.url.rstrip("/"),
            "listen 50443": f"listen 127.0.0.1:{grpc_port}",
            "listen 8443": f"listen 127.0.0.1:{http_port}",
            "/etc/hack": str(certificate.parent),
        }.items():
            servers = servers.replace(theirs, ours)
        with nginx(tmp_path, servers):
            hackctl = ["hackctl", "--server", f"localhost:{grpc_port}", "--tls-ca", certificate]
            ranked = run(*hackctl, "rank", large.parent, "--out", tmp_path / "out", "--encoder", "lenet", "--epochs", 1)
            assert ranked.returncode == 0, ranked.stderr
            assert daemon.call("OpenApp").url == origin
            flags = ["--cacert", certificate, "-H", f"Origin: {origin}", "--data-binary", f"@{large}"]
            flags += ["--resolve", f"hack.test:{http_port}:127.0.0.1"]
            assert '"norm"' in curl(*flags, f"{origin}/v1/projects/default/models/large:score").stdout
