"""Times training, from a submitted data set to a finished model, against the PyTorch reference."""

import time

import torch
from methods import METHODS
from torch import Tensor

from bench.datasets import Dataset, write_images
from bench.service import Service
from bench.table import Table

LABELS = (3, 5)
IMAGES_EACH = 3000


def time_reference(method: str, classes: list[Tensor], count: int) -> float:
    start = time.perf_counter()
    for own, other in list(zip(classes, reversed(classes), strict=True))[:count]:
        score = METHODS[method](own, other)
        with torch.no_grad():
            score(own)
    return time.perf_counter() - start


def run(service: Service, dataset: Dataset, recipe: str) -> None:
    images, labels = dataset.split("train")
    classes = [images[labels == label][:IMAGES_EACH] for label in LABELS]
    for label, members in zip(LABELS, classes, strict=True):
        write_images(members, service.scratch / "timed" / str(label))
    columns = ["recipe", "classes", "reference s", "hack s", "times faster", "peak MiB"]
    table = Table(f"Training on {dataset.name}, {IMAGES_EACH} images a class, {torch.get_num_threads()} cores", columns)
    for count in (2, 1):
        project = ["--project", f"timed-{count}"]  # a project of its own has no cached features
        service.run(*project, "dataset", "submit", service.scratch / "timed")
        chosen = [part for label in LABELS[:count] for part in ("--class", label)]
        start = time.perf_counter()
        service.run(*project, "train", "timed", "--recipe", recipe, *chosen)
        seconds = time.perf_counter() - start
        baseline = time_reference("paper" if recipe == "paper" else "conv", classes, count)
        figures = [
            recipe,
            count,
            f"{baseline:.1f}",
            f"{seconds:.1f}",
            f"{baseline / seconds:.2f}",
            service.peak_bytes >> 20,
        ]
        table.add(dict(zip(columns, figures, strict=True)))
