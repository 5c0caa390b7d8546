"""Swaps 5% of a data set's test labels, and looks for them with suggested_class and with cleanlab."""

import numpy as np
import torch

from bench import peers
from bench.datasets import Dataset, write_images
from bench.service import Service
from bench.table import Table

SWAPPED_SHARE = 0.05


def scores(found: np.ndarray, swapped: np.ndarray) -> dict[str, object]:
    hits = float((found & swapped).sum())
    return {
        "found": int(found.sum()),
        "precision": hits / max(found.sum(), 1),
        "recall": hits / swapped.sum(),
        "F1": 2 * hits / (found.sum() + swapped.sum()),
    }


def run(service: Service, datasets: list[Dataset], flags: list[str], seed: int = 0) -> None:
    table = Table("Finding swapped labels", ["data set", "method", "found", "precision", "recall", "F1"])
    for dataset in datasets:
        images, truth = dataset.split("test")
        random = torch.Generator().manual_seed(seed)
        given = truth.clone()
        chosen = torch.randperm(len(truth), generator=random)[: round(SWAPPED_SHARE * len(truth))]
        given[chosen] = (truth[chosen] + torch.randint(1, 10, (len(chosen),), generator=random)) % 10
        folder = service.scratch / f"swapped-{dataset.name}-{seed}"
        paths = [path for label in range(10) for path in write_images(images[given == label], folder / str(label))]
        order = given.argsort(stable=True)
        labels, swapped = given[order].numpy(), (given != truth)[order].numpy()

        service.run("dataset", "submit", folder)
        service.run("train", folder.name, *flags)
        suggested = {folder / row["path"] for row in service.rows("ranking", folder.name) if row["suggested_class"]}
        found = np.array([path in suggested for path in paths])
        table.add({"data set": dataset.name, "method": "suggested_class", **scores(found, swapped)})
        features = service.features(folder.name, [str(path.relative_to(folder)) for path in paths])
        found = np.asarray(peers.datalab(features, labels, labels_only=True).relabelled)
        table.add({"method": "cleanlab's Datalab", **scores(found, swapped)})
