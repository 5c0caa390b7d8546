"""One real daemon for all of these tests, with a project for each."""

import csv
import gzip
import io
import os
import subprocess
import uuid
from pathlib import Path

import numpy as np
import pytest
from daemon import Daemon
from PIL import Image

import hack

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HACK_TEST_BUILD", ROOT / "build"))
os.environ["PATH"] = f"{BUILD / 'bin'}{os.pathsep}{os.environ['PATH']}"
CLASSES = {"trouser": 1, "sneaker": 7}


@pytest.fixture(scope="session", autouse=True)
def away_from_the_developers_own_daemon(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HACK_HOME", str(tmp_path_factory.mktemp("private") / "home"))
        yield


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("daemon"), listen="127.0.0.1:0") as daemon:
        yield daemon.address


@pytest.fixture(scope="module")
def strict_daemon(tmp_path_factory):
    flags = "--max-file-size", "4KiB", "--max-images", "100"
    with Daemon(tmp_path_factory.mktemp("strict"), *flags, listen="127.0.0.1:0") as daemon:
        yield daemon.address


@pytest.fixture(scope="module")
def project():
    return uuid.uuid4().hex


@pytest.fixture(scope="module")
def client(server, project):
    with hack.Client(server, project=project) as connected:
        yield connected


@pytest.fixture(scope="module")
def hackctl(server, project):
    """Runs a command. Returns the rows of one that prints CSV."""

    def run(*arguments):
        command = ["hackctl", "--server", server, "--project", project, *map(str, arguments)]
        printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        return list(csv.DictReader(io.StringIO(os.fsdecode(printed))))

    return run


@pytest.fixture(scope="session")
def fashion():
    """The demo's images, by label."""

    def read(name, header_bytes):
        data = gzip.decompress((ROOT / f"tests/data/fashion-mnist/train-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(data, np.uint8, offset=header_bytes)

    images, labels = read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)
    return {label: images[labels == label] for label in np.unique(labels)}


@pytest.fixture(scope="session")
def photos(tmp_path_factory, fashion):
    """Two classes of 120, and in them a misfiled sneaker, a copy and a file that is no image."""
    folder = tmp_path_factory.mktemp("images") / "photos"
    for name, label in CLASSES.items():
        (folder / name).mkdir(parents=True)
        for index, pixels in enumerate(fashion[label][:120]):
            Image.fromarray(pixels).save(folder / name / f"{index}.png")
    Image.fromarray(fashion[7][120]).save(folder / "trouser/misfiled.png")
    (folder / "sneaker/copy.png").write_bytes((folder / "sneaker/0.png").read_bytes())
    (folder / "sneaker/notes.png").write_text("hello")
    return folder


@pytest.fixture(scope="session")
def pairs(fashion):
    """Forty images of each of two classes, and their labels."""
    return np.concatenate([fashion[label][:40] for label in CLASSES.values()]), np.repeat(list(CLASSES), 40)
