"""Times training, from a submitted data set to a finished model, against the PyTorch reference."""

import time

import torch
from hack_daemon.prove.reference.methods import METHODS
from torch import Tensor

from bench import assignment
from bench.datasets import Dataset, write_images
from bench.service import Service
from bench.table import Table

LABELS = (3, 5)
IMAGES_EACH = 3000


def submit(service: Service, dataset: Dataset) -> list[Tensor]:
    """Makes the data set "timed", and returns its classes."""
    images, labels = dataset.split("train")
    classes = [images[labels == label][:IMAGES_EACH] for label in LABELS]
    for label, members in zip(LABELS, classes, strict=True):
        write_images(members, service.scratch / "timed" / str(label))
    service.run("dataset", "submit", service.scratch / "timed")
    return classes


def time_reference(method: str, own: Tensor, other: Tensor) -> tuple[float, list[assignment.Batch]]:
    start = time.perf_counter()
    with assignment.recording() as batches:
        score = METHODS[method](own, other)
    with torch.no_grad():
        score(own)
    return time.perf_counter() - start, batches


def run(service: Service, dataset: Dataset, recipe: str) -> None:
    first, second = submit(service, dataset)
    start = time.perf_counter()
    service.run("train", "timed", "--recipe", recipe)
    seconds = time.perf_counter() - start
    method = "paper" if recipe == "paper" else "conv"
    baseline, batches = time_reference(method, first, second)
    baseline += time_reference(method, second, first)[0]
    row: dict[str, object] = {
        "recipe": recipe,
        "reference s": f"{baseline:.1f}",
        "hack s": f"{seconds:.1f}",
        "times faster": f"{baseline / seconds:.2f}",
        "peak MiB": service.peak_bytes >> 20,
    }
    title = f"Training two classes of {dataset.name}, {IMAGES_EACH} images each, {torch.get_num_threads()} cores"
    Table(title, list(row)).add(row)
    assignment.run(batches)
