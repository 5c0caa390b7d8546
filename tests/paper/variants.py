"""Trains the product's recipes on the planted benchmark, with the changes that lab/variation.cc can make."""

import math
from collections.abc import Mapping
from itertools import product

import numpy as np

from paper.lab import Value
from paper.planting import Planting
from paper.study import Study


def ball(dimensions: int = 2, curvature: float = 1, radius: float = 0.76) -> dict[str, Value]:
    """Its edge is as far from the centre as that Euclidean radius is in the Poincaré disk."""
    return {"dimensions": dimensions, "curvature": curvature, "reach": 2 * math.atanh(radius)}


def train(
    study: Study, cases: list[Planting], recipe: str, variants: Mapping[str, dict[str, Value]]
) -> dict[str, list[dict[str, np.ndarray]]]:
    """For each variant and case: the `points` of everything, and for the anchored recipe its `anchors`."""

    def step(run: tuple[str, Planting]) -> dict[str, np.ndarray]:
        return study.lab.step("variation", **run[1].problem(study, recipe) | variants[run[0]])

    done = iter(study.lab.each(f"variants of {recipe}", step, list(product(variants, cases))))
    return {name: [next(done) for _ in cases] for name in variants}
