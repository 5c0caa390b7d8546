"""Runs the real daemon and client, as a user would."""

import csv
import io
import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

BINARIES = Path(__file__).resolve().parents[2] / "build" / "bin"
UNTRAINED = ["--epochs", "1", "--learning-rate", "1e-12"]  # with these, an encoder keeps its first weights


def builds(others: list[Path]) -> dict[str, Path]:
    """The folders of this build's programs and of others', by their names in a table."""
    return {"this": BINARIES} | {str(folder): folder for folder in others}


def probe(*arguments: object, given: str = "") -> list[float]:
    """The numbers that probe/ prints."""
    command = [str(part) for part in (BINARIES.parent / "tests" / "bin" / "hack_probe", *arguments)]
    printed = subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [float(word) for word in printed.split()]


def peak_bytes(pid: int) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM:"))


def joint_bytes(pids: list[int]) -> int:
    """What some processes hold now. The libraries that they share count once."""
    own, shared = 0, 0
    for pid in pids:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        sizes = {line.split()[0]: int(line.split()[1]) * 1024 for line in lines if line.startswith("Rss")}
        own += sizes.get("RssAnon:", 0) + sizes.get("RssShmem:", 0)
        shared = max(shared, sizes.get("RssFile:", 0))
    return own + shared


def cpu_seconds(pid: int) -> tuple[float, float]:
    """A process's own, and those of its children that have ended."""
    ticks = [int(field) for field in Path(f"/proc/{pid}/stat").read_text().split()[13:17]]
    return sum(ticks[:2]) / os.sysconf("SC_CLK_TCK"), sum(ticks[2:]) / os.sysconf("SC_CLK_TCK")


class Service:
    """A daemon, a scratch folder, and the most memory that the daemon or any worker has held, alone and together."""

    def __init__(self, scratch: Path, pid: int, address: str, binaries: Path) -> None:
        self.address = address
        self.scratch = scratch
        self.peak_bytes = 0
        self.joint_peak_bytes = 0
        self.seconds_with_workers = 0.0
        self._pid = pid
        self._binaries = binaries

    def command(self, *arguments: object) -> list[str]:
        return [str(part) for part in (self._binaries / "hackctl", "--server", self.address, *arguments)]

    def run(self, *arguments: object) -> str:
        command = self.command(*arguments)
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
        return done.stdout

    def rows(self, *arguments: object) -> list[dict[str, str]]:
        return list(csv.DictReader(io.StringIO(self.run(*arguments, "--format", "csv"))))

    def train(self, source: Path, *options: object, name: str | None = None) -> str:
        """Returns the name of the model and of its data set, which by default is the source's."""
        name = name or source.stem
        self.run("dataset", "submit", source, "--name", name)
        self.run("train", name, *options)
        return name

    def embed_like(self, model: str, source: Path) -> str:
        """Returns a model that is of use only for its features, which are made as those of `model` are."""
        options = json.loads(self.run("--json", "model", "show", model))["options"]
        encoder = ["--encoder", options["encoder"], "--size", options["size"], "--precision", options["precision"]]
        return self.train(source, *encoder, "--recipe", "paper", "--epochs", 1)

    def ranking(self, model: str) -> dict[str, dict[str, str]]:
        return {row["path"]: row for row in self.rows("ranking", model)}

    def features(self, model: str, paths: list[str]) -> np.ndarray:
        """What the model keeps of the images that have these paths in its ranking."""
        file = self.scratch / "features.npy"
        self.run("embeddings", model, "--out", file)
        places = {path: place for place, path in enumerate(self.ranking(model))}
        rows = np.load(file)[[places[path] for path in paths]]
        return np.asarray(rows, np.float32).reshape(len(paths), -1)

    def resident_bytes(self) -> int:
        return int(Path(f"/proc/{self._pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    def cpu_seconds(self) -> tuple[float, float]:
        """The daemon's, and those of its workers that have ended."""
        return cpu_seconds(self._pid)

    def own_peak_bytes(self) -> int:
        return peak_bytes(self._pid)

    def watch(self, stop: threading.Event) -> None:
        last, spent = time.perf_counter(), 0.0
        while not stop.wait(0.25):
            with suppress(OSError):  # a process may end while it is being read
                lists = Path(f"/proc/{self._pid}/task").glob("*/children")
                workers = [int(child) for path in lists for child in path.read_text().split()]
                total = self.cpu_seconds()[1] + sum(cpu_seconds(worker)[0] for worker in workers)
                before, last = last, time.perf_counter()
                # Workers wait between stages, and then use next to nothing.
                self.seconds_with_workers += last - before if total - spent > (last - before) / 10 else 0
                spent = total
                self.peak_bytes = max(self.peak_bytes, *map(peak_bytes, [self._pid, *workers]))
                self.joint_peak_bytes = max(self.joint_peak_bytes, joint_bytes([self._pid, *workers]))


@contextmanager
def running(
    device: str, *more: str, over_tcp: bool = False, keep: Path | None = None, binaries: Path = BINARIES
) -> Iterator[Service]:
    """The daemon's data folder is removed afterwards, unless it is in the folder `keep`."""
    with tempfile.TemporaryDirectory(prefix="hack-bench-") as folder:
        scratch, stop = Path(folder), threading.Event()
        log = scratch / "log"
        address = "127.0.0.1:0" if over_tcp else f"unix:{scratch}/socket"
        flags = ["--data-dir", str((keep or scratch) / "data"), "--listen", address, "--device", device, *more]
        with log.open("w") as errors, subprocess.Popen([binaries / "hackd", *flags], stderr=errors) as daemon:
            try:
                while "listening on" not in log.read_text():
                    if daemon.poll() is not None:
                        raise RuntimeError(log.read_text())
                    time.sleep(0.05)
                address = log.read_text().partition("listening on ")[2].splitlines()[0]
                service = Service(scratch, daemon.pid, address, binaries)
                threading.Thread(target=service.watch, args=[stop], daemon=True).start()
                yield service
            finally:
                stop.set()
                daemon.terminate()
