"""Tokens, roles, projects and TLS."""

import hashlib
import json
import os
import queue
import re
import signal
import stat
from pathlib import Path
from urllib.parse import urlencode

import grpc
import pytest
from daemon import METHODS, Daemon, request_for, run, stub, wait_until
from google.protobuf.json_format import MessageToDict
from web import LISTEN, fetch

import hack

ROLES = ["score", "user", "admin"]
PROJECT = "projects/own"
DATASET, MODEL, JOB = f"{PROJECT}/datasets/d", f"{PROJECT}/models/d", f"{PROJECT}/jobs/1"
PIXELS = {"id": "a", "class_name": "trouser", "pixels": {"width": 1, "height": 1, "channels": 1, "data": b"x"}}
# The least role, a request, and its status when it is let in. Those that would destroy something name nothing real.
TABLE = {
    "GetStatus": ("score", {}, "OK"),
    "ListProjects": ("score", {}, "OK"),
    "OpenApp": ("user", {}, "OK"),
    "Backup": ("admin", {}, "OK"),
    "CreateUpload": ("user", {"parent": PROJECT, "dataset_id": "e"}, "OK"),
    "AppendInputs": ("user", {"upload": f"{PROJECT}/uploads/1", "inputs": [PIXELS]}, "FAILED_PRECONDITION"),
    "FinishUpload": ("user", {"upload": f"{PROJECT}/uploads/1"}, "OK"),
    "DeleteUpload": ("user", {"upload": f"{PROJECT}/uploads/1"}, "FAILED_PRECONDITION"),
    "ListServerFolder": ("user", {"path": "/"}, "FAILED_PRECONDITION"),
    "ClassifyPaths": ("score", {"paths": ["a/b.png"]}, "OK"),
    "GetDataset": ("user", {"name": DATASET}, "OK"),
    "ListDatasets": ("user", {"parent": PROJECT}, "OK"),
    "ListDatasetClasses": ("user", {"parent": DATASET}, "OK"),
    "ListDatasetSkips": ("user", {"parent": DATASET}, "OK"),
    "DeleteDataset": ("user", {"name": f"{DATASET}@9"}, "NOT_FOUND"),
    "CreateJob": (
        "user",
        {"parent": PROJECT, "dataset": DATASET, "model_id": "e", "options": {"epochs": 1}, "request_id": "r"},
        "OK",
    ),
    "GetJob": ("user", {"name": JOB}, "OK"),
    "ListJobs": ("user", {"parent": PROJECT}, "OK"),
    "WatchJob": ("user", {"name": JOB}, "OK"),
    "ListJobLogs": ("user", {"parent": JOB}, "OK"),
    "CancelJob": ("user", {"name": JOB}, "FAILED_PRECONDITION"),
    "GetModel": ("score", {"name": MODEL}, "OK"),
    "ListModels": ("score", {"parent": PROJECT}, "OK"),
    "ListModelClasses": ("score", {"parent": MODEL}, "OK"),
    "ListRanking": ("user", {"parent": MODEL}, "OK"),
    "ListModelSkips": ("user", {"parent": MODEL}, "OK"),
    "DeleteModel": ("user", {"name": f"{MODEL}@9"}, "NOT_FOUND"),
    "DiffModels": ("user", {"model": MODEL, "other_model": MODEL}, "OK"),
    "SetAlias": ("user", {"model": MODEL, "alias": "prod"}, "OK"),
    "RollBackAlias": ("user", {"name": f"{MODEL}@none"}, "NOT_FOUND"),
    "DeleteAlias": ("user", {"name": f"{MODEL}@none"}, "NOT_FOUND"),
    "ListAliasChanges": ("user", {"parent": MODEL}, "OK"),
    "FindSimilar": ("user", {"model": MODEL, "input": PIXELS}, "OK"),
    "ExplainImage": ("user", {"model": MODEL, "id": "0", "with_picture": True}, "OK"),
    "ExportEmbeddings": ("user", {"model": MODEL}, "OK"),
    "SelectImages": ("user", {"model": MODEL, "fraction": 0.5}, "OK"),
    "SelectNewImages": ("user", {"model": MODEL, "count": 1, "inputs": [PIXELS]}, "OK"),
    "RenderReport": ("user", {"model": MODEL}, "OK"),
    "ExportModel": ("user", {"name": MODEL}, "OK"),
    "ImportModel": ("user", {"parent": PROJECT, "part": b"not a model"}, "INVALID_ARGUMENT"),
    "Decide": ("user", {"model": MODEL, "decisions": [{"id": "0", "verdict": "VERDICT_KEEP"}]}, "OK"),
    "ListDecisions": ("user", {"parent": MODEL}, "OK"),
    "GetReviewProgress": ("user", {"model": MODEL}, "OK"),
    "ApplyDecisions": ("user", {"model": MODEL}, "OK"),
    "BrowseImages": ("user", {"parent": MODEL}, "OK"),
    "SampleDisk": ("user", {"model": MODEL, "class_name": "trouser"}, "OK"),
    "InspectImage": ("user", {"model": MODEL, "input": PIXELS}, "OK"),
    "GetPictures": ("user", {"model": MODEL, "keys": [1]}, "OK"),
    "Score": ("score", {"model": MODEL, "input": PIXELS}, "OK"),
    "BatchScore": ("score", {"model": MODEL, "inputs": [PIXELS]}, "OK"),
    "StreamScore": ("score", {"model": MODEL, "inputs": [PIXELS]}, "OK"),
}
OPEN_SERVICES = ("grpc.health.", "grpc.reflection.")
OPEN_ROUTES = {"CheckHealth", "GetOpenApi", "CreateSession"}
WITH_NO_ROUTE = {"Backup", "OpenApp", "StreamScore"}


