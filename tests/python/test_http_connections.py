"""The HTTP server's life: TLS, slow and idle clients, limits, starting on demand, and stopping."""

import http.client
import json
import socket
import ssl
import time
from contextlib import ExitStack, suppress

import pytest
from daemon import Daemon, run, wait_until
from web import LISTEN, connect, curl, fetch, head, read_answer

SCORE = "/v1/projects/default/models/m:score"


def start_endless_job(daemon, pairs):
    with daemon.client() as client:
        client.submit(*pairs, name="d", progress=False)
        return f"/v1/projects/default/jobs/{client.start('d', epochs=1_000_000).id}"


def watch(daemon, job):
    """Returns the response once its first line has come."""
    connection = http.client.HTTPConnection(daemon.url.removeprefix("http://"), timeout=60)
    connection.request("GET", f"{job}:watch", headers={"Connection": "close"})
    response = connection.getresponse()
    assert "job" in json.loads(response.readline())
    return response


def test_idle_and_slow_clients_give_way_to_a_new_one(tmp_path):
    beginnings = ["", "GET /v1/status HTTP/1.1\r\nHo", head("POST", SCORE, "Content-Length: 1000") + "abc"]
    with Daemon(tmp_path, *LISTEN, "--max-calls", 4) as daemon, ExitStack() as stack:  # so 260 connections
        slow = [stack.enter_context(connect(daemon.url, beginnings[index % 3])) for index in range(600)]
        with connect(daemon.url, head("GET", "/v1/status")) as newest:
            newest.settimeout(30)  # well before any of the others would time out
            assert read_answer(newest).code == 200

        def is_closed(connection):
            connection.setblocking(False)
            with suppress(BlockingIOError, ConnectionResetError):
                return connection.recv(1, socket.MSG_PEEK) == b""
            return False

        assert 300 < sum(map(is_closed, slow)) <= 341


def test_no_body_is_asked_for_or_waited_for_without_a_valid_token(tmp_path):
    token = run("hackd", "token", "add", "a", "--role", "admin", "--tokens", tmp_path / "tokens").stdout.strip()
    with Daemon(tmp_path, *LISTEN, "--tokens", tmp_path / "tokens") as daemon:

        def first_line(path, *headers):
            with connect(daemon.url, head("POST", path, "Content-Length: 1000000", *headers)) as connection:
                return connection.makefile().readline().strip()

        for path in (SCORE, "/v1/projects/default/models:import"):
            assert first_line(path) == "HTTP/1.1 401 Unauthorized"
            assert first_line(path, "Expect: 100-continue", "Authorization: Bearer x") == "HTTP/1.1 401 Unauthorized"
            assert first_line(path, "Expect: 100-continue", f"Authorization: Bearer {token}") == "HTTP/1.1 100 Continue"
        assert first_line("/v1/sessions").startswith("HTTP/1.1 413")
        refused = fetch(daemon.url + SCORE, bytes(30 << 20))  # a client that sends all before it reads
        assert "Authorization: Bearer" in refused.message
        assert refused.headers["WWW-Authenticate"] == "Bearer"
        padded = fetch(f"{daemon.url}/v1/status", token=token, headers={f"X-{n}": "x" * 8000 for n in range(10)})
        assert "too long" in padded.message


def test_a_stream_counts_as_a_call_until_its_client_leaves(tmp_path, pairs):
    with Daemon(tmp_path, *LISTEN, "--max-project-calls", 1) as daemon:
        job = start_endless_job(daemon, pairs)
        with watch(daemon, job):
            busy = fetch(daemon.url + job)
            assert (busy.code, busy.headers["Retry-After"]) == (429, "1")
            assert daemon.refusal("ListJobs", parent="projects/default")[0] == "RESOURCE_EXHAUSTED"
        wait_until(lambda: fetch(daemon.url + job).code == 200)


def test_stopping_waits_for_no_client_and_breaks_a_stream_off(tmp_path, pairs):
    with Daemon(tmp_path, *LISTEN) as daemon:
        watching = watch(daemon, start_endless_job(daemon, pairs))
        with (
            connect(daemon.url, head("GET", "/healthz")) as idle,
            connect(daemon.url, head("POST", SCORE, "Content-Length: 1000", "Expect: 100-continue")) as slow,
        ):
            assert read_answer(idle).code == 200
            assert slow.recv(100).startswith(b"HTTP/1.1 100")
            daemon.process.terminate()
            with pytest.raises(http.client.IncompleteRead) as cut:
                watching.read()
            assert json.loads(cut.value.partial.splitlines()[-1])["error"]["status"] == "UNAVAILABLE"
            assert daemon.process.wait(18) == 0  # calls in flight would be given 20 s


