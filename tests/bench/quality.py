"""The planted benchmark, through hackctl, beside nearest neighbours on the same inputs."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import planted
import torch
from recipes import neighbour_distance
from scipy.stats import spearmanr

from bench.datasets import Dataset, write_images
from bench.service import Service
from bench.table import Table

FIGURES = ["congealed", "mislabelled", "stray", "new-known", "new-unseen", "junk"]
FLAGGED = {"clean flagged": "new-own", "known flagged": "new-known"}


def by_group(rows: list[dict[str, str]], column: str) -> dict[str, np.ndarray]:
    """Paths end in GROUP/INDEX.png."""
    groups: dict[str, list[float]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row["path"]):
        value = {"true": 1.0, "false": 0.0, "": np.nan}.get(row[column])
        groups[Path(row["path"]).parent.name].append(float(row[column]) if value is None else value)
    return defaultdict(lambda: np.empty(0), {group: np.array(values) for group, values in groups.items()})


def write_case(case: planted.Planted, label: int, folder: Path) -> None:
    for group, images in case.members.items():
        write_images(images, folder / "members" / str(label) / group)
    for other, images in case.others.items():
        write_images(images, folder / "members" / str(other))
    for group, images in case.queries.items():
        write_images(images, folder / "queries" / group)


def measure_hack(service: Service, folder: Path, label: int, flags: list[str], seeds: int) -> dict[str, float]:
    runs = []
    for seed in range(seeds):
        service.run("train", folder.name, "--class", label, "--seed", seed, *flags)
        runs.append(service.rows("ranking", folder.name))
        if seed == 0:
            runs[0] += service.rows("score", folder.name, folder / "queries", "--class", label)
    figures = planted.grade(by_group(runs[0], "norm"))
    figures |= {name: float(by_group(runs[0], "outlier")[group].mean()) for name, group in FLAGGED.items()}
    if seeds > 1:
        figures["seeds"] = float(spearmanr(*(by_group(run, "norm")["own"] for run in runs[:2])).statistic)
    return figures


def measure_neighbours(case: planted.Planted) -> dict[str, float]:
    bank = torch.cat(list(case.members.values()))
    groups = case.members | case.queries
    return planted.grade({name: neighbour_distance(rows, bank).numpy() for name, rows in groups.items()})


def run(service: Service, cases: list[tuple[Dataset, int]], recipe: str, seeds: int) -> None:
    table = Table("The planted benchmark", ["class", "method", *FIGURES, "seeds", *FLAGGED])
    for dataset, label in cases:
        case = planted.build(dataset.split("train"), dataset.split("test"), label)
        folder = service.scratch / f"{dataset.name}-{label}"
        write_case(case, label, folder)
        service.run("dataset", "submit", folder / "members", "--name", folder.name)
        figures = measure_hack(service, folder, label, ["--recipe", recipe], seeds)
        table.add({"class": f"{dataset.name} {label}", "method": recipe, **figures})
        table.add({"method": "10 neighbours", **measure_neighbours(case)})
