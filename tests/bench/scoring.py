"""Times single-image Score calls against a grpcio server around the reference encoder."""

import io
import json
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import grpc
import numpy as np
import torch
from hack_daemon.prove.reference.methods import METHODS, Scorer
from PIL import Image

from bench import training
from bench.datasets import Dataset, write_images
from bench.service import Service, probe
from bench.table import Table
from hack.v1 import images_pb2, scoring_service_pb2

CLIENTS = 32
MODEL = "projects/default/models/timed"


def answer(score: Scorer, message: bytes, _context: object) -> bytes:
    request = scoring_service_pb2.ScoreRequest.FromString(message)
    pixels = torch.tensor(np.asarray(Image.open(io.BytesIO(request.input.file))))
    with torch.inference_mode():
        norm = float(score(pixels[None, None] / 255))
    response = scoring_service_pb2.ScoreResponse(model=request.model, image=images_pb2.ScoredImage(norm=norm))
    return response.SerializeToString()


def start_reference(score: Scorer, address: str) -> grpc.Server:
    """One call on each core, each with one thread."""
    server = grpc.server(ThreadPoolExecutor(torch.get_num_threads(), initializer=partial(torch.set_num_threads, 1)))
    handlers: dict[str, Any] = {"Score": grpc.unary_unary_rpc_method_handler(partial(answer, score))}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("hack.v1.ScoringService", handlers)])
    server.add_insecure_port(address)
    server.start()
    return server


def run(service: Service, dataset: Dataset) -> None:
    own, other = training.submit(service, dataset)
    service.run("train", "timed")
    images, labels = dataset.split("test")
    queries = service.scratch / "queries" / str(training.LABELS[0])
    write_images(images[labels == training.LABELS[0]], queries)
    columns = ["server", "clients", "calls a second", "median ms", "99th percentile ms"]
    table = Table("Single-image Score calls, against one class of two", columns)

    def measure(name: str, socket: str, clients: int) -> None:
        rate, median, slow = probe("call", f"unix:{service.scratch / socket}", MODEL, queries, clients)
        figures = [name, clients, round(rate), f"{1000 * median:.2f}", f"{1000 * slow:.2f}"]
        table.add(dict(zip(columns, figures, strict=True)))

    threads = torch.get_num_threads()
    server = start_reference(METHODS["conv"](own, other), f"unix:{service.scratch}/reference")
    for clients in (CLIENTS, 1):
        measure("reference", "reference", clients)
        measure("hack", "socket", clients)
    server.stop(None)
    torch.set_num_threads(threads)

    job = service.run("train", "timed", "--name", "busy", "--epochs", 100_000, "--detach").split()[0]
    while json.loads(service.run("--json", "job", "show", job)).get("progress", {}).get("stage") != "fit":
        time.sleep(0.1)
    time.sleep(1)
    for clients in (CLIENTS, 1):
        measure("hack, while training", "socket", clients)
    service.run("job", "cancel", job)
