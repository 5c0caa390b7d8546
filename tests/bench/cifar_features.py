"""DINOv2's features of a sample of CIFAR-10N, which are computed once and then kept beside its labels."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench import datasets
from bench.photos import HUMAN_LABELS, Photos, write_files
from bench.service import Service

TRAINING_IMAGES = 6000
TEST_IMAGES = 2000
NOISY_LABELS = "random_label1"  # one crowd worker's, of which 18% are wrong


@dataclass(frozen=True)
class Sample:
    """The first training images, and a random draw of the test images. Labels run from 0 to 9."""

    features: np.ndarray
    clean_labels: np.ndarray
    noisy_labels: np.ndarray
    test_features: np.ndarray
    test_labels: np.ndarray


def load(service: Service, photos: Photos) -> Sample:
    """The service is used only if the features are not there yet."""
    file = photos.folder(HUMAN_LABELS) / f"hack-dinov2-small-{TRAINING_IMAGES}-{TEST_IMAGES}.npz"
    if not file.exists():
        sample, draft = compute(service, photos), file.with_suffix(".part.npz")
        np.savez(draft, **vars(sample))
        draft.replace(file)
    return read(file)


def read(file: Path) -> Sample:
    with np.load(file) as arrays:
        return Sample(**arrays)


def compute(service: Service, photos: Photos) -> Sample:
    labels = {name: values[:TRAINING_IMAGES] for name, values in photos.human_labels().items()}
    pixels, test_labels = datasets.Dataset(datasets.CIFAR, photos.cifar()).split("test")
    drawn = np.random.default_rng(0).permutation(len(test_labels))[:TEST_IMAGES]
    files = photos.cifar_files(labels["clean_label"])
    for picture in datasets.as_pictures(pixels[drawn]):
        picture.save(content := io.BytesIO(), "PNG")
        files.append((".png", content.getvalue()))
    # The classes do not affect the features, and small ones train soonest.
    contents = {f"{index % 20}/{index}{suffix}": content for index, (suffix, content) in enumerate(files)}
    options = ["--encoder", "dinov2-small", "--recipe", "paper", "--epochs", 1]
    model = service.train(write_files(service.scratch / "cifar-features", contents), *options)
    features = service.features(model, list(contents))
    return Sample(
        features=features[:TRAINING_IMAGES],
        clean_labels=labels["clean_label"],
        noisy_labels=labels[NOISY_LABELS],
        test_features=features[TRAINING_IMAGES:],
        test_labels=test_labels.numpy()[drawn],
    )
