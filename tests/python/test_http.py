"""The API over HTTP: what curl sends, names, queries, errors and streams."""

import base64
import io
import json
import os
import re
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
from daemon import Daemon, wait_until
from google.protobuf.json_format import MessageToDict
from web import LISTEN, connect, curl, fetch, head, read_answer

ROOT = Path(__file__).parents[2]
PROJECT = "projects/default"
MODEL = f"{PROJECT}/models/m"
pytestmark = pytest.mark.filterwarnings("ignore::hack.HackWarning")


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, pairs):
    flags = ["--max-file-size", "3MiB", "--metrics-listen", "127.0.0.1:0", "--log-format", "json"]
    with Daemon(tmp_path_factory.mktemp("http"), *LISTEN, *flags) as started, started.client() as client:
        client.rank(*pairs, name="m", epochs=1, progress=False)
        yield started


@pytest.fixture
def model(daemon):
    return f"{daemon.url}/v1/{MODEL}"


@pytest.fixture
def photo(photos):
    return photos / "sneaker/100.png"


def over_grpc(daemon, photo, threshold=None, **fields):
    answer = daemon.call("Score", model=MODEL, input={"file": photo.read_bytes(), **fields}, threshold=threshold)
    return MessageToDict(answer)


def test_curl_scores_a_file_a_form_and_json_as_grpc_does(daemon, model, photo):
    def score(*arguments, query=""):
        return json.loads(curl(*arguments, f"{model}:score{query}").stdout)

    bare, named = over_grpc(daemon, photo), over_grpc(daemon, photo, id=photo.name)
    assert bare["image"]["className"] == "sneaker"
    assert score("--data-binary", f"@{photo}") == bare
    assert score("--data-binary", f"@{photo}", "-H", "Content-Type: image/png") == bare
    assert score("--data-binary", f"@{photo}", "-H", "Transfer-Encoding: chunked") == bare
    assert score("-F", f"anything=<{photo}") == bare
    assert [score("-F", f"{field}=@{photo}") for field in ("file", "image", "id")] == [named] * 3
    text = json.dumps({"input": {"file": base64.b64encode(photo.read_bytes()).decode()}})
    assert score("-d", text, "-H", "Content-Type: application/json") == bare
    assert score("-d", text) == bare

    chosen = over_grpc(daemon, photo, threshold=0, id="a b&c", class_name="trouser")
    assert chosen["image"]["outlier"]
    for query in ("?class_name=trouser&id=a+b%26c&threshold=0", "?className=trouser&id=a%20b%26c&threshold=0.0"):
        for body in (["--data-binary", f"@{photo}"], ["-F", f"f=@{photo}"], ["-d", text]):
            assert score(*body, query=query) == chosen
    assert score("-F", "class_name=trouser", "-F", f"f=@{photo}", "-F", "id=a b&c", "-F", "threshold=0") == chosen


def test_curl_scores_a_file_so_large_that_it_asks_before_sending(daemon, model, photo, tmp_path):
    large = tmp_path / "large.png"
    large.write_bytes(photo.read_bytes() + bytes(2 << 20))
    done = curl("--verbose", "--data-binary", f"@{large}", f"{model}:score")
    assert "100 Continue" in done.stderr
    assert json.loads(done.stdout) == over_grpc(daemon, large)


def test_a_form_of_several_files_is_a_batch_and_a_bad_one_fails_alone(daemon, model, photos, photo):
    form = ["-F", f"f=@{photo}", "-F", f"f=@{photos}/sneaker/notes.png"]
    good, bad = json.loads(curl(*form, f"{model}:batchScore").stdout)["images"]
    assert good == over_grpc(daemon, photo, id=photo.name)["image"]
    assert (bad["id"], "error" in bad) == ("notes.png", True)
    assert ":batchScore takes many" in curl(*form, f"{model}:score").stdout


