"""One installation of all the wheels, for all of these tests. It needs PyPI, or a mirror of it."""

import gzip
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
from environment import ROOT, Environment
from PIL import Image


@pytest.fixture(scope="session")
def installed(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Environment]:
    """Its programs are also first on PATH, for the code that these tests share with tests/python."""
    folder = tmp_path_factory.mktemp("installed")
    environment = Environment(folder, "hack-client", "hackctl", "hack-daemon")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(environment.entrances), prepend=os.pathsep)
        patch.setenv("HACK_HOME", str(folder / "private"))
        yield environment
    shutil.rmtree(environment.prefix)  # pytest would keep its gigabytes


@pytest.fixture(scope="session")
def photos(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Large tinted JPEG files: 30 of trousers, 30 of sneakers, and a sneaker that is filed as trousers."""

    def read(name: str, header_bytes: int) -> np.ndarray:
        data = gzip.decompress((ROOT / f"tests/data/fashion-mnist/train-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(data, np.uint8, offset=header_bytes)

    def save(pixels: np.ndarray, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        tinted = (pixels[..., None] * random.uniform(0.6, 1, 3)).astype(np.uint8)
        Image.fromarray(tinted).resize((320, 320), Image.Resampling.BICUBIC).save(path)

    random = np.random.default_rng(0)
    images, labels = read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)
    folder = tmp_path_factory.mktemp("images") / "photos"
    for name, label in {"trouser": 1, "sneaker": 7}.items():
        for index, pixels in enumerate(images[labels == label][:30]):
            save(pixels, folder / name / f"{index}.jpg")
    save(images[labels == 7][30], folder / "trouser/misfiled.jpg")
    return folder
