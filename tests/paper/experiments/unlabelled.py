"""A whole data set on one disk"""

import numpy as np

from bench.datasets import Dataset
from paper.lab import Value
from paper.measures import neighbours, vote
from paper.page import Page, Row
from paper.pictures import empty_disk, mosaic, panels
from paper.study import KIND, NORM, Study, X, Y, sample


def figures(places: np.ndarray, labels: np.ndarray) -> Row:
    centre = labels[np.argsort(places[:, NORM])[: len(labels) // 10]]
    row: Row = {
        "vote": vote(places[:, [X, Y]], labels),
        "largest share": float(np.bincount(centre).max() / len(centre)),
    }
    if kinds := set(places[:, KIND]) - {0}:
        matching = sum(np.bincount(labels[places[:, KIND] == kind]).max() for kind in kinds)
        row |= {"kinds": len(kinds), "purity": float(matching / len(labels))}
    return row


def study_one(study: Study, dataset: Dataset, page: Page) -> list[Row]:
    grey = dataset is study.digits
    count = study.size.unlabelled if grey else min(study.size.unlabelled, study.size.photos)
    images, labels = sample(dataset, "test", count)
    rows, encoder = (images, "lenet") if grey else (study.embed(images), "dinov2-small")
    spoiled: dict[str, Value] = {} if grey else {"spoiled": study.embed(images[: study.size.spoiled], spoil=True)}
    problems = {"--unlabelled": study.problem("anchored", rows, [], encoder) | spoiled | {"unlabelled": 1}}
    problems |= {f"one class, {recipe}": study.problem(recipe, rows, [], encoder) | spoiled for recipe in study.recipes}
    disks = dict(zip(problems, study.lab.each("training", study.fit, list(problems.values())), strict=True))

    (coloured, [upper]), (tiled, [lower]) = panels(1, len(disks), 3), panels(1, len(disks), 5)
    for above, below, (method, places) in zip(upper, lower, disks.items(), strict=True):
        above.scatter(places[:, X], places[:, Y], s=1, linewidths=0, c=labels, cmap="tab10")
        empty_disk(above, method)
        mosaic(below, method, places, images)
    page.picture(dataset.name, f"{dataset.name}, coloured by the labels that the training never saw.", coloured)
    page.picture(f"{dataset.name}-images", "The same disks, as images.", tiled)
    data = f"{dataset.name}, {len(labels):,}"
    winners = [np.bincount(near).argmax() for near in labels[neighbours(rows, rows)[1]]]
    ceiling: Row = {"data": data, "method": "no disk: pixels or features", "vote": float(np.mean(winners == labels))}
    return [*({"data": data, "method": name, **figures(places, labels)} for name, places in disks.items()), ceiling]


def run(study: Study, page: Page) -> None:
    page.table(
        "Test images with their labels hidden. 'Vote' is the share of labels that the ten nearest points in the disk "
        "recover, 'largest share' is one label's of the most typical tenth, and 'purity' is the share of images that "
        "have their kind's commonest label. The paper leaves this problem open.",
        [row for dataset in (study.digits, study.photos) if dataset for row in study_one(study, dataset, page)],
    )
