"""Looks for boxes whose class was swapped, in scenes that are pasted together from photos of clothes."""

import io
from dataclasses import astuple
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from publishing import BOX_FORMATS, Box, Scene, boxed, encoded, pixels_named, write_folder

from bench.photos import Photos, class_of, shuffled
from bench.service import Service
from bench.table import Table

BOXES = 1200
CELL = 320  # each photo lies somewhere in a square of this side
COLUMNS, ROWS = 3, 2
WIDTH, HEIGHT = COLUMNS * CELL, ROWS * CELL


def paste(name: str, photos: list[tuple[str, bytes]], random: np.random.Generator) -> Scene:
    """From each photo's class and file."""
    ground = Image.fromarray(random.integers(256, size=(4, 6, 3), dtype=np.uint8))
    canvas, boxes = ground.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC), []
    for place, (class_name, content) in enumerate(photos):
        side = int(random.integers(CELL // 2, CELL))
        photo = ImageOps.contain(Image.open(io.BytesIO(content)).convert("RGB"), (side, side))
        left = place % COLUMNS * CELL + int(random.integers(CELL - photo.width))
        top = place // COLUMNS * CELL + int(random.integers(CELL - photo.height))
        canvas.paste(photo, (left, top))
        boxes.append(Box(class_name, left, top, *photo.size))
    return Scene(name, encoded(canvas, "JPEG", quality=90), WIDTH, HEIGHT, boxes)


def average_precision(wrong: np.ndarray, doubt: np.ndarray) -> float:
    """As scikit-learn's, which is installed only with the peers."""
    return float(np.mean([wrong[doubt >= level].mean() for level in doubt[wrong]]))


def run(service: Service, photos: Photos, flags: list[str], shrink: int, keep: Path | None) -> None:
    random, clothes = np.random.default_rng(0), photos.clothes()
    chosen = shuffled(clothes, random)[: BOXES // shrink]
    truth = np.array([class_of(name) for name in chosen])
    given = truth.copy()
    for index in random.permutation(len(chosen))[: len(chosen) // 10]:
        given[index] = random.choice(sorted(set(truth) - {truth[index]}))
    swapped = given != truth
    tiles, each = [(str(label), clothes[name]) for label, name in zip(given, chosen, strict=True)], COLUMNS * ROWS
    scenes = [paste(f"{at // each}.jpg", tiles[at : at + each], random) for at in range(0, len(tiles), each)]

    columns = ["format", "precision", "recall", "AP", "true class suggested"]
    title = f"{len(chosen):,} boxes in {len(scenes):,} scenes, {swapped.sum():,} of them with a swapped class"
    table = Table(f"{title}: the finding `mislabelled`, and the order of label_quality", columns)
    for kind in BOX_FORMATS:
        model = service.train(write_folder(service.scratch / f"boxes-{kind}", boxed(scenes, kind)), *flags)
        found = {pixels_named(path, WIDTH, HEIGHT): row for path, row in service.ranking(model).items()}
        rows = [found[scene.name, astuple(box)[1:]] for scene in scenes for box in scene.boxes]
        flagged = np.array(["mislabelled" in row["findings"].split() for row in rows])
        doubt = np.array([1 - float(row["label_quality"] or 1) for row in rows])
        mended = np.array([row["suggested_class"] for row in rows]) == truth
        precision = swapped[flagged].mean() if flagged.any() else np.nan
        figures = [precision, flagged[swapped].mean(), average_precision(swapped, doubt), mended[swapped].mean()]
        table.add(dict(zip(columns, [kind, *map(float, figures)], strict=True)))
        if keep:
            service.run("report", model, "--out", keep / f"{model}.html")
