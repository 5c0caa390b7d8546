"""Finds and reads the public photos and labels that the benchmarks of real faults use."""

import io
import tarfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch

from bench import datasets
from bench.datasets import BadDataset

CLOTHES = "clothing-dataset-small"
IMAGENET = "imagenet-sample-images"
HUMAN_LABELS = "cifar-10-100n"
TILES = "Magnetic-tile-defect-datasets."
ANIMALS = 398  # ImageNet's first classes, in name order


class Photos:
    """The data sets among some folders, each in a folder with the name of its repository."""

    def __init__(self, folders: list[Path]) -> None:
        self._folders = folders

    def folder(self, name: str) -> Path:
        for folder in self._folders:
            for path in (folder / name, folder):
                if path.is_dir() and path.resolve().name == name:
                    return path
        raise BadDataset(f"found no {name}/. Give --data a folder that holds it; docs/benchmarks.md has its source")

    def cifar(self) -> Path:
        found = datasets.find(self._folders).get(datasets.CIFAR)
        if found is None:
            raise BadDataset("found no CIFAR-10. Give --data a folder that holds cifar-10-batches-bin/")
        return found.path

    def clothes(self, split: str = "*") -> dict[str, bytes]:
        """By SPLIT/CLASS/NAME."""
        root = self.folder(CLOTHES)
        return {str(path.relative_to(root)): path.read_bytes() for path in sorted(root.glob(f"{split}/*/*.jpg"))}

    def animals(self) -> list[bytes]:
        return [path.read_bytes() for path in sorted(self.folder(IMAGENET).glob("*.JPEG"))[:ANIMALS]]

    def human_labels(self) -> dict[str, np.ndarray]:
        """CIFAR-10N's sets of labels, with CIFAR-10's own as clean_label."""
        rebuild = np.empty(0).__reduce__()[0]
        arrays = [(rebuild, "numpy.core.multiarray._reconstruct"), np.ndarray, np.dtype, np.dtypes.Int64DType]
        with torch.serialization.safe_globals(arrays):  # type: ignore[arg-type]
            return dict(torch.load(self.folder(HUMAN_LABELS) / "data" / "CIFAR-10_human.pt"))

    def cifar_files(self, true_labels: np.ndarray) -> list[tuple[str, bytes]]:
        """The suffix and content of CIFAR-10's first training images, which have these labels."""
        path = self.cifar()
        if path.is_dir():
            pixels = datasets.read_cifar_batches(path, "train")[0][: len(true_labels)]
            files = []
            for picture in datasets.as_pictures(torch.tensor(pixels) / 255):
                picture.save(file := io.BytesIO(), "PNG")
                files.append((".png", file.getvalue()))
            return files
        # An archive of class folders keeps the order within each class, and the labels restore the rest.
        by_class = defaultdict(list)
        with tarfile.open(path) as tar:
            for member in tar:
                if member.name.startswith("train/") and member.isfile() and (content := tar.extractfile(member)):
                    by_class[member.name.split("/")[1]].append((member.name, content.read()))
        queues = [iter(sorted(by_class[name])) for name in sorted(by_class)]
        return [(Path(name).suffix, data) for name, data in (next(queues[label]) for label in true_labels)]


def class_of(name: str) -> str:
    """Of one of the clothes."""
    return name.split("/")[1]


def shuffled(photos: dict[str, bytes], random: np.random.Generator) -> list[str]:
    return [str(name) for name in random.permutation(sorted(photos))]


def write_files(folder: Path, files: dict[str, bytes]) -> Path:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
