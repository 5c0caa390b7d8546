"""Damage is seen, and can be removed. `./run test faults` changes 1,000 bytes."""

import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import numpy as np
import pytest
from daemon import Daemon, run, wait_until

from hack.v1.daemon_service_pb2 import BackupResponse
from hack.v1.model_service_pb2 import ExportModelResponse

BYTES = int(os.environ.get("HACK_TEST_BYTES", "20"))


@pytest.fixture(scope="module")
def sound(tmp_path_factory, pairs):
    """The folder of a daemon that has stopped, with two models, decisions and an alias."""
    with Daemon(tmp_path_factory.mktemp("sound")) as daemon, daemon.client() as client:
        model = client.rank(*pairs, name="d", epochs=2, seed=7, progress=False)
        client.train("d", name="other", epochs=2, progress=False)
        model.decide(model.ranking()[:5], "drop")
        client.set_alias(model, "prod")
        daemon.process.terminate()
        assert daemon.process.wait() == 0
    return daemon.data


@pytest.fixture
def folder(sound, tmp_path):
    return copy_of(sound, tmp_path / "copy")


def copy_of(folder, path):
    return shutil.copytree(folder, path, ignore=shutil.ignore_patterns("reserve"))


def change(path, position, mask=1):
    with path.open("r+b") as file:
        file.seek(position)
        (byte,) = file.read(1)
        file.seek(position)
        file.write(bytes([byte ^ mask]))


def answers(data, scratch, images):
    with Daemon(scratch, data=data) as daemon, daemon.client() as client:
        found = [daemon.call(f"List{what}", parent="projects/default") for what in ("Datasets", "Models", "Jobs")]
        for model in client.models():
            found += [model.ranking(), model.decisions(), model.score(images), model.embeddings().tobytes()]
        return [*found, client.alias_history("d"), client.train("d", size=20, epochs=2, progress=False).ranking()]


def test_each_changed_byte_is_reported_or_changes_no_answer(sound, tmp_path, pairs):
    files = sorted(
        path for path in sound.rglob("*") if path.is_file() and path.stat().st_size and path.name != "reserve"
    )
    expected = answers(copy_of(sound, tmp_path / "unchanged"), tmp_path, pairs[0])

    def outcome(seed):
        draws = random.Random(seed)
        (path,) = draws.choices(files, [path.stat().st_size ** 0.5 for path in files])  # small files get their share
        copy = copy_of(sound, tmp_path / str(seed) / "data")
        change(copy / path.relative_to(sound), draws.randrange(path.stat().st_size), draws.randrange(1, 256))
        verified = run("hackd", "verify", copy)
        if verified.returncode == 0:
            assert answers(copy, copy.parent, pairs[0]) == expected, seed
        else:
            assert (verified.returncode, "is damaged" in verified.stderr) == (1, True), (seed, verified.stderr)
        shutil.rmtree(copy.parent)
        return f"{path.relative_to(sound)}: {'reported' if verified.returncode else 'harmless'}"

    with ThreadPoolExecutor(2) as threads:
        print(f"\n{dict(Counter(threads.map(outcome, range(BYTES))))}")


@pytest.mark.parametrize("text", [b'"seed":7', b'"recipe"'])
def test_a_model_with_damaged_settings_is_reported_listed_and_deleted(folder, tmp_path, pairs, text):
    content = (folder / "hack.db").read_bytes()
    settings = content.index(b'"seed":7,"size":28')
    change(folder / "hack.db", content.rindex(text, 0, settings + 8) + len(text) - 1)
    verified = run("hackd", "verify", folder)
    assert "in the tables models" in verified.stdout
    assert "model d@1 of project default has a damaged record" in verified.stdout
    with Daemon(tmp_path, data=folder) as daemon, daemon.client() as client:
        listed = daemon.hackctl("model", "list")
        assert len(listed.stdout.splitlines()) == 3
        assert "remove it with `hackctl model delete d@1`" in listed.stderr
        assert "has changed since it was written" in daemon.log()
        assert daemon.refusal("BatchScore", model="projects/default/models/d@prod")[0] == "DATA_LOSS"
        assert len(client.model("other").score(pairs[0])) == 80
        client.delete_alias("d@prod")
        assert client.delete_model("d") == ["d@1"]
    assert run("hackd", "verify", folder).returncode == 0


