"""What the experiments share: the data, and ways to train on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bench.datasets import Arrays, Dataset, read_split
from paper.lab import Lab, Value
from paper.sizes import OWN, Size

X, Y, NORM, KIND = range(4)  # the columns of a place
CLASSES = range(10)
EMBEDDED_AT_ONCE = 250


def sample(dataset: Dataset, split: str, count: int) -> Arrays:
    """In a fixed random order, so a smaller sample is the start of a larger one."""
    images, labels = read_split(dataset, split)
    chosen = np.random.default_rng(0).permutation(len(labels))[:count]
    return images[chosen], labels[chosen]


def rivals_of(rows: np.ndarray, labels: np.ndarray, label: int) -> list[np.ndarray]:
    return [rows[labels == other] for other in CLASSES if other != label]


@dataclass
class Study:
    lab: Lab
    size: Size
    recipes: list[str]
    label: int  # of the class that is studied alone
    digits: Dataset
    photos: Dataset | None

    def problem(
        self, recipe: str, members: np.ndarray, rivals: Sequence[np.ndarray], encoder: str = "lenet", seed: int = 0
    ) -> dict[str, Value]:
        """A class to train, which by default places its own members."""
        schedules = {"lenet": self.size.lenet, "resnet20": self.size.resnet20}
        epochs, batch_size = schedules[encoder][recipe] if encoder in schedules else (OWN, OWN)
        rivals = rivals if recipe == "anchored" else []
        given: dict[str, Value] = {"recipe": recipe, "encoder": encoder, "epochs": epochs, "batch_size": batch_size}
        given |= {"seed": seed, "unlabelled": 0, "members": members, "queries": members, "rivals": len(rivals)}
        return given | {f"rival{index}": rows for index, rows in enumerate(rivals)}

    def fit(self, problem: dict[str, Value], **changes: Value) -> np.ndarray:
        """The place of each query, with the product's own training and scoring."""
        places: np.ndarray = self.lab.step("fit", **problem | changes, moments=[])["places"][-1]
        return places

    def classify(self, train: Arrays, queries: np.ndarray, seed: int, **attack: Value) -> dict[str, np.ndarray]:
        """With the paper's classifier."""
        schedule = {"epochs": 10, "rate": 0.1, "batch_size": self.size.classifier_batch, "seed": seed}
        return self.lab.step("classify", images=train[0], labels=train[1], queries=queries, **schedule, **attack)

    def congeal(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The aligned images, and the entropy in bits before each step and after the last."""
        [done] = self.lab.each("congealing", lambda given: self.lab.step("congeal", images=given), [images])
        return done["images"].astype(np.uint8), done["entropies"]

    def embed(self, images: np.ndarray, spoil: bool = False) -> np.ndarray:
        def embedded(part: np.ndarray) -> np.ndarray:
            return self.lab.step("embed", images=part, side=self.size.backbone_side, spoil=spoil)["features"]

        parts = np.split(images, range(EMBEDDED_AT_ONCE, len(images), EMBEDDED_AT_ONCE))
        return np.concatenate(self.lab.each("the backbone", embedded, parts))

    @cached_property
    def one_class(self) -> np.ndarray:
        images, labels = read_split(self.digits, "train")
        members: np.ndarray = images[labels == self.label][: self.size.one_class]
        return members

    @cached_property
    def training_set(self) -> Arrays:
        return sample(self.digits, "train", self.size.digits)

    @cached_property
    def rankings(self) -> dict[str, np.ndarray]:
        """By recipe, the place of each image of the training set in its class's disk."""
        images, labels = self.training_set

        def ranked(case: tuple[str, int]) -> np.ndarray:
            recipe, label = case
            return self.fit(self.problem(recipe, images[labels == label], rivals_of(images, labels, label)))

        cases = [(recipe, label) for recipe in self.recipes for label in CLASSES]
        places = {recipe: np.empty((len(labels), 4)) for recipe in self.recipes}
        for (recipe, label), found in zip(cases, self.lab.each("ranking each class", ranked, cases), strict=True):
            places[recipe][labels == label] = found
        return places
