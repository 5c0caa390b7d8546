"""Running other people's programs."""

import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DEMO = ROOT / "tests/data/fashion-mnist"
OPTIONS = ["--encoder", "lenet", "--epochs", 250]  # long enough to kill a class in the middle


def output(*command, **options):
    return subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(log, *command, **options):
    with log.open("a") as file:
        process = subprocess.Popen(list(map(str, command)), stdout=file, stderr=file, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def assert_ranks_the_demo(hackctl, out, **options):
    output(*hackctl, "rank", out.parent / "demo", "--out", out, **options)
    assert len((out / "ranking.csv").read_text().splitlines()) == 2001
