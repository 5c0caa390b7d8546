"""How well --details finds the defects of magnetic tiles, and what it costs, beside PatchCore."""

import json
import multiprocessing
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import hack
from bench import parts, patchcore, photos, service
from bench.table import Table

FALSE_ALARM = 0.02
FEW = 16
QUALITY = ["image AUROC", "pixel AUROC", "good refused", "defects caught", "AUROC in training"]
COSTS = ["fit s", "score ms", "peak MiB", "model MiB"]


@dataclass(frozen=True)
class Trial:
    """Each run has a daemon of its own, so that nothing is cached."""

    device: str
    flags: list[str]

    def fit(self, daemon: service.Service, training: list[Path], details: bool) -> dict[str, object]:
        source = parts.copy_into(daemon.scratch / "tiles", training)
        start = time.perf_counter()
        daemon.train(source, *self.flags, "--false-alarm", FALSE_ALARM, *["--details"] * details)
        seconds = time.perf_counter() - start
        size = json.loads(daemon.run("--json", "model", "show", "tiles"))["bytes"]
        return {"fit s": round(seconds, 1), "model MiB": round(size / 2**20, 2)}

    def run(self, training: list[Path], tested: list[Path], *, details: bool = True) -> dict[str, object]:
        with service.running(self.device) as daemon, hack.Client(daemon.address) as client:
            row = self.fit(daemon, training, details)
            model = client.model("tiles")
            model.score_one(training[0])  # loads it
            start = time.perf_counter()
            answers = model.score([file.read_bytes() for file in tested], heat_maps=details)
            row["score ms"] = round(1000 * (time.perf_counter() - start) / len(tested), 1)
            row["peak MiB"] = daemon.joint_peak_bytes >> 20
            norms = {Path(ranked.path).name: ranked.norm or 0 for ranked in model.ranking()}
        refused = np.array([answer.outlier for answer in answers])
        truth = np.array([parts.is_defective(file) for file in tested])
        row["image AUROC"] = parts.image_auroc([answer.norm or 0 for answer in answers], tested)
        row |= {"good refused": refused[~truth].mean(), "defects caught": refused[truth].mean()}
        if maps := [each.heat_map.values for each in answers if isinstance(each, hack.MappedRow) and each.heat_map]:
            row["pixel AUROC"] = parts.pixel_auroc(maps, tested)
        if any(map(parts.is_defective, training)):
            row["AUROC in training"] = parts.image_auroc([norms[parts.name_of(file)] for file in training], training)
        return row


def run_peer(training: list[Path], tested: list[Path], coreset: float) -> dict[str, object]:
    os.environ["TQDM_DISABLE"] = "1"
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        outcome = pool.submit(patchcore.run, training, tested, coreset).result()
    return {
        "image AUROC": parts.image_auroc(outcome.scores, tested),
        "pixel AUROC": parts.pixel_auroc(outcome.maps, tested),
        "fit s": round(outcome.fit_seconds, 1),
        "score ms": round(1000 * outcome.score_seconds / len(tested), 1),
        "peak MiB": outcome.peak_bytes >> 20,
        "model MiB": round(outcome.model_bytes / 2**20, 2),
    }


def run(trial: Trial, found: photos.Photos, draws: list[int], shrink: int, coreset: float | None) -> None:
    """The slow peer and the rows for comparison have the first draw alone. No `coreset` leaves the peer out."""
    root = found.folder(photos.TILES)
    table = Table("Defects of magnetic tiles", ["draw", "trained on", "method", *QUALITY, *COSTS])
    rows: dict[tuple[str, str], list[dict[str, object]]] = {}

    def add(draw: int, training: str, method: str, row: dict[str, object]) -> None:
        rows.setdefault((training, method), []).append(row)
        table.add({"draw": draw, "trained on": training, "method": method, **row})

    for draw in draws:
        split = parts.split(root, draw, shrink=shrink)
        good = f"{len(split.good)} good"
        add(draw, good, "--details", trial.run(split.good, split.tested))
        if draw == draws[0]:
            add(draw, good, "whole images", trial.run(split.good, split.tested, details=False))
        if draw == draws[0] and coreset:
            add(draw, good, f"PatchCore, {coreset:.0%}", run_peer(split.good, split.tested, coreset))
        add(draw, "a twentieth defective", "--details", trial.run(split.dirty(), split.tested))
        add(draw, f"{FEW} good", "--details", trial.run(split.good[:FEW], split.tested))
    apart = parts.split(root, draws[0], by_tile=True, shrink=shrink)
    add(draws[0], "every shot of other tiles", "--details", trial.run(apart.good, apart.tested))
    others = [tile for tile in parts.shots_of_each_tile(root) if not set(tile) & set(apart.tested)]
    single = [tile[place % len(tile)] for place, tile in enumerate(others) if not parts.is_defective(tile[0])][::shrink]
    add(draws[0], f"one shot of {len(single)} other tiles", "--details", trial.run(single, apart.tested))
    for (training, method), each in rows.items():
        if len(each) > 1:
            means = {column: statistics.fmean(float(str(row[column])) for row in each) for column in each[0]}
            table.add({"draw": "mean", "trained on": training, "method": method, **means})
    run_scoring(trial, parts.split(root, draws[0], shrink=shrink))
    run_growth(trial, root, shrink)


def run_scoring(trial: Trial, split: parts.Split) -> None:
    """The two take turns, since a shared machine's speed drifts."""
    files = [file.read_bytes() for file in split.tested]
    table = Table("Scoring, in ms for an image", ["round", "whole images", "--details", "ratio"])
    with service.running(trial.device) as daemon, hack.Client(daemon.address) as client:
        source = parts.copy_into(daemon.scratch / "tiles", split.good)
        whole = client.model(daemon.train(source, *trial.flags, name="whole"))
        detailed = client.model(daemon.train(source, *trial.flags, "--details", name="detailed"))

        def time_of(model: hack.Model) -> float:
            model.score_one(files[0])  # loads it
            start = time.perf_counter()
            model.score(files)
            return 1000 * (time.perf_counter() - start) / len(files)

        for number in range(1, 4):
            without, within = time_of(whole), time_of(detailed)
            table.add({"round": number, "whole images": without, "--details": within, "ratio": within / without})


def run_growth(trial: Trial, root: Path, shrink: int) -> None:
    files = [file for tile in parts.shots_of_each_tile(root) for file in tile]
    files = [files[place] for place in np.random.default_rng(0).permutation(len(files))]
    table = Table("--details, with ten times the images", ["images", "fit s", "peak MiB", "model MiB"])
    for count in (130 // shrink, 1300 // shrink):
        with service.running(trial.device) as daemon:
            row = trial.fit(daemon, files[:count], details=True)
            table.add({"images": count, "peak MiB": daemon.joint_peak_bytes >> 20, **row})
