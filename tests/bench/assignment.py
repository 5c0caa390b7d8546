"""Times the cost matrix and the assignment, on batches that are recorded from the reference's training."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from unittest.mock import patch

import numpy as np
import torch
from hack_daemon.prove.reference import recipes
from hack_daemon.prove.reference.geometry import distance, hyperbolic_norm
from torch import Tensor

from bench.service import probe
from bench.table import Table

REPLAYED = 36  # evenly spaced over the run


@dataclass(frozen=True)
class Batch:
    points: Tensor
    held: Tensor
    starting_norms: Tensor | None  # none in the paper recipe

    def costs(self, held: Tensor) -> Tensor:
        costs = distance(self.points[:, None].to(held.dtype), held[None])
        if self.starting_norms is None:
            return costs
        return costs + 2 * (self.starting_norms[:, None] - hyperbolic_norm(held)[None]) ** 2

    def total(self, assigned: Tensor) -> float:
        return float(self.costs(assigned.double()).trace())


@contextmanager
def recording() -> Iterator[list[Batch]]:
    """Reads the batches from the reference's own variables, so that its code stays as it is."""
    batches: list[Batch] = []
    solve = recipes.best_match

    def record(cost: Tensor) -> Tensor:
        names = sys._getframe(1).f_locals
        if "held" in names:
            norms = names["wanted"][names["batch"]] if "wanted" in names else None
            batches.append(Batch(names["points"].detach(), names["held"], norms))
        return solve(cost)

    with patch.object(recipes, "best_match", record):
        yield batches


def replay(batch: Batch) -> tuple[float, float, float]:
    """The reference's seconds, HACK's, and the ratio of their total costs."""
    start = time.perf_counter()
    best = batch.held[recipes.best_match(batch.costs(batch.held))]
    baseline = time.perf_counter() - start
    norms = torch.zeros(len(batch.held)) if batch.starting_norms is None else batch.starting_norms
    values = torch.cat([batch.points, norms[:, None], batch.held], 1).flatten().tolist()
    seconds, *assigned = probe("reassign", 0 if batch.starting_norms is None else 2, given=" ".join(map(str, values)))
    return baseline, seconds, batch.total(torch.tensor(assigned).view(-1, 2)) / batch.total(best)


def run(batches: list[Batch]) -> None:
    size = max(len(batch.held) for batch in batches)
    whole = [batch for batch in batches if len(batch.held) == size]
    results = np.array([replay(whole[(2 * i + 1) * len(whole) // (2 * REPLAYED)]) for i in range(REPLAYED)])
    columns = ["epochs", "reference ms", "hack ms", "times faster", "worst excess cost"]
    table = Table(f"The cost matrix and assignment, in batches of {size}", columns)
    for name, part in zip(["early", "middle", "late", "all"], [*np.split(results, 3), results], strict=True):
        baseline, seconds, _ = 1000 * part.mean(0)
        figures = [
            name,
            f"{baseline:.1f}",
            f"{seconds:.2f}",
            f"{baseline / seconds:.1f}",
            f"{part[:, 2].max() - 1:.0e}",
        ]
        table.add(dict(zip(columns, figures, strict=True)))
