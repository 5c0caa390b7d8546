"""Jobs and clients when the daemon or a worker is stopped."""

import os
import queue
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from daemon import Daemon, request_for, run, stub, wait_until

EPOCHS = 300
SERVING, NOT_SERVING = b"\x08\x01", b"\x08\x02"


@pytest.fixture
def daemon(tmp_path, pairs, request):
    with Daemon(tmp_path, "--cores", 1, *getattr(request, "param", [])) as started:
        with started.client() as client:
            client.submit(*pairs, name="d", progress=False)
        yield started


def wait_past(daemon, job, fraction):
    wait_until(lambda: (progress := daemon.progress(job)).stage == "fit" and progress.fraction > fraction)


def resumptions(daemon, job):
    return daemon.hackctl("job", "logs", job.id).stdout.count("goes on from its checkpoint")


@pytest.mark.parametrize("daemon", [["--checkpoint-seconds", 0.02]], indirect=True)
def test_a_class_goes_on_from_its_checkpoint_and_the_watchers_with_it(daemon):
    with daemon.client() as client, ThreadPoolExecutor() as threads:
        options = {"epochs": EPOCHS, "classes": ["trouser"], "recipe": "paper"}
        calm = client.train("d", name="calm", progress=False, **options)
        job = client.start("d", **options)
        waiting = threads.submit(job.wait, progress=False)
        watcher = daemon.spawn("job", "watch", job.id)
        for death in range(1, 5):  # more than would fail a job that made no headway
            wait_past(daemon, job, death / 8)
            os.kill(daemon.workers()[0], signal.SIGKILL)
        wait_past(daemon, job, 5 / 8)
        daemon.kill()
        daemon.start()
        assert waiting.result().ranking() == calm.ranking()
        printed, noted = watcher.communicate()
        assert printed == "job 2 succeeded: model d@1\n"
        assert "hackd is back" in noted
        assert noted.count("using encoder") == 1
        assert resumptions(daemon, job) == 5


def test_sigterm_finishes_calls_in_flight_and_checkpoints(daemon, tmp_path):
    with daemon.client() as client:
        options = {"epochs": EPOCHS, "classes": ["trouser"], "recipe": "paper"}
        calm = client.train("d", name="calm", progress=False, **options)
        model_file = b"".join(part.part for part in daemon.call("ExportModel", name="projects/default/models/calm"))
        parts, idle = queue.Queue(), queue.Queue()
        parts.put(request_for("ImportModel", parent="projects/default", model_id="late", part=model_file[:100]))
        importing = stub(daemon.channel, "ImportModel").future(iter(parts.get, None))
        idle.put(request_for("StreamScore", model="projects/default/models/calm"))
        resting = stub(daemon.channel, "StreamScore")(iter(idle.get, None))
        next(resting)
        health = daemon.channel.unary_stream("/grpc.health.v1.Health/Watch")(b"")
        assert next(health) == SERVING
        job = client.start("d", **options)
        wait_past(daemon, job, 0.1)

        daemon.process.terminate()
        assert next(health) == NOT_SERVING
        assert daemon.channel.unary_unary("/grpc.health.v1.Health/Check")(b"") == NOT_SERVING
        assert daemon.refusal("GetStatus") == ("UNAVAILABLE", "the daemon is stopping")
        parts.put(request_for("ImportModel", part=model_file[100:]))
        parts.put(None)
        assert importing.result().model.name == "projects/default/models/late@1"
        assert daemon.process.wait() == 0
        assert "without waiting" not in daemon.log()
        idle.put(None)

        daemon.start()
        assert job.wait(progress=False).ranking() == calm.ranking()
        assert resumptions(daemon, job) == 1


def test_ctrl_c_says_what_became_of_the_job(daemon):
    def interrupted(*arguments):
        process = daemon.spawn(*arguments, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        words = process.communicate()[1]
        assert process.returncode == -signal.SIGINT
        return words

    words = interrupted("train", "d", "--epochs", 1_000_000)
    assert "job 1 is still " in words
    assert f"`hackctl --server {daemon.address} job cancel 1` stops it" in words
    assert "job 1 is still running" in interrupted("job", "watch", 1)
    assert "job 2 is still queued" in interrupted("train", "d")


def test_scoring_a_stream_of_paths_outlasts_a_restart(daemon, photos):
    daemon.hackctl("train", "d", "--epochs", 1)
    scoring = daemon.spawn("--json", "score", "d", "-", stdin=subprocess.PIPE)
    print(photos / "trouser/0.png", file=scoring.stdin, flush=True)
    before = scoring.stdout.readline()
    daemon.kill()
    print(photos / "trouser/0.png", file=scoring.stdin, flush=True)
    assert "waiting up to 120 s" in scoring.stderr.readline()
    daemon.start()
    assert scoring.communicate()[0] == before
    assert scoring.returncode == 0


def test_a_client_gives_up_in_the_end(daemon):
    watcher = daemon.spawn("--retry-seconds", 0.5, "train", "d", "--epochs", 1_000_000)
    wait_until(lambda: "fit:" in daemon.log())
    daemon.kill()
    assert "job 1 is not cancelled" in watcher.communicate()[1]
    assert watcher.returncode == 1


def test_hackctl_starts_the_private_daemon_again(tmp_path, photos):
    env = {"HACK_HOME": str(tmp_path), "HACK_IDLE_SECONDS": "1", "HACK_SERVER": ""}
    with ThreadPoolExecutor() as threads:
        ranking = threads.submit(run, "hackctl", "rank", photos, "--out", tmp_path / "out", env=env)
        wait_until(lambda: (log := tmp_path / "hackd.log").exists() and "fit:" in log.read_text())
        os.kill(int((tmp_path / "lock").read_text().split()[1]), signal.SIGKILL)
    assert "hackd is back" in ranking.result().stderr
    assert ranking.result().returncode == 0
