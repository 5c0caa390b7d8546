"""The planted benchmark: one class with images of known typicality mixed in, and its scoring."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.stats import rankdata
from torch import Tensor
from torch.nn import functional

Split = tuple[Tensor, Tensor]  # images as floats in [0, 1], shaped (n, channels, side, side), and their labels


def congeal(images: Tensor, steps: int = 60) -> Tensor:
    """Aligns images jointly: one affine map each, lowering the summed entropy of the pixel stacks."""
    change = torch.zeros(len(images), 2, 3, requires_grad=True)

    def warped() -> Tensor:
        maps = torch.eye(2, 3) + change - change.mean(0)  # a zero mean stops the whole set shrinking
        grid = functional.affine_grid(maps, list(images.shape), align_corners=False)
        return functional.grid_sample(images, grid, align_corners=False)

    optimiser = torch.optim.Adam([change], 0.01)
    for _ in range(steps):
        ink = warped().mean(0).clamp(1e-4, 1 - 1e-4)
        optimiser.zero_grad()
        (-(ink * ink.log() + (1 - ink) * (1 - ink).log()).sum()).backward()
        optimiser.step()
    return (warped().detach() * 255).round() / 255


@dataclass
class Planted:
    """`members` train the class; `others` are four more classes of the data set; `queries` are new."""

    members: dict[str, Tensor]
    others: dict[int, Tensor]
    queries: dict[str, Tensor]


def build(train_split: Split, test_split: Split, label: int, seed: int = 0) -> Planted:
    random = torch.Generator().manual_seed(seed)
    (train, train_labels), (test, test_labels) = train_split, test_split
    known, unseen = [(label + i) % 10 for i in range(1, 5)], [(label + i) % 10 for i in range(5, 10)]

    def draw(images: Tensor, labels: Tensor, wanted: list[int], count: int) -> Tensor:
        rows = torch.isin(labels, torch.tensor(wanted)).nonzero()[:, 0]
        return images[rows[torch.randperm(len(rows), generator=random)[:count]]]

    own = draw(train, train_labels, [label], 3000)
    others = {other: draw(train, train_labels, [other], 1008) for other in known}
    shape = (50, *own.shape[1:])
    junk = torch.cat([torch.rand(shape, generator=random), torch.linspace(0, 1, 50).view(-1, 1, 1, 1).expand(shape)])
    return Planted(
        members={
            "own": own[250:],
            "congealed": own[:0] if own.shape[1] == 3 else congeal(own)[:250],
            "mislabelled": torch.cat([images[1000:] for images in others.values()]),
            "stray": draw(train, train_labels, unseen, 32),
        },
        others={other: images[:1000] for other, images in others.items()},
        queries={
            "new-own": draw(test, test_labels, [label], 500),
            "new-known": draw(test, test_labels, known, 500),
            "new-unseen": draw(test, test_labels, unseen, 500),
            "junk": (junk * 255).round() / 255,
        },
    )


def auroc(low: np.ndarray, high: np.ndarray) -> float:
    """The chance that a value from `high` exceeds one from `low`."""
    if not len(low) or not len(high):
        return float("nan")
    ranks = rankdata(np.concatenate([low, high]))[len(low) :]
    return float((ranks.mean() - (len(high) + 1) / 2) / len(low))


def grade(norms: dict[str, np.ndarray]) -> dict[str, float]:
    """Takes the norms of every group of `members` and `queries`; 1 is perfect in each figure."""
    return {
        "congealed": auroc(norms["congealed"], norms["own"]),
        "mislabelled": auroc(norms["own"], norms["mislabelled"]),
        "stray": auroc(norms["own"], norms["stray"]),
        "new-known": auroc(norms["new-own"], norms["new-known"]),
        "new-unseen": auroc(norms["new-own"], norms["new-unseen"]),
        "junk": float((norms["junk"] > np.quantile(norms["own"], 0.95)).mean()),
    }
