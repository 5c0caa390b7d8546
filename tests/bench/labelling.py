"""Adds 100 labels to a linear classifier of CIFAR-10N: those that `hackctl select --from` asks for, or random ones."""

from itertools import product
from pathlib import Path

import numpy as np

from bench import cifar_features, linear
from bench.cifar_features import Sample
from bench.photos import Photos
from bench.service import Service
from bench.table import Table

COUNT = 100
STARTS = [100, 500]  # images that have labels already
SEEDS = 5
RANDOM_DRAWS = 3  # for each seed


def selected(service: Service, known: np.ndarray, labels: np.ndarray, pool: np.ndarray, seed: int) -> list[int]:
    """Places in the pool, whose labels HACK never sees."""
    files = {name: service.scratch / f"{name}.npy" for name in ("known", "labels", "pool")}
    for file, array in zip(files.values(), (known, labels, pool), strict=True):
        np.save(file, array)
    service.run("dataset", "submit", files["known"], "--labels", files["labels"], "--name", "known")
    service.run("train", "known", "--seed", seed)
    rows = service.rows("select", "known", "--count", COUNT, "--from", files["pool"], "--seed", seed)
    return [int(Path(row["path"]).name) for row in rows]


def trial(service: Service, sample: Sample, labels: np.ndarray, start: int, seed: int) -> tuple[float, float, float]:
    """Accuracy in percent: at the start, with random images, and with the selected ones."""

    def accuracy(*parts: np.ndarray) -> float:
        places = np.concatenate(parts)
        return 100 * linear.accuracy(sample.features[places], labels[places], sample.test_features, sample.test_labels)

    generator = np.random.default_rng(seed)
    known, pool = np.split(generator.permutation(len(labels)), [start])
    chosen = pool[selected(service, sample.features[known], labels[known], sample.features[pool], seed)]
    by_chance = [accuracy(known, generator.choice(pool, COUNT, replace=False)) for _ in range(RANDOM_DRAWS)]
    return accuracy(known), float(np.mean(by_chance)), accuracy(known, chosen)


def run(service: Service, photos: Photos) -> None:
    sample = cifar_features.load(service, photos)
    table = Table(
        f"Test accuracy after {COUNT} more labels, in percent, over {SEEDS} seeds. A gain has its standard error",
        ["labels", "at the start", "before", "random", "select --from", "gain over random", "seeds won"],
    )
    for (name, labels), start in product({"clean": sample.clean_labels, "noisy": sample.noisy_labels}.items(), STARTS):
        before, by_chance, chosen = np.array([trial(service, sample, labels, start, seed) for seed in range(SEEDS)]).T
        gains = chosen - by_chance
        table.add(
            {
                "labels": name,
                "at the start": start,
                "before": f"{before.mean():.2f}",
                "random": f"{by_chance.mean():.2f}",
                "select --from": f"{chosen.mean():.2f}",
                "gain over random": f"{gains.mean():+.2f} ± {gains.std(ddof=1) / SEEDS**0.5:.2f}",
                "seeds won": int((gains > 0).sum()),
            }
        )
