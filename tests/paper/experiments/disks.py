"""The disks"""

from itertools import product

import numpy as np

from bench.datasets import Dataset
from paper.measures import angle_to_likes
from paper.page import Page, Row
from paper.pictures import ends, mosaic, panels, rays_and_ring, strips
from paper.study import CLASSES, KIND, NORM, Study, Y, rivals_of, sample

DIGITS_SHOWN = range(4)  # as in the paper's figure 17
Disks = dict[str, np.ndarray]  # one class's places, by method


def draw(page: Page, name: str, images: np.ndarray, disks: Disks) -> None:
    figure, [row] = panels(1, len(disks), 5)
    lines: dict[str, np.ndarray] = {}
    for axes, (method, places) in zip(row, disks.items(), strict=True):
        mosaic(axes, method, places, images)
        lines |= ends(method, images, places[:, NORM]) | rays_and_ring(method, places, images)
    page.picture(name, f"{name} (the paper's figures 8, 17 and 18).", figure)
    page.picture(f"{name}-strips", "Its ends, and its images along the radius and round the disk.", strips(lines))


def likeness(dataset: Dataset, classes: list[tuple[np.ndarray, Disks]]) -> list[Row]:
    """Takes each class's features and disks."""
    return [
        {
            "data": f"{dataset.name}, {len(classes)} of about {len(classes[0][0]):,}",
            "method": method,
            "degrees": float(np.mean([angle_to_likes(disks[method][:, : Y + 1], rows) for rows, disks in classes])),
        }
        for method in classes[0][1]
    ]


def digits(study: Study, page: Page) -> list[Row]:
    images, labels = study.training_set
    classes = [
        (images[labels == label], {f"{recipe}, lenet": at[labels == label] for recipe, at in study.rankings.items()})
        for label in CLASSES
    ]
    for label in DIGITS_SHOWN:
        draw(page, f"{study.digits.name}-{label}", *classes[label])
    return likeness(study.digits, classes)


def photos(study: Study, dataset: Dataset, page: Page) -> list[Row]:
    images, labels = sample(dataset, study.size.photo_split, study.size.photos)
    inputs = {"resnet20": images, "dinov2-small": study.embed(images)}
    spoiled = study.embed(images[: study.size.spoiled], spoil=True)

    def train(case: tuple[int, str, str]) -> np.ndarray:
        label, encoder, recipe = case
        rows = inputs[encoder]
        problem = study.problem(recipe, rows[labels == label], rivals_of(rows, labels, label), encoder)
        return study.fit(problem if encoder == "resnet20" else problem | {"spoiled": spoiled})[:, :KIND]

    cases = list(product(range(study.size.photo_classes), inputs, study.recipes))
    disks: dict[int, Disks] = {}
    for (label, encoder, recipe), places in zip(cases, study.lab.each("training", train, cases), strict=True):
        disks.setdefault(label, {})[f"{recipe}, {encoder}"] = places
    for label, found in disks.items():
        draw(page, f"{dataset.name}-{label}", images[labels == label], found)
    return likeness(dataset, [(inputs["dinov2-small"][labels == label], found) for label, found in disks.items()])


def run(study: Study, page: Page) -> None:
    page.table(
        "Angle follows likeness: the median angle between an image and its ten nearest of the class, by pixels for "
        "grey images and by DINOv2's features for photographs. Chance is 90°. The paper has pictures, and no number.",
        digits(study, page) + (photos(study, study.photos, page) if study.photos else []),
    )
