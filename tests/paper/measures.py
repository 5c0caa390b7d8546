"""Figures that are worked out from neighbours."""

import numpy as np
import torch

NEIGHBOURS = 10


def neighbours(queries: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each query's distances to its ten nearest rows, and their numbers. The rows must be the first queries."""
    bank, distances, numbers = torch.tensor(rows).flatten(1).double(), [], []
    for begin in range(0, len(queries), 1000):
        apart = torch.cdist(torch.tensor(queries[begin : begin + 1000]).flatten(1).double(), bank)
        apart.diagonal(begin).fill_(torch.inf)
        nearest = apart.topk(min(NEIGHBOURS, len(rows) - 1), largest=False)
        distances.append(nearest.values.numpy())
        numbers.append(nearest.indices.numpy())
    return np.concatenate(distances), np.concatenate(numbers)


def angle_to_likes(points: np.ndarray, features: np.ndarray) -> float:
    """The median angle, in degrees, between an image and its ten nearest by features. Chance is 90."""
    directions = points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12)
    cosines = (directions[:, None] * directions[neighbours(features, features)[1]]).sum(-1)
    return float(np.degrees(np.median(np.arccos(cosines.clip(-1, 1)))))


def vote(points: np.ndarray, labels: np.ndarray) -> float:
    """The share of labels that the ten nearest other points, by the disk's own distance, get right."""
    room = 1 - np.square(points, dtype=np.float64).sum(1)
    right = 0
    for index, point in enumerate(points):
        apart = np.square(points - point).sum(1) / room  # rises with the distance
        apart[index] = np.inf
        right += np.bincount(labels[np.argpartition(apart, NEIGHBOURS)[:NEIGHBOURS]]).argmax() == labels[index]
    return float(right / len(points))
