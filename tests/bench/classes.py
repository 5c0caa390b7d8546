"""How time, memory and model size grow with the number of classes."""

import json
import time

import numpy as np

from bench.service import Service
from bench.table import Table

COUNTS = (100, 1000)
EACH = 200
WIDTH = 384


def run(service: Service) -> None:
    columns = ["classes", "seconds", "times the first", "peak MiB, one process", "KiB a class"]
    table = Table(f"Classes of {EACH} embeddings of {WIDTH} values, scattered about random centres", columns)
    random = np.random.default_rng(0)
    times: list[float] = []
    for count in COUNTS:
        labels = np.repeat(np.arange(count), EACH)
        centres = random.standard_normal((count, WIDTH), np.float32)
        array, labels_file = service.scratch / f"classes-{count}.npy", service.scratch / "labels.npy"
        np.save(array, centres[labels] + random.standard_normal((len(labels), WIDTH), np.float32))
        np.save(labels_file, labels)
        service.run("dataset", "submit", array, "--labels", labels_file)
        start = time.perf_counter()
        model = json.loads(service.run("--json", "train", array.stem))
        times.append(time.perf_counter() - start)
        figures = [
            count,
            f"{times[-1]:.0f}",
            f"{times[-1] / times[0]:.1f}",
            service.peak_bytes >> 20,
            model["bytes"] // count >> 10,
        ]
        table.add(dict(zip(columns, figures, strict=True)))
