"""Trains on clothes with --false-alarm, and then scores other clothes and animals."""

import numpy as np

from bench import peers
from bench.photos import Photos, class_of, shuffled, write_files
from bench.service import Service
from bench.table import Table

PHOTOS = 500
RATE = 0.02
DIRT = 0.02  # the share of animals in the training set that has some
COLUMNS = ["training set", "method", "good refused", "animals refused", "right class"]


def filed_at_random(animals: list[bytes], classes: list[str], random: np.random.Generator) -> dict[str, bytes]:
    return {f"{random.choice(classes)}/animal-{index}.jpg": animal for index, animal in enumerate(animals)}


def filed(photos: dict[str, bytes], names: list[str]) -> dict[str, bytes]:
    return {name.partition("/")[2]: photos[name] for name in names}


def labels_of(paths: list[str]) -> np.ndarray:
    return np.array([path.partition("/")[0] for path in paths])


def run(service: Service, photos: Photos, flags: list[str], shrink: int, with_peers: bool) -> None:
    random = np.random.default_rng(0)
    train, validation, animals = photos.clothes("train"), photos.clothes("validation"), photos.animals()
    names = shuffled(train, random)[: PHOTOS // shrink]
    classes = sorted({class_of(name) for name in names})
    animals = [animals[place] for place in random.permutation(len(animals))]
    dirt = max(1, round(DIRT * len(names)))
    sets = {
        "clean": filed(train, names),
        f"{DIRT:.0%} animals": filed(train, names[dirt:]) | filed_at_random(animals[:dirt], classes, random),
    }
    good = filed(validation, sorted(validation)[::shrink])
    foreign = filed_at_random(animals[dirt::shrink], classes, random)
    queries = write_files(service.scratch / "alarm-queries", good | foreign)
    truth = labels_of(list(good))

    title = f"{len(names)} clothes with --false-alarm {RATE}, then {len(good)} others and {len(foreign)} animals"
    table = Table(title, COLUMNS)
    embedded = None
    for number, (name, files) in enumerate(sets.items()):
        model = service.train(write_files(service.scratch / f"alarm-{number}", files), "--false-alarm", RATE, *flags)
        embedded = embedded or service.embed_like(model, queries)
        for method, how in {"hack, class named": [], "hack, no class": ["--best-class"]}.items():
            rows = {row["path"]: row for row in service.rows("score", model, queries, *how)}
            figures = {
                figure: float(np.mean([rows[path]["outlier"] == "true" for path in paths]))
                for figure, paths in {"good refused": good, "animals refused": foreign}.items()
            }
            if how:
                figures["right class"] = float(np.mean(truth == [rows[path]["class"] for path in good]))
            table.add({"training set": name, "method": method, **figures})
        if with_peers:
            known, new = service.features(model, list(files)), service.features(embedded, list(good))
            right = peers.logistic_classes(known, labels_of(list(files)), new) == truth
            table.add({"training set": name, "method": "logistic regression", "right class": float(right.mean())})