class Guarded(Daemon):
    def __init__(self, folder):
        self.file, self.shared = folder / "tokens.jsonl", folder / "shared"
        for part in ("own", "other"):
            (self.shared / part).mkdir(parents=True)
        self.tokens = {"admin": self.add("admin", "--role", "admin")}
        flags = ["--tokens", self.file, "--import-root", self.shared, "--log-level", "debug", "--log-format", "json"]
        super().__init__(folder, *flags, *LISTEN, listen="127.0.0.1:0")

    def add(self, name, *flags):
        done = run("hackd", "token", "add", name, "--tokens", self.file, *flags)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def routes(self):
        """The name, method and path of each. The daemon makes this file from the table by which it answers."""
        paths = fetch(f"{self.url}/openapi.json").json["paths"]
        return [(entry["operationId"], method.upper(), path) for path in paths for method, entry in paths[path].items()]

    def fetch(self, call, token, fields):
        """Makes the call over HTTP."""
        ((method, path),) = [route[1:] for route in self.routes() if route[0] == call]
        rest = MessageToDict(request_for(call, **fields))
        if "{" in path:
            resource = rest.pop(next(name for name in ("parent", "name", "model", "upload") if name in rest))
            path = f"/v1/{resource}{path.rpartition('}')[2]}"
        if method == "POST":
            return fetch(self.url + path, fields.get("part", rest), token=token)
        return fetch(f"{self.url}{path}?{urlencode(rest, doseq=True)}", method=method, token=token)

    def session(self, token):
        return fetch(f"{self.url}/v1/sessions", {"ticket": self.call("OpenApp", token).ticket}).json["token"]


@pytest.fixture(scope="module")
def guarded(tmp_path_factory, pairs):
    with Guarded(tmp_path_factory.mktemp("guarded")) as daemon:
        for role in ("score", "user"):
            daemon.tokens[role] = daemon.add(
                role, "--role", role, "--project", "own", "--folder", daemon.shared / "own"
            )
        daemon.tokens["other"] = daemon.add("other", "--project", "other", "--project", "ow")
        with daemon.client(project="own", token=daemon.tokens["user"]) as client:
            client.rank(*pairs, name="d", epochs=1, progress=False)
        yield daemon


