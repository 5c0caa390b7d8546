"""Made-up small images: a class is a few strokes, and each member draws them a little differently."""

import numpy as np
from numpy.typing import NDArray

CORNERS = 6
DOTS_A_STROKE = 8


def drawings(label: int, count: int, side: int, seed: int) -> NDArray[np.uint8]:
    """Grey, and shaped (count, side, side). The strokes depend on the label alone."""
    random = np.random.default_rng([label, seed, 1])
    # Members differ most in where they lie, which gives an encoder two plain directions to spread them in.
    shifts = random.uniform(-0.1, 0.1, (count, 1, 2)) + random.normal(0, 0.025, (count, CORNERS, 2))
    corners = np.random.default_rng(label).uniform(0.2, 0.8, (CORNERS, 2)) + shifts
    along = np.linspace(0, 1, DOTS_A_STROKE)[:, None]
    dots = (corners[:, :-1, None] * (1 - along) + corners[:, 1:, None] * along).reshape(count, -1, 2)
    gaps = dots[..., None].astype(np.float32) - np.linspace(0, 1, side, dtype=np.float32)
    gaps /= random.uniform(0.03, 0.05, (count, 1, 1, 1)).astype(np.float32)
    profiles = np.exp(-np.minimum(gaps**2, 50) / 2)
    ink = profiles[:, :, 0].transpose(0, 2, 1) @ profiles[:, :, 1]
    return np.asarray(255 * np.tanh(ink), np.uint8)


def tinted(grey: NDArray[np.uint8], seed: int) -> NDArray[np.uint8]:
    tints = np.random.default_rng(seed).uniform(0.7, 1, (len(grey), 1, 1, 3))
    return np.asarray(grey[..., None] * tints, np.uint8)


def noise(count: int, side: int, seed: int) -> NDArray[np.uint8]:
    """Images that belong to no class."""
    return np.random.default_rng(seed).integers(0, 256, (count, side, side), np.uint8)
