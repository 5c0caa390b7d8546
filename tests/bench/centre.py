"""How much of each class lies near the centre of its disk, and whether alike images lie in one direction."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from bench.datasets import Dataset, write_images
from bench.photos import Photos, class_of, shuffled, write_files
from bench.service import Service, probe
from bench.table import Table

DEMO = Path(__file__).resolve().parents[1] / "data" / "fashion-mnist"
NORMS = [0.5, 1.0]
PHOTOS = 1500
DIGITS = 5000
EMBEDDINGS = 5000
NEIGHBOURS = 10


def particle_norms(count: int) -> np.ndarray:
    points = np.array(probe("pack", count)[1:]).reshape(-1, 2)
    return np.asarray(2 * np.arctanh(np.linalg.norm(points, axis=1)))


def add_rows(table: Table, name: str, rows: list[dict[str, str]]) -> None:
    classes: dict[str, dict[str, float]] = defaultdict(dict)
    for row in rows:
        classes[row["class"]][row["rank"]] = float(row["norm"])  # copies share a rank, and a particle
    images = [np.array(list(norms.values())) for norms in classes.values()]
    particles = [particle_norms(len(norms)) for norms in images]
    total = sum(map(len, images))
    for norm in NORMS:
        ours, theirs = (np.array([(norms <= norm).sum() for norms in side]) for side in (images, particles))
        if not theirs.any():  # a class of ten has no particle within 0.5
            continue
        table.add(
            {
                "data": name,
                "within norm": f"{norm:g}",
                "images": float(ours.sum() / total),
                "particles": float(theirs.sum() / total),
                "ratio": float(ours.sum() / theirs.sum()),
                "lowest class": float((ours[theirs > 0] / theirs[theirs > 0]).min()),
            }
        )


def usual_angle(service: Service, model: str) -> float:
    """The median angle in the disk, in degrees, between an image and its nearest ones by features. Chance is 90."""
    rows = service.ranking(model)
    features = service.features(model, list(rows))
    classes = np.array([row["class"] for row in rows.values()])
    points = np.array([complex(float(row["x"]), float(row["y"])) for row in rows.values()])
    angles = []
    for name in set(classes):
        own, there = features[classes == name], points[classes == name]
        nearest = cdist(own, own).argsort(axis=1)[:, 1 : 1 + NEIGHBOURS]
        angles.append(np.abs(np.angle(there[nearest] * there[:, None].conj(), deg=True)).ravel())
    return float(np.median(np.concatenate(angles)))


def run(service: Service, photos: Photos, mnist: Dataset | None, flags: list[str], shrink: int) -> None:
    table = Table("Filling the centre", ["data", "within norm", "images", "particles", "ratio", "lowest class"])

    angles = []

    def measure(name: str, source: Path, options: list[str]) -> None:
        model = service.train(source, *options)
        add_rows(table, name, service.rows("ranking", model))
        angles.append({"data": name, "angle": f"{usual_angle(service, model):.0f}"})

    measure("the demo's Fashion-MNIST", DEMO, flags)

    if mnist:
        images, labels = (part[: DIGITS // shrink] for part in mnist.split("train"))
        for label in set(labels.tolist()):
            write_images(images[labels == label], service.scratch / "centre-digits" / str(label))
        measure(f"{len(images):,} of MNIST", service.scratch / "centre-digits", flags)

    clothes = photos.clothes()
    names = shuffled(clothes, np.random.default_rng(0))[: PHOTOS // shrink]
    files = {f"{class_of(name)}/{Path(name).name}": clothes[name] for name in names}
    measure(f"{len(files):,} clothes", write_files(service.scratch / "centre-clothes", files), flags)

    source = service.scratch / "centre-embeddings.npy"
    np.save(source, np.random.default_rng(0).standard_normal((EMBEDDINGS // shrink, 64), np.float32))
    measure(f"{EMBEDDINGS // shrink:,} embeddings", source, [])

    table = Table(f"The median angle to the {NEIGHBOURS} nearest images, in degrees", ["data", "angle"])
    for row in angles:
        table.add({**row})
