"""What a photo costs the daemon itself, which bounds how fast it can feed GPUs."""

import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from bench import service
from bench.table import Table

FILES = 20_000
CLASSES = 20
CORES = 4


def write_photos(folder: Path, count: int) -> None:
    random = np.random.default_rng(0)
    for index in range(count):
        (folder / str(index % CLASSES)).mkdir(exist_ok=True)
        coarse = Image.fromarray(random.integers(256, size=(30, 40, 3), dtype=np.uint8))
        coarse.resize((640, 480)).save(folder / f"{index % CLASSES}/{index}.jpg", quality=85)


def run(device: str, other_builds: list[Path], shrink: int) -> None:
    """The backbone takes its smallest size, which shortens the run and changes nothing that the daemon handles."""
    count = FILES // shrink
    columns = ["build", "submit: ms", "train: ms", "both: ms", f"a second on {CORES} cores", "whole job: s"]
    table = Table(f"The daemon's CPU time for each of {count:,} JPEG files of 640 by 480 pixels", columns)
    with tempfile.TemporaryDirectory() as folder:
        write_photos(Path(folder), count)
        for build, binaries in service.builds(other_builds).items():
            with service.running(device, binaries=binaries) as daemon:
                idle = daemon.cpu_seconds()[0]
                daemon.run("dataset", "submit", folder, "--name", "d")
                submitted, start = daemon.cpu_seconds()[0], time.perf_counter()
                daemon.run("train", "d", "--encoder", "dinov2-small", "--size", 28)
                trained, elapsed = daemon.cpu_seconds()[0], time.perf_counter() - start
            each = [1000 * seconds / count for seconds in (submitted - idle, trained - submitted, trained - idle)]
            cells = [build, *(f"{cost:.2f}" for cost in each), f"{CORES * 1000 / each[-1]:,.0f}", f"{elapsed:.0f}"]
            table.add(dict(zip(columns, cells, strict=True)))