def test_the_table_has_every_rpc_that_the_daemon_serves(guarded):
    grpcurl = [Path(__file__).parents[2] / ".tools/cpu/bin/grpcurl", "-plaintext", guarded.address, "list"]
    services = [name for name in run(*grpcurl).stdout.split() if not name.startswith(OPEN_SERVICES)]
    served = [method for service in services for method in run(*grpcurl, service).stdout.split()]
    assert sorted(served) == sorted(METHODS[name].full_name for name in TABLE)


def test_the_table_has_every_route_that_the_daemon_serves(guarded):
    assert sorted(name for name, _, _ in guarded.routes()) == sorted(TABLE.keys() - WITH_NO_ROUTE | OPEN_ROUTES)


def tokens_and_statuses(guarded, method):
    least, fields, allowed = TABLE[method]
    tokens = guarded.tokens | {"none": None, "wrong": guarded.tokens["admin"][:-1] + "x"}
    expected = {"none": "UNAUTHENTICATED", "wrong": "UNAUTHENTICATED"}
    expected |= {role: allowed if ROLES.index(role) >= ROLES.index(least) else "PERMISSION_DENIED" for role in ROLES}
    expected["other"] = "PERMISSION_DENIED" if PROJECT in str(fields) else expected["user"]
    return tokens, expected


@pytest.mark.parametrize("method", TABLE)
def test_each_rpc_lets_in_only_its_role_and_project(guarded, method):
    tokens, expected = tokens_and_statuses(guarded, method)
    assert {who: guarded.refusal(method, token, **TABLE[method][1])[0] for who, token in tokens.items()} == expected


@pytest.mark.parametrize("method", [method for method in TABLE if method not in WITH_NO_ROUTE])
def test_each_route_lets_in_only_its_role_and_project(guarded, method):
    tokens, expected = tokens_and_statuses(guarded, method)
    for who in ("user", "other"):
        tokens[f"{who}'s session"], expected[f"{who}'s session"] = guarded.session(tokens[who]), expected[who]
    assert {who: guarded.fetch(method, token, TABLE[method][1]).status for who, token in tokens.items()} == expected


def test_a_token_sees_only_its_projects_and_compares_only_within_one(guarded, pairs):
    with guarded.client(project="ow", token=guarded.tokens["other"]) as client:
        client.rank(*pairs, name="d", epochs=1, progress=False)
    listed = {who: list(guarded.call("ListProjects", token).projects) for who, token in guarded.tokens.items()}
    assert listed == {
        "admin": ["projects/ow", PROJECT],
        "user": [PROJECT],
        "score": [PROJECT],
        "other": ["projects/ow"],
    }
    for other_model in (MODEL, f"{PROJECT}/models/absent"):
        fields = {"model": "projects/ow/models/d", "other_model": other_model}
        for token in (guarded.tokens["other"], guarded.tokens["admin"]):
            assert guarded.refusal("DiffModels", token, **fields)[0] == "INVALID_ARGUMENT"
            assert guarded.fetch("DiffModels", token, fields).status == "INVALID_ARGUMENT"


def test_a_session_stands_for_its_token_over_http_alone_until_that_is_revoked(guarded):
    token = guarded.add("reviewer", "--project", "own")
    invitation = guarded.call("OpenApp", token)
    assert invitation.url == guarded.url
    status = f"{guarded.url}/v1/status"
    assert fetch(status, token=invitation.ticket).code == 401
    session = fetch(f"{guarded.url}/v1/sessions", {"ticket": invitation.ticket}).json["token"]
    assert "has been used" in fetch(f"{guarded.url}/v1/sessions", {"ticket": invitation.ticket}).message
    assert fetch(status, token=session).json["caller"] == {"name": "reviewer", "role": "user", "projects": ["own"]}
    assert guarded.refusal("GetStatus", session)[0] == "UNAUTHENTICATED"
    assert run("hackd", "token", "revoke", "reviewer", "--tokens", guarded.file).returncode == 0
    assert "revoked" in fetch(status, token=session).message
    assert not [secret for secret in (token, session, invitation.ticket) if secret[-16:] in guarded.log()]


