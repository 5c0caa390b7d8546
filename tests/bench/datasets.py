"""Finds and reads the public data sets that the benchmarks use."""

import gzip
import io
import tarfile
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from planted import Split
from torch import Tensor

Arrays = tuple[np.ndarray, np.ndarray]  # pixels (n, channels, side, side), and labels
CIFAR = "cifar10"


class BadDataset(Exception):
    pass


@dataclass(frozen=True)
class Dataset:
    name: str
    path: Path

    def split(self, split: str) -> Split:
        pixels, labels = read_split(self, split)
        return torch.tensor(pixels) / 255, torch.tensor(labels).long()


def read_idx(folder: Path, split: str) -> Arrays:
    def read(name: str, header_bytes: int) -> np.ndarray:
        stem = folder / f"{'train' if split == 'train' else 't10k'}-{name}-ubyte"
        data = stem.read_bytes() if stem.exists() else gzip.decompress(Path(f"{stem}.gz").read_bytes())
        return np.frombuffer(data, np.uint8, offset=header_bytes)

    return read("images-idx3", 16).reshape(-1, 1, 28, 28), read("labels-idx1", 8)


def read_cifar_batches(folder: Path, split: str) -> Arrays:
    batches = sorted(folder.glob("data_batch_*.bin" if split == "train" else "test_batch.bin"))
    records = np.concatenate([np.fromfile(batch, np.uint8) for batch in batches]).reshape(-1, 3073)
    return records[:, 1:].reshape(-1, 3, 32, 32), records[:, 0]


def read_class_archive(archive: Path, split: str) -> Arrays:
    """A tar file of SPLIT/CLASS/IMAGE."""
    images, names = [], []
    with tarfile.open(archive) as tar:
        for member in tar:
            if member.name.startswith(f"{split}/") and member.isfile() and (file := tar.extractfile(member)):
                images.append(np.asarray(Image.open(io.BytesIO(file.read()))))
                names.append(member.name.split("/")[1])
    return np.stack(images).transpose(0, 3, 1, 2), np.unique(names, return_inverse=True)[1]


@cache
def read_split(dataset: Dataset, split: str) -> Arrays:
    cifar = read_cifar_batches if dataset.path.is_dir() else read_class_archive
    try:
        images, labels = (cifar if dataset.name == CIFAR else read_idx)(dataset.path, split)
        if len(images) != len(labels):
            raise ValueError(f"it has {len(images)} images and {len(labels)} labels")
    except (OSError, EOFError, ValueError, tarfile.TarError, zlib.error) as error:
        raise BadDataset(f"cannot read the {split} split in {dataset.path}: {error}") from error
    return images, labels


def find(folders: list[Path]) -> dict[str, Dataset]:
    """The data sets in these folders, or that they are. One in IDX files is named after its folder."""
    found = []
    for folder in folders:
        for path in [folder, *sorted(folder.glob("*"))]:
            if any(path.glob("t10k-images-idx3-ubyte*")):
                found.append(Dataset(path.resolve().name.lower(), path))
            elif path.name.startswith("cifar10.tar") or (path / "test_batch.bin").exists():
                found.append(Dataset(CIFAR, path))
    return {dataset.name: dataset for dataset in found}


def as_pictures(images: Tensor) -> list[Image.Image]:
    return [Image.fromarray(pixels) for pixels in (images * 255).round().byte().permute(0, 2, 3, 1).squeeze(3).numpy()]


def write_images(images: Tensor, folder: Path) -> list[Path]:
    """As 0.png, 1.png and so on."""
    folder.mkdir(parents=True)
    paths = [folder / f"{index}.png" for index in range(len(images))]
    for picture, path in zip(as_pictures(images), paths, strict=True):
        picture.save(path, compress_level=1)
    return paths