@pytest.mark.parametrize("name", ["a:b", "m:score", "100%25", "what?", "a b+c#d", "čaj 茶", "classes"])
def test_a_name_may_hold_what_a_url_gives_a_meaning(daemon, model, photo, name):
    project = f"{daemon.url}/v1/projects/{quote(name)}"
    imported = fetch(f"{project}/models:import?modelId={quote(name)}", fetch(f"{model}/file").body)
    assert imported.json["model"]["name"] == f"projects/{name}/models/{name}@1"
    assert fetch(f"{project}/models/{quote(name)}").json == imported.json
    for written in (quote(f"{name}@1"), quote(name, safe=":+") + "@1"):
        scored = fetch(f"{project}/models/{written}:score", photo.read_bytes())
        assert scored.json["model"] == f"projects/{name}/models/{name}@1"
    assert fetch(f"{project}/models/{quote(name)}", method="DELETE").json == {"versions": ["1"]}


def test_a_query_fills_fields_by_either_name_and_repeats_repeated_ones(daemon, model):
    fields = {"page_size": 3, "worst_first": True, "threshold": 0.5, "class_name": "sneaker"}
    first = MessageToDict(daemon.call("ListRanking", parent=MODEL, **fields))
    for query in ("page_size=3&worst_first=true&class_name=sneaker", "pageSize=3&worstFirst=True&className=sneaker"):
        assert fetch(f"{model}/ranking?{query}&threshold=0.5").json == first
    second = daemon.call("ListRanking", parent=MODEL, page_token=first["nextPageToken"], **fields)
    assert fetch(f"{model}/ranking?{query}&threshold=.5&pageToken={first['nextPageToken']}").json == MessageToDict(
        second
    )
    keys = [image["key"] for image in fetch(f"{model}/images?pageSize=2").json["images"]]
    pictures = fetch(f"{model}/pictures?keys={keys[1]}&keys={keys[0]}&keys={keys[1]}").json["pictures"]
    assert [picture["key"] for picture in pictures] == [keys[1], keys[0], keys[1]]


def test_an_id_names_a_training_image_unless_an_image_is_sent(model, photo):
    assert "rank" in fetch(f"{model}:explain?id=7", b"").json["image"]
    sent = fetch(f"{model}:explain?id=7", photo.read_bytes()).json["image"]
    assert (sent["id"], "rank" in sent) == ("7", False)
    assert "not both" in fetch(f"{model}:inspect?key=1", photo.read_bytes()).message


