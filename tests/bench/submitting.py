"""Times the submission of many small files against reading and decoding them with Pillow."""

import time

from PIL import Image

from bench.datasets import Dataset, write_images
from bench.service import Service
from bench.table import Table


def run(service: Service, dataset: Dataset) -> None:
    images, labels = dataset.split("train")
    folder = service.scratch / "files"
    paths = [path for label in range(10) for path in write_images(images[labels == label], folder / str(label))]
    start = time.perf_counter()
    for path in paths:
        with Image.open(path) as picture:
            picture.load()
    baseline = time.perf_counter() - start
    start = time.perf_counter()
    service.run("dataset", "submit", folder)
    seconds = time.perf_counter() - start
    row: dict[str, object] = {"Pillow s": baseline, "hack s": seconds, "times faster": f"{baseline / seconds:.2f}"}
    Table(f"Submitting {len(paths):,} PNG files", list(row)).add(row)
