"""How time and memory grow with the number of embeddings, and what a job costs the daemon beside its workers."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from bench import service
from bench.table import Table

WIDTH = 384
EACH = 1000
PHOTOS = 400


@dataclass
class Cost:
    """Of training. The times are seconds, and those of a process are its CPU's."""

    submitting: float
    elapsed: float
    alone: float  # with no worker running
    daemon: float
    workers: float
    daemon_bytes: int
    peak_bytes: int
    joint_peak_bytes: int
    stored_bytes: int


def measure(daemon: service.Service, source: Path, flags: list[object], options: list[object]) -> Cost:
    start = time.perf_counter()
    daemon.run("dataset", "submit", source, "--name", "d", *flags)
    submitted, (own, workers), busy = time.perf_counter(), daemon.cpu_seconds(), daemon.seconds_with_workers
    daemon.run("train", "d", *options)
    elapsed, (own_after, workers_after) = time.perf_counter() - submitted, daemon.cpu_seconds()
    return Cost(
        submitting=submitted - start,
        elapsed=elapsed,
        alone=elapsed - (daemon.seconds_with_workers - busy),
        daemon=own_after - own,
        workers=workers_after - workers,
        daemon_bytes=daemon.own_peak_bytes(),
        peak_bytes=daemon.peak_bytes,
        joint_peak_bytes=daemon.joint_peak_bytes,
        stored_bytes=sum(path.stat().st_size for path in (daemon.scratch / "data").rglob("*")),
    )


def embeddings(device: str, binaries: Path, classes: int, each: int, *options: object) -> Cost:
    with service.running(device, binaries=binaries) as daemon:
        random, source, labels = np.random.default_rng(0), daemon.scratch / "rows.npy", daemon.scratch / "labels.npy"
        rows = random.standard_normal((classes, each, WIDTH), np.float32)
        rows += random.standard_normal((classes, 1, WIDTH), np.float32)
        np.save(source, rows.reshape(-1, WIDTH))
        np.save(labels, np.repeat(np.arange(classes), each))
        return measure(daemon, source, ["--labels", labels], list(options))


def photographs(device: str, binaries: Path, count: int) -> Cost:
    with service.running(device, binaries=binaries) as daemon:
        random, source = np.random.default_rng(0), daemon.scratch / "photos"
        source.mkdir()
        for index in range(count):
            coarse = Image.fromarray(random.integers(256, size=(60, 80, 3), dtype=np.uint8))
            coarse.resize((640, 480)).save(source / f"{index}.jpg", quality=85)
        return measure(daemon, source, [], [])


def run(device: str, other_builds: list[Path], shrink: int) -> None:
    times = ["submit s", "train s", "daemon alone s", "daemon CPU s", "workers CPU s"]
    columns = ["data", "build", *times, "daemon MiB", "largest process MiB", "all processes MiB", "stored MiB"]
    table = Table(f"Embeddings have {WIDTH} values, and JPEG files 640 by 480 pixels", columns)

    def add(name: str, case: Callable[..., Cost], *arguments: object) -> None:
        for build, binaries in service.builds(other_builds).items():
            cost = case(device, binaries, *arguments)
            seconds = [cost.submitting, cost.elapsed, cost.alone, cost.daemon, cost.workers]
            sizes = [cost.daemon_bytes, cost.peak_bytes, cost.joint_peak_bytes, cost.stored_bytes]
            cells = [name, build, *(f"{each:.2f}" for each in seconds), *(each >> 20 for each in sizes)]
            table.add(dict(zip(columns, cells, strict=True)))

    photos, small, *large = (max(1, count // shrink) for count in (PHOTOS, 300, 100, 1000))
    add(f"{photos} JPEG files", photographs, photos)
    add(f"{small} classes of 4, one epoch", embeddings, small, 4, "--epochs", 1)
    for classes in large:
        add(f"{classes:,} classes of {EACH:,}", embeddings, classes, EACH)
