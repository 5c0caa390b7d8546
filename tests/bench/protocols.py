"""Times single-image Score calls over HTTP against the same calls over gRPC, on one daemon."""

import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from bench import service
from bench.datasets import Dataset, as_pictures, write_images
from bench.table import Table

CLIENTS = (1, 32)
IMAGES = 200
LABELS = (0, 1)
MODEL = "projects/default/models/timed"
ROUNDS = 3


def write_large(images: torch.Tensor, folder: Path) -> None:
    """JPEG files of a photo's size, to show what a body costs. Their noise keeps them from being small."""
    folder.mkdir(parents=True)
    random = np.random.default_rng(0)
    for index, picture in enumerate(as_pictures(images)):
        enlarged = np.asarray(picture.convert("RGB").resize((1024, 768)))
        noisy = np.clip(enlarged + random.normal(0, 6, enlarged.shape), 0, 255).astype(np.uint8)
        Image.fromarray(noisy).save(folder / f"{index}.jpg", quality=90)


def median_rates(loads: list[Callable[[], list[float]]]) -> list[float]:
    """The loads take turns, so that a change in the machine's speed falls on all of them."""
    rounds = [[load()[0] for load in loads] for _ in range(ROUNDS)]
    return [statistics.median(rates) for rates in zip(*rounds, strict=True)]


def run(device: str, dataset: Dataset) -> None:
    """The model is the cheapest that there is, so the protocols count for as much as they can."""
    images, labels = dataset.split("train")
    with service.running(device, "--http-listen", "127.0.0.1:0", over_tcp=True) as daemon:
        for label in LABELS:
            write_images(images[labels == label][:IMAGES], daemon.scratch / "timed" / str(label))
        daemon.train(daemon.scratch / "timed", "--epochs", 1)
        unseen = images[labels == LABELS[0]][-IMAGES:]
        small, large = (daemon.scratch / size / str(LABELS[0]) for size in ("small", "large"))
        write_images(unseen, small)
        write_large(unseen[:20], large)
        root = (daemon.scratch / "log").read_text().partition("review app on ")[2].splitlines()[0]
        url = f"{root}/v1/{MODEL}:score?className={LABELS[0]}"

        columns = ["kB a file", "clients", "gRPC calls a second", "HTTP calls a second", "HTTP / gRPC"]
        table = Table("Single-image Score calls over TCP, by protocol", columns)
        for folder in (small, large):
            size = statistics.mean(file.stat().st_size for file in folder.iterdir()) / 1000
            for clients in CLIENTS:
                over_grpc = partial(service.probe, "call", daemon.address, MODEL, folder, clients)
                over_http = partial(service.probe, "post", url, folder, clients)
                grpc_rate, http_rate = median_rates([over_grpc, over_http])
                figures = [f"{size:.1f}", clients, round(grpc_rate), round(http_rate), f"{http_rate / grpc_rate:.2f}"]
                table.add(dict(zip(columns, figures, strict=True)))
