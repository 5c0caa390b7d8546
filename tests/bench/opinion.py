"""What a tool says of a list of images, in terms that are the same for every tool."""

from dataclasses import dataclass, field

import numpy as np
from sklearn.metrics import average_precision_score, f1_score

SHOT_WORDS = {"blurry", "dark", "overexposed", "blank", "tiny"}


@dataclass
class Opinion:
    """Each member has an entry for each image, or is None if the tool does not look for that."""

    findings: list[set[str]] | None = None  # HACK's words, where it has one for the same thing
    looks_for: set[str] = field(default_factory=set)  # among those words
    copies: list[set[int]] | None = None  # the images that it joins each one with
    label_doubt: np.ndarray | None = None  # high for a wrong label
    relabelled: np.ndarray | None = None
    oddness: np.ndarray | None = None  # high for an image that is off the topic


def joined(sets: list[list[int]], count: int) -> list[set[int]]:
    """Opinion.copies, from sets of copies."""
    copies: list[set[int]] = [set() for _ in range(count)]
    for members in sets:
        for member in members:
            copies[member] |= set(members) - {member}
    return copies


def of_hack(rows: list[dict[str, str]]) -> Opinion:
    """From rows of a ranking."""
    sets: dict[str, list[int]] = {}
    for index, row in enumerate(rows):
        sets.setdefault(row["duplicate_of"] or row["path"], []).append(index)
    return Opinion(
        findings=[set(row["findings"].split()) for row in rows],
        looks_for={"off-topic", *SHOT_WORDS},
        copies=joined(list(sets.values()), len(rows)),
        label_doubt=np.array([1 - float(row["label_quality"] or 1) for row in rows]),
        relabelled=np.array([bool(row["suggested_class"]) for row in rows]),
        oddness=np.array([float(row["norm"]) for row in rows]),
    )


def label_figures(opinion: Opinion, wrong: np.ndarray) -> dict[str, float]:
    """The average precision of its order, and the F1 of its flag."""
    if opinion.label_doubt is None or opinion.relabelled is None:
        return {}
    return {
        "labels AP": float(average_precision_score(wrong, opinion.label_doubt)),
        "labels F1": float(f1_score(wrong, opinion.relabelled)),
    }