def test_nothing_of_another_project_shows_by_a_side_door(guarded, photos):
    other = guarded.tokens["other"]
    picture = (photos / "trouser/0.png").read_bytes()
    offer = {"id": "a", "class_name": "c", "file_hash": hashlib.sha256(picture).digest()}
    uploads = {
        project: guarded.call(
            "CreateUpload", guarded.tokens["admin"], parent=f"projects/{project}", dataset_id="x"
        ).upload
        for project in ("own", "other")
    }
    guarded.call(
        "AppendInputs",
        guarded.tokens["user"],
        upload=uploads["own"],
        inputs=[{"id": "a", "class_name": "c", "file": picture}],
    )
    assert not guarded.call("AppendInputs", guarded.tokens["user"], upload=uploads["own"], inputs=[offer]).missing
    assert guarded.call("AppendInputs", other, upload=uploads["other"], inputs=[offer]).missing == [0]

    assert guarded.refusal("GetJob", other, name="projects/other/jobs/1")[0] == "NOT_FOUND"
    assert guarded.refusal("FinishUpload", other, upload="projects/other/uploads/1")[0] == "NOT_FOUND"
    assert (
        guarded.refusal("CreateJob", other, parent="projects/other", dataset=DATASET, model_id="m")[0]
        == "INVALID_ARGUMENT"
    )
    assert guarded.refusal("GetModel", other, name="projects/other/../own/models/d")[0] == "INVALID_ARGUMENT"

    with guarded.client(project="own", token=guarded.tokens["user"]) as client:
        job = client.start("d", name="long", epochs=1_000_000)
        wait_until(lambda: guarded.call("GetStatus", guarded.tokens["user"]).running_jobs == 1)
        assert guarded.call("GetStatus", other).running_jobs == 0
        job.cancel()

    for part in ("own", "other"):
        (guarded.shared / part / "a.png").write_bytes(picture)
    for part, status in {"own": "OK", "other": "FAILED_PRECONDITION"}.items():
        assert guarded.refusal("ListServerFolder", guarded.tokens["user"], path=f"{guarded.shared}/{part}")[0] == status
        named = {"server_path": f"{guarded.shared}/{part}/a.png"}
        assert guarded.refusal("Score", guarded.tokens["score"], model=MODEL, input=named)[0] == status


def test_a_token_that_only_scores_learns_of_a_copy_but_not_of_its_original(guarded, pairs):
    copy = {"id": "new", "pixels": {"width": 28, "height": 28, "channels": 1, "data": pairs[0][17].tobytes()}}
    for role, original in {"user": "17", "score": ""}.items():
        token = guarded.tokens[role]
        answers = [
            guarded.call("Score", token, model=MODEL, input=copy).image,
            *guarded.call("BatchScore", token, model=MODEL, inputs=[copy]).images,
            *guarded.call("StreamScore", token, model=MODEL, inputs=[copy])[0].images,
        ]
        assert [("copy" in answer.findings, answer.duplicate_of) for answer in answers] == [(True, original)] * 3


def test_a_revoked_token_ends_at_once_in_a_stream_too(guarded):
    token = guarded.add("camera", "--role", "score", "--project", "own")
    requests = queue.Queue()
    answers = stub(guarded.channel, "StreamScore")(
        iter(requests.get, None), metadata=[("authorization", f"Bearer {token}")]
    )
    request = request_for("StreamScore", model=MODEL, inputs=[PIXELS])
    requests.put(request)
    assert next(answers).images[0].norm > 0
    assert run("hackd", "token", "revoke", "camera", "--tokens", guarded.file).returncode == 0
    requests.put(request)
    with pytest.raises(grpc.RpcError, match="revoked"):
        next(answers)
    requests.put(None)
    with pytest.raises(hack.Denied, match="revoked"):
        guarded.client(token=token)


