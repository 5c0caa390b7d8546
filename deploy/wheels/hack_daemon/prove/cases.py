"""The small jobs that the checks train: each recipe and encoder, on made-up data with odd inputs planted in it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import hack
from hack_daemon.prove import drawings, scenes
from hack_daemon.prove.daemon import Daemon
from hack_daemon.prove.sizes import Sizes
from hack_daemon.prove.trial import Setting

BACKBONE = "dinov2-small"
LABELS = (0, 1)
PLANTED = 2  # in each class
EMBEDDING_WIDTH = 96
TRAINING_SEED, NEW_SEED = 0, 1

Maker = Callable[[int, int, int], list[Any]]  # from a label, a count and a seed: that many inputs, and then PLANTED


def grey(label: int, count: int, seed: int) -> list[Any]:
    return [*drawings.drawings(label, count, 28, seed), *drawings.noise(PLANTED, 28, 100 * seed + label)]


def coloured(label: int, count: int, seed: int) -> list[Any]:
    return list(drawings.tinted(np.array(grey(label, count, seed)), seed))


def embeddings(label: int, count: int, seed: int) -> list[Any]:
    """A class fills a few directions around its own centre."""
    random = np.random.default_rng([label, seed, 1])
    centre, *directions = np.random.default_rng(label).normal(size=(7, EMBEDDING_WIDTH))
    members = centre + random.normal(0, 0.15, (count, len(directions))) @ np.array(directions)
    return list(np.concatenate([members, random.normal(size=(PLANTED, EMBEDDING_WIDTH))]).astype(np.float32))


def photos(label: int, count: int, seed: int) -> list[Any]:
    first = 1_000_000 * seed
    members = [scenes.scene(label, first + number) for number in range(count)]
    odd = [scenes.chequers(first + PLANTED * label + number) for number in range(PLANTED)]
    return [scenes.as_jpeg(picture) for picture in members + odd]


@dataclass(frozen=True)
class Case:
    name: str
    make: Maker
    count: int  # of sound inputs in each class
    options: hack.TrainingOptions

    @property
    def has_backbone(self) -> bool:
        return self.options["encoder"] == BACKBONE

    def inputs(self, count: int, seed: int) -> tuple[Any, list[int]]:
        """Returns them with their labels."""
        made = [one for label in LABELS for one in self.make(label, count, seed)]
        labels = [label for label in LABELS for _ in range(count + PLANTED)]
        return made if self.has_backbone else np.array(made), labels

    def submit(self, daemon: Daemon) -> hack.Dataset:
        return daemon.client.submit(*self.inputs(self.count, TRAINING_SEED), name=self.name, progress=False)

    def is_planted(self, row: hack.Row) -> bool:
        return int(row.path) % (self.count + PLANTED) >= self.count

    def model_file(self, setting: Setting) -> Path:
        """Where one part leaves the model for another."""
        return setting.folder / f"{self.name}.hack"


def lenet_case(sizes: Sizes) -> Case:
    return Case("anchored-lenet", grey, sizes.class_images, {"encoder": "lenet"})


def backbone_case(sizes: Sizes) -> Case:
    return Case("anchored-dinov2", photos, sizes.class_photos, {"encoder": BACKBONE, "size": sizes.backbone_side})


def cases_without_backbone(sizes: Sizes) -> list[Case]:
    resnet: hack.TrainingOptions = {"encoder": "resnet20", "size": sizes.resnet_side}
    return [
        lenet_case(sizes),
        Case("anchored-resnet20", coloured, sizes.resnet_images, resnet),
        Case("anchored-embeddings", embeddings, sizes.class_images, {"encoder": "mlp"}),
        Case("unlabelled-lenet", grey, sizes.class_images, {"encoder": "lenet", "unlabelled": True}),
        Case("paper-lenet", grey, sizes.class_images, {"encoder": "lenet", "recipe": "paper", **sizes.paper_lenet}),
        Case("paper-resnet20", coloured, sizes.resnet_images, {**resnet, "recipe": "paper", "epochs": 100}),
    ]
