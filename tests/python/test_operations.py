"""Quotas, metrics, logs and settings."""

import json
import queue
import re
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from daemon import Daemon, request_for, run, stub, wait_until

import hack

MODEL = "projects/default/models/d"


def metrics(daemon):
    port = re.search(r"metrics on port (\d+)", daemon.log())[1]
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics") as page:
        lines = [line.rsplit(" ", 1) for line in page.read().decode().splitlines() if not line.startswith("#")]
    return {name: float(value) for name, value in lines}


class OpenStream:
    def __init__(self, daemon, model):
        self._requests = queue.Queue()
        self._requests.put(request_for("StreamScore", model=model))
        self._answers = stub(daemon.channel, "StreamScore")(iter(self._requests.get, None))
        next(self._answers)

    def close(self):
        self._requests.put(None)
        assert not list(self._answers)


def test_queues_and_storage_are_bounded_for_each_project(tmp_path, pairs, fashion):
    flags = ["--max-jobs", 3, "--max-project-jobs", 2, "--max-project-size", "1MiB"]
    with Daemon(tmp_path, *flags) as daemon, daemon.client() as first, daemon.client(project="b") as second:
        for client in (first, second):
            client.submit(*pairs, name="d", progress=False)
        running = [client.start("d", epochs=1_000_000) for client in (first, second)]  # later jobs for "d" must wait
        wait_until(lambda: all(job.state() == "running" for job in running))
        request = {"parent": "projects/default", "dataset": "projects/default/datasets/d", "model_id": "d"}
        for request_id in ("one", "two", "two"):
            assert daemon.refusal("CreateJob", **request, request_id=request_id)[0] == "OK"
        with pytest.raises(hack.Exhausted, match="--max-project-jobs"):
            first.start("d")
        second.start("d")
        with pytest.raises(hack.Exhausted, match="--max-jobs"):
            second.start("d")

        upload = daemon.call("CreateUpload", parent="projects/default", dataset_id="left").upload
        inputs = [{"id": str(number), "class_name": "c", "embedding": {"values": [1]}} for number in range(100)]
        daemon.call("AppendInputs", upload=upload, inputs=inputs)
        with pytest.raises(hack.Exhausted, match=r"within its 1 MiB.*unfinished uploads of 'left'"):
            first.submit(fashion[0][:100], name="more", progress=False)
        second.submit(fashion[0][:100], name="more", progress=False)
        assert daemon.hackctl("dataset", "delete", "left", "--unfinished").stdout == "gave up 1 unfinished upload\n"
        first.submit(fashion[0][:100], name="more", progress=False)


def test_calls_and_loaded_models_are_bounded_and_clients_wait_their_turn(tmp_path, pairs, photos):
    flags = ["--max-calls", 3, "--max-project-calls", 2, "--model-memory", "1MiB", "--metrics-listen", "127.0.0.1:0"]
    with Daemon(tmp_path, *flags) as daemon, daemon.client() as client, ThreadPoolExecutor() as threads:
        model = client.rank(*pairs, name="d", epochs=1, progress=False)
        other = client.train("d", name="other", epochs=1, progress=False)
        held = [OpenStream(daemon, MODEL)]
        assert "taken by ones that are in use" in daemon.refusal("BatchScore", model="projects/default/models/other")[1]
        held.append(OpenStream(daemon, MODEL))
        assert daemon.refusal("GetModel", name=MODEL) == (
            "RESOURCE_EXHAUSTED",
            "project 'default' is at its limit of 2 calls at once (hackd --max-project-calls)",
        )
        assert daemon.refusal("ListModels", parent="projects/b")[0] == "OK"
        parts = queue.Queue()
        importing = stub(daemon.channel, "ImportModel").future(iter(parts.get, None))
        wait_until(lambda: metrics(daemon)["hack_calls_in_flight"] == 3)
        assert "--max-calls" in daemon.refusal("ListModels", parent="projects/b")[1]

        scoring = threads.submit(other.score_one, photos / "trouser/0.png")
        command = daemon.spawn("score", model.name, photos / "trouser/0.png")
        assert command.stderr.readline().endswith("; waiting\n")
        wait_until(lambda: "Score from" in daemon.log().replace("BatchScore", ""))
        importing.cancel()
        parts.put(None)
        for stream in held:
            stream.close()
        assert scoring.result().norm > 0
        assert command.wait() == 0
        assert 0 < metrics(daemon)["hack_loaded_model_bytes"] <= 1 << 20


