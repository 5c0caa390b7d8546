"""Finds and reads the public data sets that the benchmarks use."""

import gzip
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from planted import Split
from torch import Tensor

IDX_STEMS = {"train": "train", "test": "t10k"}


@dataclass(frozen=True)
class Dataset:
    name: str
    path: Path

    def split(self, split: str) -> Split:
        pixels, labels = read_split(self.path, split)
        return torch.tensor(pixels) / 255, torch.tensor(labels).long()


def read_idx(stem: Path, header_bytes: int) -> np.ndarray:
    data = stem.read_bytes() if stem.exists() else gzip.decompress(Path(f"{stem}.gz").read_bytes())
    return np.frombuffer(data, np.uint8, offset=header_bytes)


@cache
def read_split(path: Path, split: str) -> tuple[np.ndarray, np.ndarray]:
    stem = IDX_STEMS[split]
    pixels = read_idx(path / f"{stem}-images-idx3-ubyte", 16).reshape(-1, 1, 28, 28)
    return pixels, read_idx(path / f"{stem}-labels-idx1-ubyte", 8)


def find(folders: list[Path]) -> dict[str, Dataset]:
    """The data sets in these folders, or that they are. A data set is named after its folder."""
    found = {}
    for folder in folders:
        for path in [folder, *sorted(folder.glob("*"))]:
            if any(path.glob("t10k-images-idx3-ubyte*")):
                name = path.resolve().name.lower()
                found[name] = Dataset(name, path)
    return found


def write_images(images: Tensor, folder: Path) -> None:
    """As 0.png, 1.png and so on."""
    folder.mkdir(parents=True)
    for index, pixels in enumerate((images * 255).round().byte().permute(0, 2, 3, 1).squeeze(3).numpy()):
        Image.fromarray(pixels).save(folder / f"{index}.png", compress_level=1)
