"""Measures the report of a whole data set, and times it against training."""

import time

from bench import whole
from bench.datasets import Dataset
from bench.service import Service
from bench.table import Table


def run(service: Service, datasets: list[Dataset]) -> None:
    columns = ["data set", "training s", "report s", "share of training", "MB"]
    table = Table("The report", columns)
    for dataset in datasets:
        training = whole.train(service, dataset)
        out = service.scratch / "report.html"
        start = time.perf_counter()
        service.run("report", dataset.name, "--out", out)
        seconds = time.perf_counter() - start
        figures = [f"{training:.0f}", f"{seconds:.1f}", seconds / training, f"{out.stat().st_size / 1e6:.1f}"]
        table.add(dict(zip(columns, [dataset.name, *figures], strict=True)))
