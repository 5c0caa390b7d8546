"""The planted benchmark of docs/benchmarks.md, at any size."""

from dataclasses import dataclass

import numpy as np
import planted

from paper.lab import Value
from paper.page import Row
from paper.sizes import ALL
from paper.study import Study, sample

MEMBERS = ["own", "congealed", "mislabelled", "stray"]
AUROCS = ["congealed", "mislabelled", "stray", "new-known", "new-unseen"]


@dataclass
class Planting:
    label: int
    groups: dict[str, np.ndarray]  # the members, and then the new images
    others: dict[int, np.ndarray]

    @property
    def members(self) -> np.ndarray:
        return np.concatenate([self.groups[name] for name in MEMBERS])

    @property
    def everything(self) -> np.ndarray:
        return np.concatenate(list(self.groups.values()))

    def problem(self, study: Study, recipe: str) -> dict[str, Value]:
        return study.problem(recipe, self.members, list(self.others.values())) | {"queries": self.everything}

    def grade(self, scores: np.ndarray) -> dict[str, float]:
        """Takes a score for everything, which is low for what is typical."""
        parts = np.split(scores, np.cumsum([len(images) for images in self.groups.values()])[:-1])
        figures = planted.grade(dict(zip(self.groups, parts, strict=True)))
        return figures | {"mean AUROC": float(np.mean([figures[name] for name in AUROCS]))}


def mean_row(grades: list[dict[str, float]]) -> Row:
    return {name: float(np.mean([grade[name] for grade in grades])) for name in grades[0]}


def plant(study: Study, label: int) -> Planting:
    count, train, test = study.size.planted, sample(study.digits, "train", ALL), sample(study.digits, "test", ALL)
    known, unseen = [(label + i) % 10 for i in range(1, 5)], [(label + i) % 10 for i in range(5, 10)]

    def draw(split: tuple[np.ndarray, np.ndarray], labels: list[int], most: int) -> np.ndarray:
        return split[0][np.isin(split[1], labels)][:most]

    own, aligned, astray, new = draw(train, [label], count), count // 12, max(2, count // 375), max(50, count // 6)
    others = {other: draw(train, [other], count // 3 + astray) for other in known}
    shape = (50, *own.shape[1:])
    flat = np.broadcast_to(np.linspace(0, 255, 50).reshape(-1, 1, 1, 1), shape)
    groups = {
        "own": own[aligned:],
        "congealed": study.congeal(own)[0][:aligned],
        "mislabelled": np.concatenate([images[:astray] for images in others.values()]),
        "stray": draw(train, unseen, 4 * astray),
        "new-own": draw(test, [label], new),
        "new-known": draw(test, known, new),
        "new-unseen": draw(test, unseen, new),
        "junk": np.concatenate([np.random.default_rng(0).integers(256, size=shape), flat]).astype(np.uint8),
    }
    return Planting(label, groups, {other: images[astray:] for other, images in others.items()})


def plantings(study: Study) -> list[Planting]:
    return [plant(study, (study.label + 5 * index) % 10) for index in range(study.size.planted_classes)]


def described(cases: list[Planting]) -> str:
    labels = " and ".join(str(case.label) for case in cases)
    subject = f"The mean of classes {labels}, each" if len(cases) > 1 else f"Class {labels},"
    return f"{subject} with {len(cases[0].members):,} images. Figures are as in docs/benchmarks.md: 1 is perfect."