def test_a_broken_line_loses_only_its_token_and_no_token_is_written_down(guarded):
    whole, admin, user = guarded.file.read_text(), guarded.tokens["admin"], guarded.tokens["user"]
    guarded.file.write_text(whole.replace('"name":"user"', f'"name":{user}'))
    assert [guarded.refusal("GetStatus", token)[0] for token in (admin, user)] == ["OK", "UNAUTHENTICATED"]
    guarded.add("brief", "--role", "admin")
    assert "tokens.jsonl, line 1" in run("hackd", "token", "revoke", "brief", "--tokens", guarded.file).stderr
    assert user in guarded.file.read_text()
    assert "brief" not in guarded.file.read_text()
    guarded.file.unlink()
    assert guarded.refusal("GetStatus", admin)[0] == "UNAUTHENTICATED"
    guarded.file.write_text(whole)
    assert guarded.refusal("GetStatus", user)[0] == "OK"
    assert "line 3" in guarded.log()
    for token in guarded.tokens.values():
        assert token[5:20] not in whole + guarded.log()


def test_hackctl_scores_with_the_least_role_and_says_what_is_missing(guarded, photos):
    env = {"HACK_TOKEN": guarded.tokens["score"]}
    assert guarded.hackctl("score", "d", photos / "trouser/0.png", env=env | {"HACK_PROJECT": "own"}).returncode == 0
    assert "but for 'own'; choose with --project" in guarded.hackctl("model", "list", env=env).stderr
    assert "has the role score, and this needs user" in guarded.hackctl("job", "list", env=env).stderr
    assert "needs a token" in guarded.hackctl("status").stderr
    assert "trouser" in guarded.hackctl("--project", "own", "model", "show", "d", env=env).stdout
    refusal = json.loads(next(line for line in guarded.log().splitlines() if "has the role score" in line))
    assert refusal["caller"] == "score"


def test_one_command_sets_up_tls_and_a_token(tmp_path):
    own, stranger = tmp_path / "own é", tmp_path / "stranger"
    for folder in (own, stranger):
        assert "Made a certificate for gpu-node" in run("hackd", "init", folder, "--host", "gpu-node").stdout
    assert "is there already" in run("hackd", "init", own).stderr
    assert {stat.S_IMODE((own / name).stat().st_mode) for name in ("key.pem", "admin.token", "tokens.jsonl")} == {0o600}
    token, trust = (own / "admin.token").read_text(), ["--tls-ca", own / "cert.pem"]
    with Daemon(tmp_path, "--config", own / "hackd.toml", listen="127.0.0.1:0") as daemon:
        assert "role: admin" in " ".join(
            daemon.hackctl(*trust, "--token-file", own / "admin.token", "status").stdout.split()
        )
        assert "needs a token" in daemon.hackctl(*trust, "status").stderr
        assert "If it speaks TLS" in daemon.hackctl("status").stderr
        assert "not trusted" in daemon.hackctl("--tls-ca", stranger / "cert.pem", "status").stderr
        daemon.client(token=token, tls_ca=own / "cert.pem").close()
        with pytest.raises(hack.Unavailable, match="not trusted"):
            daemon.client(token=token, tls_ca=stranger / "cert.pem")

    with Daemon(
        tmp_path, "--config", own / "hackd.toml", "--tls-client-ca", stranger / "cert.pem", listen="127.0.0.1:0"
    ) as daemon:
        for holder, status in {stranger: 0, own: 1}.items():
            shown = ["--tls-cert", holder / "cert.pem", "--tls-key", holder / "key.pem"]
            assert daemon.hackctl(*trust, *shown, "status", env={"HACK_TOKEN": token}).returncode == status
        mismatched = ["--tls-cert", own / "cert.pem", "--tls-key", stranger / "key.pem"]
        assert "is the key of" in daemon.hackctl(*trust, *mismatched, "status").stderr
        assert "client certificate" in daemon.hackctl(*trust, "status", env={"HACK_TOKEN": token}).stderr
        daemon.client(
            token=token, tls_ca=own / "cert.pem", tls_cert=stranger / "cert.pem", tls_key=stranger / "key.pem"
        ).close()
    assert "is not the key of" in run("hackd", "--config", own / "hackd.toml", "--tls-key", stranger / "key.pem").stderr


