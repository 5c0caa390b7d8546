"""Trains a linear classifier on CIFAR-10N's noisy labels, and on what `hackctl apply` makes of them."""

import csv
from pathlib import Path

import numpy as np

from bench import cifar_features, linear
from bench.cifar_features import Sample
from bench.photos import Photos
from bench.service import Service
from bench.table import Table

COLUMNS = ["labels", "images", "wrong", "penalty", "accuracy", "gain over noisy", "at the best penalty"]


def applied(service: Service, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The places of the images that stay, and their labels. HACK is given only the features and the noisy labels."""
    features, labels, manifest = (service.scratch / name for name in ("noisy.npy", "labels.npy", "cleaned.csv"))
    np.save(features, sample.features)
    np.save(labels, sample.noisy_labels)
    service.run("dataset", "submit", features, "--labels", labels, "--name", "noisy")
    service.run("train", "noisy")
    service.run("apply", "noisy", "--accept", "mislabelled", "--out", manifest)
    with manifest.open() as file:
        places, classes = np.array(
            sorted((int(Path(row["path"]).name), int(row["label"])) for row in csv.DictReader(file))
        ).T
    return places, classes


def run(service: Service, photos: Photos) -> None:
    sample = cifar_features.load(service, photos)
    every = np.arange(len(sample.features))
    ways = {
        "noisy": (every, sample.noisy_labels),
        "apply --accept mislabelled": applied(service, sample),
        "clean": (every, sample.clean_labels),
    }
    title = f"A linear classifier's accuracy on {len(sample.test_labels):,} of CIFAR-10's test images, in percent"
    table = Table(f"{title}. A gain has its standard error over those images", COLUMNS)
    hits = {}
    for name, (places, labels) in ways.items():
        features = sample.features[places]
        right = linear.guesses(features, labels, sample.test_features) == sample.test_labels
        chosen = linear.chosen_penalty(features, labels)
        hits[name] = 100.0 * right[chosen]
        gains = hits[name] - hits["noisy"]
        table.add(
            {
                "labels": name,
                "images": len(places),
                "wrong": f"{(labels != sample.clean_labels[places]).mean():.1%}",
                "penalty": f"{linear.PENALTIES[chosen]:.0e}",
                "accuracy": f"{hits[name].mean():.2f}",
                "gain over noisy": f"{gains.mean():+.2f} ± {gains.std() / len(gains) ** 0.5:.2f}"
                if gains.any()
                else "",
                "at the best penalty": f"{100 * right.mean(axis=1).max():.2f}",  # chosen on the test images themselves
            }
        )
