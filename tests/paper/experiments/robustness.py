"""Robustness"""

import numpy as np

from paper.classifiers import EPSILON, Chooser, at_random, measure, typical
from paper.page import Page, Row, spread
from paper.pictures import panels
from paper.study import Study

PUBLISHED: list[Row] = [
    {"dropped": "as published: nothing", "share": "0%", "attacked": "84.72"},
    {"dropped": "as published: most atypical", "share": "1%", "attacked": "93.42"},
]


def run(study: Study, page: Page) -> None:
    drops = study.size.drops
    parts: dict[tuple[str, int], Chooser] = {("nothing", 0): at_random(study, 100)}
    for drop in drops:
        parts["at random", drop] = at_random(study, 100 - drop)
        parts |= {(f"most atypical, {recipe}", drop): typical(study, recipe, 100 - drop) for recipe in study.recipes}
    found = measure(study, parts)

    rows: list[Row] = [
        {"dropped": name, "share": f"{drop}%", "attacked": spread(runs.attacked), "clean": spread(runs.clean)}
        for (name, drop), runs in found.items()
    ]
    page.table(
        f"LeNet's test accuracy in percent under FGSM at ε = {EPSILON}, with pixels from 0 to 1, after dropping a "
        f"share of each class of {len(study.training_set[1]):,} images: the mean and deviation of "
        f"{study.size.classifier_seeds} seeds.",
        rows + PUBLISHED,
    )

    figure, [[axes]] = panels(1, 1, 4)
    for name in [name for name, drop in found if drop == drops[0]]:
        seeds = np.array([found[key].attacked for key in [("nothing", 0), *((name, drop) for drop in drops)]])
        axes.plot([0, *drops], seeds.mean(1), "o-", label=name)
        axes.fill_between([0, *drops], seeds.min(1), seeds.max(1), alpha=0.2)
    axes.set(xlabel="share dropped, %", ylabel="accuracy under attack, %")
    axes.legend()
    page.picture("accuracy", "The paper's figure 10. Each band spans the seeds.", figure)
