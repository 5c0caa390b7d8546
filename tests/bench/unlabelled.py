"""Hides the labels of a data set's test images, and measures how well one disk sorts them."""

from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from bench import service
from bench.datasets import Dataset, write_images
from bench.table import Table

VOTERS = 10


def figures(rows: list[dict[str, str]], labels: np.ndarray) -> dict[str, object]:
    """The rows are in the order of the labels."""
    points = np.array([[float(row["x"]), float(row["y"])] for row in rows])
    winners = [np.bincount(labels[near[1:]]).argmax() for near in KDTree(points).query(points, 1 + VOTERS)[1]]
    centre = labels[np.argsort([float(row["norm"]) for row in rows])[: len(labels) // 10]]
    return {
        "vote": float(np.mean(winners == labels)),
        "largest share": float(np.bincount(centre).max() / len(centre)),
        "kinds": len({row["kind"] for row in rows}),
    }


def run(device: str, datasets: list[Dataset], other_builds: list[Path]) -> None:
    table = Table("With --unlabelled", ["data set", "build", "vote", "largest share", "kinds"])
    for dataset in datasets:
        images, labels = dataset.split("test")
        for build, binaries in service.builds(other_builds).items():
            with service.running(device, binaries=binaries) as daemon:
                files = write_images(images, daemon.scratch / "mixed")
                ranking = daemon.ranking(daemon.train(daemon.scratch / "mixed", "--unlabelled"))
            rows = [ranking[file.name] for file in files]
            table.add({"data set": dataset.name, "build": build, **figures(rows, labels.numpy())})