def test_a_port_is_not_shared_and_is_free_again_after_a_restart(tmp_path):
    with Daemon(tmp_path / "first", *LISTEN) as first:
        address = first.url.removeprefix("http://")
        assert fetch(f"{first.url}/absent").code == 404  # the daemon closes first, which leaves its side waiting
        for taken in (address, "127.0.0.1:70000"):
            second = run("hackd", "--data-dir", tmp_path / "data", "--listen", "127.0.0.1:0", "--http-listen", taken)
            assert "choose another with --http-listen" in second.stderr
    with Daemon(tmp_path / "third", "--http-listen", address) as third:
        assert fetch(f"{third.url}/healthz").code == 200


def test_on_demand_it_listens_once_asked_and_takes_only_sessions(tmp_path):
    with Daemon(tmp_path / "plain") as daemon:
        assert "--http-listen" in daemon.refusal("OpenApp")[1]
    with Daemon(tmp_path / "fixed", "--app-on-demand", *LISTEN) as daemon:
        assert fetch(f"{daemon.url}/v1/status").code == 401
    with Daemon(tmp_path, "--app-on-demand", "--idle-exit", 3) as daemon:
        assert "review app" not in daemon.log()
        first, second = daemon.call("OpenApp"), daemon.call("OpenApp")
        assert first.url == second.url == daemon.url
        assert first.url.startswith("http://127.0.0.1:")
        assert fetch(f"{first.url}/").code == 200
        for path, entries in fetch(f"{first.url}/openapi.json").json["paths"].items():
            for method in entries if path.startswith("/v1/") and path != "/v1/sessions" else []:
                for token in (None, "anything", first.ticket, "session_made_up"):
                    assert fetch(first.url + path, method=method.upper(), token=token).code == 401
        assert fetch(f"{first.url}/v1/sessions", {"ticket": "made up"}).code == 401
        assert fetch(f"{first.url}/v1/sessions", {"ticket": 1}).code == 400
        session = fetch(f"{first.url}/v1/sessions", {"ticket": first.ticket}).json["token"]

        for _ in range(20):  # for longer than it may be idle
            assert fetch(f"{first.url}/v1/projects", token=session).json == {}
            time.sleep(0.2)
        with connect(first.url):
            assert daemon.process.wait(60) == 0


def openssl(*arguments):
    done = run("openssl", *arguments)
    assert done.returncode == 0, done.stderr


def issue(folder, name, *flags, by=None):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", folder / f"{name}.key"]
    signer = ["-CA", folder / f"{by}.pem", "-CAkey", folder / f"{by}.key"] if by else []
    openssl("req", "-x509", *key, "-subj", f"/CN={name}", "-out", folder / f"{name}.pem", *signer, *flags)


def test_tls_sends_its_chain_asks_for_a_certificate_and_answers_to_its_names(tmp_path):
    issue(tmp_path, "root")
    issue(tmp_path, "middle", by="root")
    issue(tmp_path, "own", "-addext", "subjectAltName=IP:127.0.0.1,IP:2001:db8::7,DNS:*.shop.test", by="middle")
    issue(tmp_path, "client", by="root")
    issue(tmp_path, "stranger")
    (tmp_path / "chain.pem").write_text((tmp_path / "own.pem").read_text() + (tmp_path / "middle.pem").read_text())
    tls = ["--tls-cert", tmp_path / "chain.pem", "--tls-key", tmp_path / "own.key"]
    with Daemon(tmp_path, *LISTEN, *tls, "--tls-client-ca", tmp_path / "root.pem") as daemon:

        def code(*more, holder="client", url=daemon.url):
            shown = ["--cert", tmp_path / f"{holder}.pem", "--key", tmp_path / f"{holder}.key"] if holder else []
            flags = ["--cacert", tmp_path / "root.pem", "-o", tmp_path / "out", "-w", "%{http_code}"]
            return int(curl(*flags, *shown, *more, f"{url}/v1/status").stdout)

        assert daemon.url.startswith("https://")
        assert [code(holder=holder) for holder in ("client", "stranger", None)] == [200, 0, 0]
        assert code(url=daemon.url.replace("https", "http")) == 0
        hosts = {"hack.shop.test": 200, "[2001:db8::7]:8443": 200, "a.b.shop.test": 403, "shop.test": 403}
        assert {host: code("-H", f"Host: {host}") for host in hosts} == hosts
        assert [code("-H", f"Origin: {origin}") for origin in (daemon.url, "http" + daemon.url[5:])] == [200, 403]

        context = ssl.create_default_context(cafile=tmp_path / "root.pem")
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        context.load_cert_chain(tmp_path / "client.pem", tmp_path / "client.key")
        session = None
        for is_resumed in (False, True):  # as a browser's second connection is
            with context.wrap_socket(connect(daemon.url), server_hostname="127.0.0.1", session=session) as secured:
                secured.sendall(head("GET", "/v1/status").encode())
                assert (read_answer(secured).code, secured.session_reused) == (200, is_resumed)
                session = secured.session
