"""What other work costs a small job, and a Score call."""

import io
import json
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import grpc
import numpy as np
from PIL import Image

import hack
from bench.datasets import Dataset, read_split
from bench.service import Service
from bench.table import Table
from hack.v1 import images_pb2, scoring_service_pb2

EMBEDDINGS = 100_000


def encoded(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=1)
    return file.getvalue()


def time_a_small_job(service: Service) -> None:
    table = Table("A job of 200 rows in two classes", ["beside", "seconds", "times alone", "same result"])
    draws = np.random.default_rng(0)
    small, large = (hack.Client(service.address, project=name) for name in ("small", "large"))
    small.submit(draws.normal(size=(200, 384)), np.arange(200) % 2, name="d", progress=False)
    start = time.perf_counter()
    ranking = small.train("d", progress=False).ranking()
    alone = time.perf_counter() - start
    table.add({"beside": "nothing", "seconds": alone})
    for classes, name in [(1, "an endless job of one class"), (10, "an endless job of ten classes")]:
        large.submit(draws.normal(size=(20_000, 384)), np.arange(20_000) % classes, name="d", progress=False)
        endless = large.start("d", epochs=1_000_000)
        show = ["--project", "large", "--json", "job", "show", endless.id]
        while json.loads(service.run(*show))["progress"]["stage"] != "fit":
            time.sleep(0.2)
        time.sleep(10)
        start = time.perf_counter()
        is_same = small.train("d", progress=False).ranking() == ranking
        seconds = time.perf_counter() - start
        table.add({"beside": name, "seconds": seconds, "times alone": seconds / alone, "same result": is_same})
        endless.cancel()


def time_scoring(service: Service, dataset: Dataset) -> None:
    pixels, labels = read_split(dataset, "test")
    images = pixels.transpose(0, 2, 3, 1).squeeze()
    with hack.Client(service.address) as client:
        client.rank(images[:600], labels[:600] % 3, name="m", encoder="lenet", progress=False)
    score: grpc.UnaryUnaryMultiCallable[bytes, bytes] = grpc.insecure_channel(service.address).unary_unary(
        "/hack.v1.ScoringService/Score"
    )

    def request_for(picture: Image.Image) -> bytes:
        given = images_pb2.Input(file=encoded(picture))
        return scoring_service_pb2.ScoreRequest(model="projects/default/models/m", input=given).SerializeToString()

    small, large = request_for(Image.fromarray(images[700])), request_for(Image.new("RGB", (16_000, 12_500), "teal"))
    np.save(service.scratch / "rows.npy", np.random.default_rng(0).normal(size=(EMBEDDINGS, 384)).astype(np.float32))

    def decode_large_ones() -> None:
        for call in [score.future(large) for _ in range(4)]:
            call.result()

    others: dict[str, Callable[[], object]] = {
        "nothing": partial(threading.Event().wait, 5),
        f"an upload of {EMBEDDINGS:,} embeddings": partial(
            service.run, "dataset", "submit", service.scratch / "rows.npy"
        ),
        "their deletion": partial(service.run, "dataset", "delete", "rows"),
        "four images of 200 megapixels": decode_large_ones,
    }
    table = Table("Score calls, one every 5 ms", ["during", "calls", "median ms", "times idle", "99th percentile ms"])
    idle = 0.0
    for name, other in others.items():
        times = []
        with ThreadPoolExecutor(1) as threads:
            doing = threads.submit(other)
            while not doing.done():
                start = time.perf_counter()
                score(small)
                times.append(1000 * (time.perf_counter() - start))
                time.sleep(0.005)
            doing.result()
        median, slow = map(float, np.percentile(times, [50, 99]))
        idle = idle or median
        table.add(
            {
                "during": name,
                "calls": len(times),
                "median ms": median,
                "times idle": median / idle,
                "99th percentile ms": slow,
            }
        )


def run(service: Service, dataset: Dataset) -> None:
    time_scoring(service, dataset)
    time_a_small_job(service)