def test_a_changed_ranking_names_its_model_and_outlasts_the_deletion_of_others(tmp_path):
    rows = np.random.default_rng(0).normal(size=(300, 8))
    with Daemon(tmp_path) as daemon, daemon.client() as client:
        client.submit(rows, ["a"] * 300, name="d", progress=False)
        models = [client.train("d", name=name, seed=seed, epochs=2, progress=False) for seed, name in enumerate("abc")]
        place = json.dumps(next(row.x for row in models[2].ranking() if row.rank == 200)).encode()
        daemon.process.terminate()
        assert daemon.process.wait() == 0
        change(daemon.data / "hack.db", (daemon.data / "hack.db").read_bytes().index(place[:10]) + 6)
        _, *named = run("hackd", "verify", daemon.data).stdout.splitlines()
        assert named == ["model c@1 of project default has rows in a changed page"]
        daemon.start()
        client.model("c").ranking()
        assert "answers may be wrong" in daemon.hackctl("status").stdout
        for name in "ab":
            client.delete_model(name)
        assert "pages have changed" in daemon.hackctl("backup", tmp_path / "backup").stderr
    assert run("hackd", "verify", daemon.data).returncode == 1
    assert "taking 1 changed pages" in run("hackd", "verify", "--accept", daemon.data).stderr


def test_a_changed_page_can_be_accepted(folder):
    change(folder / "hack.db", (folder / "hack.db").read_bytes().index(b"trained class"))
    verified = run("hackd", "verify", folder)
    assert verified.stdout == "1 of hack.db's pages have changed since hackd wrote them, in the tables job_logs\n"
    assert "--accept" in verified.stderr
    assert run("hackd", "verify", "--accept", folder).returncode == 0
    change(folder / "hack.db", (folder / "hack.db").read_bytes().index(b"trained class"))
    assert run("hackd", "verify", folder).returncode == 1


def test_damage_that_the_daemon_met_is_not_forgotten_and_costs_no_files(folder, tmp_path):
    change(folder / "hack.db", (folder / "hack.db").read_bytes().index(b"trained class"))
    with Daemon(tmp_path, data=folder) as daemon, daemon.client() as client:
        client.train("d", epochs=2, progress=False)  # its log is written to the same page
        client.delete_dataset("d")
        assert (folder / "packs/1").exists()
    assert "in the tables job_logs" in run("hackd", "verify", folder).stdout
    assert run("hackd", "verify", "--accept", folder).returncode == 0
    with Daemon(tmp_path, data=folder):
        wait_until(lambda: not (folder / "packs/1").exists())


