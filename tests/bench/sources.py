"""How the time and memory of `dataset submit` grow with the rows of each source, and how soon hackctl starts."""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import object_store
from publishing import BOX_FORMATS, Box, Scene, boxed, encoded, write_folder, write_parquet, write_webdataset

from bench import service
from bench.table import Table

ROWS = 10_000
OBJECTS = 2_000  # the store is slow to fill
CLASSES = [f"class{index}" for index in range(10)]
SIDE = 32
STARTS = 30


def noise(count: int, side: int) -> Iterator[bytes]:
    random = np.random.default_rng(0)
    return (encoded(random.integers(256, size=(side, side), dtype=np.uint8), compress_level=0) for _ in range(count))


@contextmanager
def written(kind: str, rows: int, folder: Path) -> Iterator[tuple[str, dict[str, str] | None]]:
    """A source, and the environment that it needs. A file of Parquet or WebDataset has all of the rows."""
    if kind in BOX_FORMATS:
        corners = [(left, top) for left in (0, SIDE) for top in (0, SIDE)]
        scenes = [
            Scene(
                f"{index}.png",
                content,
                2 * SIDE,
                2 * SIDE,
                [Box(CLASSES[index % 10], *corner, SIDE, SIDE) for corner in corners],
            )
            for index, content in enumerate(noise(rows // 4, 2 * SIDE))
        ]
        yield str(write_folder(folder, boxed(scenes, kind))), None
        return
    images = list(enumerate(noise(rows, SIDE)))
    files = {f"{CLASSES[index % 10]}/{index}.png": content for index, content in images}
    if kind == "Parquet":
        listed = [(f"{index}.png", content, index % 10) for index, content in images]
        yield str(write_parquet(folder / "rows.parquet", listed, CLASSES)), None
    elif kind == "WebDataset":
        samples = ({"__key__": str(index), "png": content, "cls": index % 10} for index, content in images)
        yield str(write_webdataset(folder / "rows.tar", samples)), None
    elif kind == "S3":
        with object_store.running(folder) as store:
            yield store.put("rows", files), store.environment()
    else:
        yield str(write_folder(folder, files)), None


def family(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [pid, *(each for path in lists for child in path.read_text().split() for each in family(int(child)))]


def measure(device: str, binaries: Path, kind: str, rows: int) -> tuple[float, int]:
    """The seconds and the peak bytes of hackctl, with a new daemon."""
    with (
        service.running(device, binaries=binaries) as daemon,
        written(kind, rows, daemon.scratch / "source") as (source, environment),
    ):
        command = [str(binaries / "hackctl"), "--server", daemon.address, "--json", "dataset", "submit", source]
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
            start, peak = time.perf_counter(), 0
            with subprocess.Popen(command, stdout=out, stderr=errors, env=environment) as process:
                # The kernel's own figure for a child that has ended would include this process, which forked it.
                while process.poll() is None:
                    with suppress(OSError):
                        peak = max(peak, sum(map(service.peak_bytes, family(process.pid))))
                    time.sleep(0.005)
            seconds = time.perf_counter() - start
            out.seek(0)
            errors.seek(0)
            if process.returncode != 0 or json.load(out)["images"] != rows:
                raise RuntimeError(f"{rows} rows of {kind} were not all stored:\n{errors.read()}")
    return seconds, peak


def median_milliseconds(*command: object) -> str:
    times = []
    for _ in range(STARTS):
        start = time.perf_counter()
        subprocess.run(list(map(str, command)), capture_output=True, check=True)
        times.append(time.perf_counter() - start)
    return f"{1000 * statistics.median(times):.1f}"


def time_starts(binaries: Path) -> None:
    table = Table(f"Starting hackctl: the median of {STARTS} runs", ["command", "ms"])
    table.add({"command": "--version", "ms": median_milliseconds(binaries / "hackctl", "--version")})
    for kind in ("folder", "Parquet"):
        with tempfile.TemporaryDirectory() as folder, written(kind, 10, Path(folder)) as (source, _):
            taken = median_milliseconds(binaries / "hackctl", "read", source)
            table.add({"command": f"read, 10 images: {kind}", "ms": taken})


def run(device: str, binaries: Path, shrink: int) -> None:
    time_starts(binaries)
    columns = ["source", "N", "N: s", "10N: s", "time ratio", "N: MiB", "10N: MiB", "memory ratio"]
    table = Table("Submitting N and 10N rows: hackctl's time and peak memory. A scene has four boxes", columns)
    for kind in ["folder", "Parquet", "WebDataset", *BOX_FORMATS, "S3"]:
        rows = (OBJECTS if kind == "S3" else ROWS) // shrink // 4 * 4
        (seconds, peak), (more_seconds, more_peak) = (measure(device, binaries, kind, n) for n in (rows, 10 * rows))
        times = [f"{seconds:.2f}", f"{more_seconds:.2f}", f"{more_seconds / seconds:.1f}"]
        sizes = [peak >> 20, more_peak >> 20, f"{more_peak / peak:.2f}"]
        table.add(dict(zip(columns, [kind, f"{rows:,}", *times, *sizes], strict=True)))
