"""Ranks all of a data set's training images, once for the benchmarks that need that."""

import time
from functools import cache

from bench.datasets import Dataset
from bench.service import Service


@cache
def train(service: Service, dataset: Dataset) -> float:
    """Makes a model of the data set's name, with the default options. Returns the seconds of training."""
    service.run("dataset", "submit", dataset.path, "--name", dataset.name)
    start = time.perf_counter()
    service.run("train", dataset.name)
    return time.perf_counter() - start
