"""Congealing"""

import numpy as np

from paper.page import Page
from paper.pictures import STRIP, strips
from paper.study import Study


def from_the_mean(images: np.ndarray) -> float:
    return float(np.linalg.norm((images - images.mean(0)).reshape(len(images), -1), axis=1).mean() / 255)


def run(study: Study, page: Page) -> None:
    aligned, bits = study.congeal(study.one_class)
    sets = {"before": study.one_class, "after": aligned}
    page.table(
        f"{len(aligned):,} images of class {study.label}, each with an affine map of its own. No recipe takes part.",
        [
            {
                "images": name,
                "summed entropy, bits": float(entropy),
                "distance from the mean image": from_the_mean(images),
                "ink": float(images.mean() / 255),
            }
            for (name, images), entropy in zip(sets.items(), bits[[0, -1]], strict=True)
        ],
    )
    rows = {
        name: np.concatenate([images[:STRIP], images.mean(0, keepdims=True).astype(np.uint8)])
        for name, images in sets.items()
    }
    page.picture("images", "The first images, and last the mean of all (the paper's figure 2).", strips(rows))
