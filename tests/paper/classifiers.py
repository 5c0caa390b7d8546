"""Trains the paper's classifier on parts of the training set, and tests it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import TypeVar

import numpy as np

from bench.datasets import read_split
from paper.study import CLASSES, NORM, Study

EPSILON = 0.07
Key = TypeVar("Key")
Chooser = Callable[[int], np.ndarray]  # from a seed to the numbers of some images


@dataclass
class Accuracies:
    """In percent, for each seed."""

    clean: list[float]
    attacked: list[float]


def lowest(study: Study, scores: np.ndarray, percent: int) -> np.ndarray:
    """That share of each class."""
    classes = [np.flatnonzero(study.training_set[1] == label) for label in CLASSES]
    kept = [rows[np.argsort(scores[rows], kind="stable")][: round(len(rows) * percent / 100)] for rows in classes]
    return np.sort(np.concatenate(kept))


def typical(study: Study, recipe: str, percent: int) -> Chooser:
    chosen = lowest(study, study.rankings[recipe][:, NORM], percent)
    return lambda seed: chosen


def atypical(study: Study, recipe: str, percent: int) -> Chooser:
    chosen = lowest(study, -study.rankings[recipe][:, NORM], percent)
    return lambda seed: chosen


def at_random(study: Study, percent: int) -> Chooser:
    return lambda seed: lowest(study, np.random.default_rng(seed).random(len(study.training_set[1])), percent)


def measure(study: Study, parts: Mapping[Key, Chooser]) -> dict[Key, Accuracies]:
    (images, labels), (queries, truth) = study.training_set, read_split(study.digits, "test")

    def train(case: tuple[Key, int]) -> dict[str, np.ndarray]:
        chosen = parts[case[0]](case[1])
        return study.classify((images[chosen], labels[chosen]), queries, case[1], epsilon=EPSILON, truth=truth)

    cases = list(product(parts, range(study.size.classifier_seeds)))
    found = {key: Accuracies([], []) for key in parts}
    for (key, _), chances in zip(cases, study.lab.each("classifiers", train, cases), strict=True):
        found[key].clean.append(100 * float((chances["clean"].argmax(1) == truth).mean()))
        found[key].attacked.append(100 * float((chances["attacked"].argmax(1) == truth).mean()))
    return found
