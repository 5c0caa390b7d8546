"""The planted benchmark, through hackctl, beside nearest neighbours on the same inputs."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import planted
import torch
from hack_daemon.prove.reference.recipes import neighbour_distance
from scipy.stats import spearmanr

from bench.datasets import Dataset, write_images
from bench.service import UNTRAINED, Service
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


def write_case(case: planted.Planted, label: int, folder: Path) -> dict[str, list[Path]]:
    """Returns the files of each group of members and queries."""
    for other, images in case.others.items():
        write_images(images, folder / "members" / str(other))
    places = dict.fromkeys(case.members, folder / "members" / str(label)) | dict.fromkeys(
        case.queries, folder / "queries"
    )
    return {
        group: write_images(images, places[group] / group) for group, images in (case.members | case.queries).items()
    }


def measure_hack(service: Service, folder: Path, label: int, flags: list[str], seeds: int) -> dict[str, float]:
    runs, models = [], []
    for seed in range(seeds):
        model = json.loads(service.run("--json", "train", folder.name, "--class", label, "--seed", seed, *flags))
        models.append(f"{folder.name}@{model['version']}")
        runs.append(service.rows("ranking", folder.name))
    runs[0] += service.rows("score", models[0], folder / "queries", "--class", label)
    figures = planted.grade(by_group(runs[0], "norm"))
    figures |= {name: float(by_group(runs[0], "outlier")[group].mean()) for name, group in FLAGGED.items()}
    if seeds > 1:
        figures["seeds"] = float(spearmanr(*(by_group(run, "norm")["own"] for run in runs)).statistic)
    return figures


def read_features(service: Service, folder: Path, files: dict[str, list[Path]]) -> np.ndarray:
    """Of the members and then the queries, which is the order of `files`."""
    paths = [path for group in files.values() for path in group]
    parts = []
    for model, root in {folder.name: folder / "members", "queries": folder / "queries"}.items():
        parts.append(service.features(model, [str(path.relative_to(root)) for path in paths if root in path.parents]))
    return np.concatenate(parts)


def measure_neighbours(features: np.ndarray, files: dict[str, list[Path]], members: list[str]) -> dict[str, float]:
    groups = dict(
        zip(files, torch.split(torch.tensor(features), [len(paths) for paths in files.values()]), strict=True)
    )
    bank = torch.cat([groups[name] for name in members])
    return planted.grade({name: neighbour_distance(rows, bank).numpy() for name, rows in groups.items()})


def run(service: Service, cases: list[tuple[Dataset, int]], flags: list[str], seeds: int) -> None:
    table = Table("The planted benchmark", ["class", "method", *FIGURES, "seeds", *FLAGGED])
    results: dict[tuple[str, str], list[dict[str, float]]] = defaultdict(list)
    for dataset, label in cases:
        case = planted.build(dataset.split("train"), dataset.split("test"), label)
        folder = service.scratch / f"{dataset.name}-{label}"
        files = write_case(case, label, folder)
        service.train(folder / "members", *flags, "--class", label, *UNTRAINED, name=folder.name)
        # This puts the queries' features in the store, for scoring and the baseline to read.
        service.embed_like(folder.name, folder / "queries")
        for method, figures in {
            "hack": measure_hack(service, folder, label, flags, seeds),
            "hack, untrained": measure_hack(service, folder, label, [*flags, *UNTRAINED], 1),
            "10 neighbours": measure_neighbours(read_features(service, folder, files), files, list(case.members)),
        }.items():
            table.add({"class": f"{dataset.name} {label}", "method": method, **figures})
            results[dataset.name, method].append(figures)
    for (name, method), rows in results.items():
        if len(rows) > 1:
            means = {figure: float(np.mean([row[figure] for row in rows])) for figure in rows[0]}
            table.add({"class": f"{name}, mean", "method": method, **means})
