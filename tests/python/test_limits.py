"""Limits hold against callers that press on them."""

import itertools
import queue
import resource
import socket
import struct
import warnings
import zlib
from contextlib import ExitStack

import numpy as np
import pytest
from daemon import Daemon, request_for, run, stub, wait_until
from teams import ENDLESS, ROWS, team, wait_for_training

import hack

HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])


def crowd(daemon, stack, greeting):
    host, port = daemon.address.split(":")
    for _ in range(1100):
        stack.enter_context(socket.create_connection((host, int(port)))).send(greeting)


@pytest.fixture
def many_files():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))


@pytest.mark.usefixtures("many_files")
@pytest.mark.parametrize(("limits", "greeting"), [("1024:", b""), ("1024:1024", b""), ("1024:1024", HTTP2_GREETING)])
def test_idle_connections_neither_lock_others_out_nor_fail_a_job(tmp_path, limits, greeting):
    with (
        Daemon(tmp_path, listen="127.0.0.1:0", launcher=["prlimit", f"--nofile={limits}"]) as daemon,
        ExitStack() as stack,
    ):
        client = team(daemon, "default")
        crowd(daemon, stack, greeting)
        assert client.train("d", progress=False).name == "d@1"
        assert daemon.hackctl("status").returncode == 0 or limits == "1024:1024"  # that takes some seconds
        wait_until(lambda: daemon.hackctl("status").returncode == 0)
        assert "died" not in daemon.log()


@pytest.mark.parametrize("field", ["id", "class_name", "unreadable"])
def test_the_long_texts_of_skipped_inputs_stay_within_the_quota(tmp_path, field):
    with Daemon(tmp_path, "--max-project-size", "5MiB") as daemon:
        upload = daemon.call("CreateUpload", parent="projects/default", dataset_id="d").upload
        for number in range(170):
            skipped = {"id": str(number), "class_name": "a", "unreadable": "no", field: "é" * (1 << 19) + str(number)}
            daemon.call("AppendInputs", upload=upload, inputs=[skipped])
        daemon.call(
            "AppendInputs", upload=upload, inputs=[{"id": "a", "class_name": "a", "embedding": {"values": [1]}}]
        )
        assert daemon.call("FinishUpload", upload=upload).dataset.skipped_count == 170
        daemon.process.terminate()
        daemon.process.wait()
    assert (daemon.data / "hack.db").stat().st_size < 2 << 20


def test_so_do_paths_of_the_greatest_length(tmp_path):
    with Daemon(tmp_path, "--max-project-size", "5MiB") as daemon:
        upload = daemon.call("CreateUpload", parent="projects/default", dataset_id="d").upload
        for batch in range(100):
            inputs = [{"id": f"{batch}-{i}".ljust(4096, "x"), "unreadable": "y" * 1000} for i in range(20)]
            if daemon.refusal("AppendInputs", upload=upload, inputs=inputs)[0] == "RESOURCE_EXHAUSTED":
                break
        daemon.process.terminate()
        daemon.process.wait()
    assert (daemon.data / "hack.db").stat().st_size < 8 << 20  # pages are never quite full


def blank_png(width, height, depth):
    """In RGBA."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    packer, row = zlib.compressobj(1), bytes(1 + width * depth // 2)
    data = b"".join(packer.compress(row) for _ in range(height)) + packer.flush()
    header = struct.pack(">IIBBBBB", width, height, depth, 6, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")


def test_a_picture_that_cannot_be_decoded_within_the_memory_is_refused_and_one_that_can_is_scored(tmp_path, pairs):
    with Daemon(tmp_path, "--memory", "1GiB") as daemon, daemon.client() as client:
        model = client.rank(*pairs, name="d", epochs=2, progress=False)
        job = client.start("d", **ENDLESS)
        wait_for_training(daemon, job, "default")
        too_large, large = blank_png(8000, 6000, 16), blank_png(8000, 8000, 8)
        with pytest.raises(hack.Exhausted, match=r"takes up to 823 MiB, past the 768 MiB .*--memory"):
            model.score_one(too_large)
        assert client.submit([too_large, large], ["a", "a"], name="e", progress=False).skipped_count == 1
        assert model.score_one(large).norm > 0
        wait_until(lambda: "goes on from its checkpoint" in daemon.log())  # the job lent its memory


def test_a_job_skips_a_stored_picture_that_is_now_too_large(tmp_path):
    with Daemon(tmp_path) as daemon:
        daemon.client().submit([blank_png(8000, 6000, 16), blank_png(9, 9, 8)], ["a", "a"], name="d", progress=False)
    with Daemon(tmp_path, "--memory", "1GiB") as daemon:
        (skipped,) = daemon.client().train("d", encoder="lenet", epochs=1, progress=False).skipped()
        assert "past the 768 MiB" in skipped.reason


def test_a_revoked_tokens_idle_streams_give_their_places_up(tmp_path):
    tokens = ["--tokens", tmp_path / "tokens.jsonl"]
    admin, leaver = (
        run("hackd", *tokens, "token", "add", name, "--role", "admin").stdout.strip() for name in ("admin", "leaver")
    )
    with Daemon(tmp_path, *tokens, "--max-calls", 3) as daemon:
        daemon.client(token=admin).rank(ROWS, ["a"] * len(ROWS), name="d", epochs=2, progress=False)
        idle, streams = queue.Queue(), []
        for token in (leaver, leaver, admin):
            first = request_for("StreamScore", model="projects/default/models/d")
            requests = itertools.chain([first], iter(idle.get, None))
            streams.append(
                stub(daemon.channel, "StreamScore")(requests, metadata=[("authorization", f"Bearer {token}")])
            )
            next(streams[-1])
        assert daemon.refusal("GetStatus", admin)[0] == "RESOURCE_EXHAUSTED"
        run("hackd", *tokens, "token", "revoke", "leaver")
        wait_until(lambda: streams[0].done() and streams[1].done())
        assert daemon.refusal("GetStatus", admin)[0] == "OK"
        assert not streams[2].done()
        for _ in streams:
            idle.put(None)


def test_a_costly_batch_size_is_warned_of(client):
    client.submit(np.random.default_rng(0).normal(size=(1100, 4)), ["a"] * 1100, name="d", progress=False)
    with pytest.warns(hack.HackWarning, match="among 1100 images at once, which makes training slow"):
        client.train("d", batch_size=8192, epochs=1, progress=False)
    with warnings.catch_warnings(record=True) as caught:
        client.train("d", batch_size=1024, epochs=1, progress=False)
    assert not [each for each in caught if "--batch-size" in str(each.message)]