def test_beyond_loopback_needs_tls_and_tokens_or_a_flag(tmp_path):
    run("hackd", "init", tmp_path / "own")
    tls = ["--tls-cert", tmp_path / "own/cert.pem", "--tls-key", tmp_path / "own/key.pem"]
    tokens = ["--tokens", tmp_path / "own/tokens.jsonl"]

    def error(*flags):  # the data folder cannot be made, so one that is allowed stops before it listens
        return run("hackd", "--data-dir", f"{os.devnull}/data", *flags).stderr

    for flags in ([], tls, tokens):
        assert "needs TLS and tokens" in error("--listen", "0.0.0.0:0", *flags)
    for flags in (["--insecure"], tls + tokens):
        assert "cannot create" in error("--listen", "0.0.0.0:0", *flags)
    for flags in ([], tls, tokens):
        assert "needs TLS and tokens" in error("--http-listen", "0.0.0.0:0", *flags)
    for flags in (["--insecure"], tls + tokens):
        assert "cannot create" in error("--http-listen", "0.0.0.0:0", *flags)
    assert "--public-metrics allows" in error("--metrics-listen", "0.0.0.0:0")


def test_a_token_stays_off_the_network_without_tls():
    address = "ipv4:127.0.0.1:1"  # not one of the forms that are known to be local
    assert "unencrypted" in run("hackctl", "--server", address, "status", env={"HACK_TOKEN": "secret"}).stderr
    with pytest.raises(hack.InvalidInput, match="unencrypted"):
        hack.Client(address, token="secret")


def test_a_workers_token_covers_its_own_task_while_it_lasts(tmp_path, pairs):
    with Daemon(tmp_path, "--cores", 1) as daemon, daemon.client() as client:
        client.submit(*pairs, name="d", progress=False)
        job = client.start("d", encoder="lenet")
        worker = wait_until(
            lambda: [pid for pid in daemon.workers() if b"--daemon=" in Path(f"/proc/{pid}/cmdline").read_bytes()]
        )[0]
        os.kill(worker, signal.SIGSTOP)
        command, variables = (Path(f"/proc/{worker}/{name}").read_bytes().decode() for name in ("cmdline", "environ"))
        token = variables.partition("HACK_WORKER_TOKEN=")[2].partition("\0")[0]
        assert token not in command

        def call(method, request=b"", token=token, task=""):
            with grpc.insecure_channel(command.partition("--daemon=")[2].partition("\0")[0]) as channel:
                answer = channel.unary_unary(f"/hack.worker.v1.WorkerService/{method}").future(
                    request, metadata=[("worker-token", token), ("worker-task", task)]
                )
                answer.code()
                return answer

        def status(*arguments, **options):
            return call(*arguments, **options).code().name

        assert status("TakeTask", token="wrong") == "UNAUTHENTICATED"
        task = re.search(rb"\x3a\x10([0-9a-f]{16})", call("TakeTask").result())[1].decode()  # its key
        file_127 = b"\x0a\x02\x08\x7f\x28\x01"  # in the last message of its stream
        assert status("FinishTask", file_127, task=task) == "PERMISSION_DENIED"
        assert status("FinishTask", task="another") == "NOT_FOUND"
        job.cancel()
        wait_until(lambda: status("TakeTask") == "UNAUTHENTICATED")