@pytest.mark.parametrize(
    ("rest", "body", "code", "status", "cause"),
    [
        ("x", None, 404, "NOT_FOUND", "mx"),
        ("/nothing", None, 404, "NOT_FOUND", "/openapi.json"),
        (":score", None, 405, "UNIMPLEMENTED", "takes POST"),
        (":score", b"", 400, "INVALID_ARGUMENT", "has no file"),
        (":score", b"hello", 400, "INVALID_ARGUMENT", "image"),
        (":score", bytes(4 << 20), 413, "RESOURCE_EXHAUSTED", "--max-file-size"),
        (":score", bytes(24 << 20), 413, "RESOURCE_EXHAUSTED", "--max-file-size"),
        (":score", (bytes(1 << 20),) * 24, 413, "RESOURCE_EXHAUSTED", "--max-file-size"),
        (":score", {"picture": 1}, 400, "INVALID_ARGUMENT", "picture"),
        (":score", {"model": "projects/x/models/y"}, 400, "INVALID_ARGUMENT", "the path names"),
        (":score?threshold=nan", b"x", 400, "INVALID_ARGUMENT", "threshold takes a number"),
        (":score?class=a", b"x", 400, "INVALID_ARGUMENT", "this call has threshold, withHeatMap, className, id"),
        (":setAlias", b'{"alias": "\xff"}', 400, "INVALID_ARGUMENT", "cannot be read"),
        ("/ranking?pageSize=1&page_size=2", None, 400, "INVALID_ARGUMENT", "given twice"),
        ("/ranking?pageSize=3000000000", None, 400, "INVALID_ARGUMENT", "to 2147483647"),
        ("/ranking?id=100%", None, 400, "INVALID_ARGUMENT", "%25"),
        ("/ranking?className=%ff", None, 404, "NOT_FOUND", "\ufffdff"),
        ("/report?format=png", None, 400, "INVALID_ARGUMENT", "REPORT_FORMAT_PNG"),
        ("/report?side=1", None, 400, "INVALID_ARGUMENT", "256"),
        ("%2Fclasses", None, 400, "INVALID_ARGUMENT", "a name has no '/'"),
        ("/ranking?id=" + "a" * 20_000, None, 414, "INVALID_ARGUMENT", "too long"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_an_error_is_json_that_names_its_cause(model, rest, body, code, status, cause):
    answer = fetch(model + rest, body)
    assert (answer.code, answer.json["error"]["code"], answer.status) == (code, code, status)
    assert cause in answer.message


def test_a_body_that_is_cut_short_or_malformed_does_nothing(daemon, model):
    form = fetch(f"{model}:score", b"--b\r\nbroken", headers={"Content-Type": "multipart/form-data; boundary=b"})
    assert "form is malformed" in form.message
    assert (
        "has no body" in fetch(f"{daemon.url}/v1/{PROJECT}/datasets/m", {"unfinished": True}, method="DELETE").message
    )
    whole = fetch(f"{model}/file").body
    with connect(daemon.url, head("POST", "/v1/projects/cut/models:import", f"Content-Length: {len(whole)}")) as cut:
        cut.sendall(whole[:-1])
    wait_until(lambda: "ImportModel from" in daemon.log())
    assert fetch(f"{daemon.url}/v1/projects/cut/models").json == {}


def test_a_whole_job_needs_only_http(daemon, photos):
    project = f"{daemon.url}/v1/projects/web"
    upload = f"{daemon.url}/v1/" + fetch(f"{project}/uploads", {"datasetId": "d"}).json["upload"]
    for name in ("sneaker", "trouser"):
        form = [word for index in range(20) for word in ("-F", f"file=@{photos}/{name}/{index}.png")]
        assert curl(*form, f"{upload}:append?className={name}").stdout == "{}\n"
    dataset = fetch(f"{upload}:finish", b"").json["dataset"]
    assert (dataset["imageCount"], dataset["classCount"]) == ("40", "2")
    job = fetch(f"{project}/jobs", {"dataset": dataset["name"], "modelId": "m", "options": {"epochs": 1}}).json["job"]
    watched = fetch(f"{daemon.url}/v1/{job['name']}:watch")
    assert watched.headers["Content-Type"] == "application/x-ndjson"
    assert json.loads(watched.body.splitlines()[-1])["job"]["state"] == "JOB_STATE_SUCCEEDED"
    assert len(np.load(io.BytesIO(fetch(f"{project}/models/m/embeddings").body))) == 40
    assert fetch(f"{project}/models/m/report?format=REPORT_FORMAT_PNG&className=sneaker").body.startswith(b"\x89PNG")


def test_a_connection_is_kept_and_a_body_is_never_taken_for_a_request(daemon):
    hidden = head("DELETE", f"/v1/{MODEL}")
    with connect(daemon.url) as connection:
        for path, code in {"/v1/status": 200, "/v1/projects": 200, "/absent": 404}.items():
            connection.sendall((head("GET", path, f"Content-Length: {len(hidden)}") + hidden).encode())
            assert read_answer(connection).code == code
        assert connection.recv(1) == b""
    with connect(daemon.url, "NONSENSE\r\n" + hidden) as connection:
        assert re.findall(rb"HTTP/1.1 (\d+)", connection.makefile("rb").read()) == [b"400"]
    assert fetch(f"{daemon.url}/v1/{MODEL}").code == 200


def test_headers_that_other_clients_send_change_nothing(model):
    plain = fetch(model).body
    for headers in (
        {"Range": "bytes=0-3"},
        {"Accept": "text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2"},
        {"Accept-Encoding": "gzip, br, zstd"},
        {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABk"},
    ):
        assert fetch(model, headers=headers).body == plain
    assert fetch(model, method="HEAD").headers["Content-Length"] == str(len(plain))
    assert fetch(f"{model}/file", method="HEAD").code == 200


def test_calls_are_counted_and_logged_under_their_request_id(daemon, model):
    def counts():
        port = re.search(r"metrics on port (\d+)", daemon.log())[1]
        text = fetch(f"http://127.0.0.1:{port}/metrics").body.decode()
        found = re.findall(r'hack_calls_total\{code="(\w+)",method="ListModelSkips"\} (\d+)', text)
        return {code: int(count) for code, count in found}

    assert counts() == {}
    assert len(fetch(f"{model}/skips").headers["X-Request-Id"]) == 16
    for name, url in {"unread": f"{model}/skips?pageSize=x", "unknown": f"{model}x/skips"}.items():
        assert fetch(url, headers={"X-Request-Id": name}).headers["X-Request-Id"] == name
        (line,) = [line for line in map(json.loads, daemon.log().splitlines()) if line.get("request_id") == name]
        assert line["method"] == "ListModelSkips"
    assert counts() == {"OK": 1, "INVALID_ARGUMENT": 1, "NOT_FOUND": 1}


def test_the_apps_files_are_served_and_sent_again_only_if_they_changed(daemon):
    page = fetch(f"{daemon.url}/")
    assert (page.headers["Content-Type"], page.headers["Cache-Control"]) == ("text/html; charset=utf-8", "no-cache")
    assert "script-src 'self';" in page.headers["Content-Security-Policy"]
    named = re.findall(r'(?:src|href)="([\w.]+\.(js|css))"', page.body.decode())
    assert named
    for name, kind in named:
        file = fetch(f"{daemon.url}/{name}")
        assert file.headers["Content-Type"].startswith({"js": "text/javascript", "css": "text/css"}[kind])
        assert fetch(f"{daemon.url}/{name}", headers={"If-None-Match": file.headers["ETag"]}).code == 304
        assert fetch(f"{daemon.url}/{name}", headers={"If-None-Match": page.headers["ETag"]}).body == file.body
    assert fetch(f"{daemon.url}/v1/status").headers["Cache-Control"] == "no-store"


def test_with_no_tokens_the_app_needs_no_ticket_and_an_old_session_does_no_harm(daemon):
    invitation = daemon.call("OpenApp")
    assert (invitation.url, invitation.ticket) == (daemon.url, "")
    assert fetch(f"{daemon.url}/v1/status", token="session_of_an_earlier_daemon").code == 200


def test_the_openapi_file_in_the_docs_is_the_one_that_is_served(daemon):
    served, kept = fetch(f"{daemon.url}/openapi.json").body, ROOT / "docs/openapi.json"
    if os.environ.get("HACK_TEST_WRITE_OPENAPI"):
        kept.write_bytes(served)
    assert kept.read_bytes() == served, "run this test with HACK_TEST_WRITE_OPENAPI=1 to write it again"


def test_a_replica_scores_and_refuses_the_rest(daemon, model, photo, tmp_path):
    (tmp_path / "m.hack").write_bytes(fetch(f"{model}/file").body)
    with Daemon(tmp_path, "--serve", tmp_path / "m.hack", *LISTEN, data=False) as replica:
        assert fetch(f"{replica.url}/v1/{MODEL}:score", photo.read_bytes()).json == over_grpc(daemon, photo)
        refused = fetch(f"{replica.url}/v1/{MODEL}/ranking")
        assert (refused.code, refused.status) == (409, "FAILED_PRECONDITION")