def test_deleting_a_model_with_damaged_weights_leaves_a_sound_folder(folder, tmp_path):
    with closing(sqlite3.connect(folder / "hack.db")) as store:
        (weights,) = store.execute("SELECT weights FROM model_classes WHERE model_id = 1").fetchone()
    change(folder / "hack.db", (folder / "hack.db").read_bytes().index(weights[len(weights) // 2 :][:40]))
    with Daemon(tmp_path, data=folder) as daemon:
        assert daemon.refusal("BatchScore", model="projects/default/models/d")[0] == "DATA_LOSS"
        daemon.client().delete_alias("d@prod")
        daemon.client().delete_model("d")
    assert run("hackd", "verify", folder).returncode == 0


def test_a_change_to_the_logs_last_commit_but_one_is_seen(folder, tmp_path):
    with Daemon(tmp_path, data=folder) as daemon:
        daemon.client().set_alias("d", "first")
        end = (folder / "hack.db-wal").stat().st_size
        daemon.client().set_alias("d", "second")
    change(folder / "hack.db-wal", end - 1)
    assert "hack.db-wal is damaged" in run("hackd", "verify", folder).stdout


@pytest.mark.parametrize("position", [20, 32 + 10, 32 + 24 + 500])  # in its header, a frame's, and a page
def test_a_damaged_log_is_not_taken_for_a_shorter_one(folder, tmp_path, pairs, position):
    with Daemon(tmp_path, data=folder) as daemon, daemon.client() as client:
        for name in ("first", "second"):
            client.submit(*pairs, name=name, progress=False)
    assert run("hackd", "verify", folder).returncode == 0
    change(folder / "hack.db-wal", position)
    assert "hack.db-wal is damaged" in run("hackd", "verify", folder).stdout
    assert "verify --accept" in run("hackd", "--data-dir", folder, "--listen", f"unix:{tmp_path}/t").stderr
    assert run("hackd", "verify", "--accept", folder).returncode == 0
    with Daemon(tmp_path, data=folder) as daemon:
        assert len(daemon.client().models()) == 2


@pytest.mark.parametrize(
    ("harm", "fault"),
    [
        (lambda folder: (folder / "packs/1").unlink(), "packs/1 is missing: 80 of its 80 files"),
        (lambda folder: change(folder / "packs/1", 100), "packs/1 is damaged: 1 of its 80 files"),
    ],
)
def test_a_backup_tells_of_a_bad_pack_and_submitting_again_mends_it(folder, tmp_path, pairs, harm, fault):
    harm(folder)
    with Daemon(tmp_path, data=folder) as daemon, daemon.client() as client:
        refused = daemon.hackctl("backup", tmp_path / "backup")
        assert refused.returncode == 1
        assert fault in refused.stderr
        (kept,) = tmp_path.glob("backup*")
        assert kept.suffix == ".damaged"
        assert fault in run("hackd", "verify", kept).stdout
        client.submit(*pairs, name="again", progress=False)
        assert daemon.hackctl("backup", tmp_path / "backup").returncode == 0
        assert client.train("d", size=20, epochs=2, progress=False).name == "d@2"
    assert run("hackd", "verify", tmp_path / "backup").returncode == 0


def test_a_backup_tells_of_a_changed_page_and_has_sums_of_its_own(folder, tmp_path):
    position = (folder / "hack.db").read_bytes().index(b"trained class")
    with Daemon(tmp_path, data=folder) as daemon:
        assert daemon.hackctl("backup", tmp_path / "backup").returncode == 0
        assert {part.path for part in daemon.call("Backup")} == {"hack.db", "packs/1"}  # as older clients expect
        change(folder / "hack.db", position)
        assert "1 of hack.db's pages have changed" in daemon.hackctl("backup", tmp_path / "second").stderr
    change(tmp_path / "backup/hack.db", position)
    assert "job_logs" in run("hackd", "verify", tmp_path / "backup").stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(("method", "command"), [("Backup", ["backup"]), ("ExportModel", ["model", "export", "d"])])
def test_an_interrupted_command_leaves_no_part(tmp_path, number, method, command):
    """A daemon that begins its answer and never ends it."""
    is_over = threading.Event()

    def begin(*_):
        yield (
            BackupResponse(path="hack.db", part=b"x") if method == "Backup" else ExportModelResponse(part=b"x")
        ).SerializeToString()
        is_over.wait()

    class Stalling(grpc.GenericRpcHandler):
        def service(self, details):
            if details.method.endswith(f"/{method}"):
                return grpc.unary_stream_rpc_method_handler(begin)
            return grpc.unary_unary_rpc_method_handler(lambda *_: b"")

    server = grpc.server(ThreadPoolExecutor(2), [Stalling()])
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        arguments = ["hackctl", "--server", address, *command, tmp_path / "out"]
        with subprocess.Popen(arguments, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
            wait_until(lambda: list(tmp_path.glob("out.*.part")))
            process.send_signal(number)
    finally:
        is_over.set()
        server.stop(None)
    assert process.returncode == -number
    assert not list(tmp_path.iterdir())