@pytest.fixture(scope="module")
def watched(tmp_path_factory, fashion):
    flags = ["--metrics-listen", "127.0.0.1:0", "--log-format", "json"]
    with Daemon(tmp_path_factory.mktemp("watched"), *flags) as daemon, daemon.client() as client:
        images = np.concatenate([fashion[1][:100], fashion[7][:100]])
        client.rank(images, np.repeat(["trouser", "sneaker"], 100), name="d", epochs=5, progress=False)
        yield daemon, client


def test_metrics_count_calls_and_show_drift(watched, fashion):
    daemon, client = watched
    model = client.model("d")
    lowest = 'hack_typicality_bucket{model="d@1",project="default",le="0.1"}'
    rows = model.score(fashion[1][100:160], class_name="trouser")
    before = metrics(daemon)
    assert before[lowest] == sum(row.typicality <= 0.1 for row in rows) < 20
    model.score(fashion[8][:60], class_name="trouser")
    daemon.refusal("GetModel", name="projects/default/models/none")
    after = metrics(daemon)
    assert after[lowest] - before[lowest] > 50
    assert after["hack_batch_images_sum"] == 120
    assert (
        after['hack_calls_total{code="OK",method="BatchScore"}']
        == after['hack_call_seconds_count{method="BatchScore"}']
        == 2
    )
    assert after['hack_calls_total{code="NOT_FOUND",method="GetModel"}'] == 1
    assert after['hack_job_seconds_count{outcome="succeeded"}'] == 1
    assert after["hack_jobs_queued"] == after["hack_jobs_running"] == 0
    assert after["process_resident_memory_bytes"] > after["hack_loaded_model_bytes"] > 0


def test_work_stops_when_its_caller_goes(watched):
    daemon, _ = watched
    picture = {"pixels": {"width": 28, "height": 28, "channels": 1, "data": bytes(784)}}
    before = metrics(daemon).get("hack_batch_images_sum", 0)
    call = stub(daemon.channel, "BatchScore").future(request_for("BatchScore", model=MODEL, inputs=[picture] * 10_000))
    wait_until(lambda: metrics(daemon)["hack_batch_images_sum"] > before)
    call.cancel()
    wait_until(lambda: 'hack_calls_total{code="CANCELLED",method="BatchScore"}' in metrics(daemon))
    assert metrics(daemon)["hack_batch_images_sum"] - before < 10_000


def test_every_log_line_is_json_with_its_request_and_job(watched):
    daemon, _ = watched
    with pytest.raises(grpc.RpcError) as failure:
        stub(daemon.channel, "GetModel")(
            request_for("GetModel", name='projects/default/models/"é'), metadata=[("x-request-id", "mine")]
        )
    assert ("x-request-id", "mine") in failure.value.trailing_metadata()
    lines = [json.loads(line) for line in daemon.log().splitlines()]
    assert all(line["time"].endswith("Z") and line["level"] for line in lines)
    assert '"é' in next(line for line in lines if line.get("request_id") == "mine")["message"]
    of_job = [line for line in lines if line["message"].startswith("job 1")]
    assert {line["job_id"] for line in of_job} == {"1"}
    assert of_job[0]["method"] == "CreateJob"
    assert of_job[0]["request_id"]


def test_flags_overrule_variables_and_variables_the_file(tmp_path):
    file = tmp_path / "hackd.toml"
    file.write_text('max-images = 1\nmax-classes = 1\nmax-name-bytes = 10\nmax-file-size = "1MiB"\n')
    env = {"HACKD_CONFIG": str(file), "HACKD_MAX_IMAGES": "2", "HACKD_MAX_CLASSES": "2"}
    with Daemon(tmp_path, "--max-images=3", env=env) as daemon:
        limits = daemon.call("GetStatus").limits
    assert (limits.max_images, limits.max_classes, limits.max_name_bytes, limits.max_file_bytes) == (3, 2, 10, 1 << 20)
    assert "--max-images" in run("hackd", "verify", tmp_path, env={"HACKD_MAX_IMAGES": "many"}).stderr
    file.write_text("max-imagse = 1\n")
    assert re.search(r"hackd\.toml: .* none named max-imagse", run("hackd", "verify", tmp_path, env=env).stderr)
    file.write_text('tokens = ""\n')
    assert "--tokens" in run("hackd", "verify", tmp_path, env=env).stderr
