"""Congealed MNIST"""

from itertools import product

import numpy as np
from planted import auroc

from bench.datasets import read_split
from paper.page import Page, Row, spread
from paper.pictures import dots, panels
from paper.study import NORM, Study, rivals_of

MOMENTS = [0.02, 0.1, 0.25, 0.5]  # shares of the training
Case = tuple[str, int, int]  # recipe, images replaced, seed


class Runs:
    """Each run places the originals, the congealed forms of those that are ever replaced, and then test images."""

    def __init__(self, study: Study) -> None:
        size, self.count, self.most = study.size, len(study.one_class), max(study.size.replaced)
        aligned = study.congeal(study.one_class)[0][: self.most]
        new, labels = read_split(study.digits, "test")
        queries = np.concatenate([study.one_class, aligned, new[labels == study.label][: self.most]])
        rivals = rivals_of(*read_split(study.digits, "train"), study.label)

        def train(case: Case) -> np.ndarray:
            recipe, replaced, seed = case
            members = np.concatenate([aligned[:replaced], study.one_class[replaced:]])
            problem = study.problem(recipe, members, rivals, seed=seed) | {"queries": queries}
            moments = MOMENTS if seed == 0 and replaced in (0, self.most) else []
            return study.lab.step("fit", **problem, moments=moments)["places"]

        cases = list(product(study.recipes, [0, *size.replaced], [0]))
        cases += product(study.recipes, [self.most], range(1, size.seeds))
        self.places = dict(zip(cases, study.lab.each("training", train, cases), strict=True))

    def mixed(self, case: Case, moment: int = -1) -> tuple[np.ndarray, slice]:
        """The places of congealed images and then of the other originals, and which are the former."""
        places, replaced = self.places[case][moment], case[1] or self.most
        return np.concatenate([places[self.count :][:replaced], places[replaced : self.count]]), slice(replaced)

    def auroc(self, case: Case, moment: int = -1) -> float:
        places, congealed = self.mixed(case, moment)
        return auroc(places[congealed, NORM], places[congealed.stop :, NORM])


def tabulate(study: Study, runs: Runs, page: Page) -> None:
    most, seeds = runs.most, range(study.size.seeds)
    rows: list[Row] = []
    for recipe in study.recipes:
        rows.append({"recipe": recipe, **{f"{n} replaced": runs.auroc((recipe, n, 0)) for n in study.size.replaced}})
        rows[-1][f"{most} replaced, {len(seeds)} seeds"] = spread([runs.auroc((recipe, most, s)) for s in seeds], 3)
        rows[-1]["trained on originals only"] = runs.auroc((recipe, 0, 0))
        unseen = runs.places[recipe, 0, 0][-1, runs.count :, NORM]
        rows[-1]["the same, against test images"] = auroc(unseen[:most], unseen[most:])
    about = "The chance that a congealed image lies nearer to the centre than an original (AUROC)"
    page.table(f"{about}, among {runs.count:,} of class {study.label}. The paper has pictures, and no number.", rows)

    rows = []
    for recipe in study.recipes:
        before = runs.places[recipe, 0, 0][-1, :most, NORM]
        after = runs.places[recipe, most, 0][-1, runs.count : runs.count + most, NORM]
        norms = {"mean norm before": float(before.mean()), "mean norm after": float(after.mean())}
        rows.append({"recipe": recipe, **norms, "share that moved inward": float((after < before).mean())})
    page.table(f"The same {most} images in a model of originals, and congealed in a second model (figure 7).", rows)


def draw(study: Study, runs: Runs, page: Page) -> None:
    def sheet(name: str, about: str, columns: dict[str, tuple[int, int, int]]) -> None:
        figure, grid = panels(len(study.recipes), len(columns))
        for recipe, row in zip(study.recipes, grid, strict=True):
            for axes, (title, (replaced, seed, moment)) in zip(row, columns.items(), strict=True):
                case = (recipe, replaced, seed)
                dots(axes, f"{recipe}, {title}: {runs.auroc(case, moment):.2f}", *runs.mixed(case, moment))
        page.picture(name, f"{about} Congealed images are red, and the number is the AUROC.", figure)

    most, stages = runs.most, list(enumerate([*MOMENTS, 1]))
    sheet("counts", "More and more replaced (figure 13).", {f"{n} replaced": (n, 0, -1) for n in study.size.replaced})
    sheet("seeds", "Other seeds (figure 14).", {f"seed {s}": (most, s, -1) for s in range(study.size.seeds)})
    sheet("epochs", "During the training (figure 15).", {f"{at:.0%} of epochs": (most, 0, i) for i, at in stages})
    sheet("unseen", "Trained on originals only (figure 16).", {f"{at:.0%} of epochs": (0, 0, i) for i, at in stages})
    figure, grid = panels(len(study.recipes), 2)
    for recipe, (before, after) in zip(study.recipes, grid, strict=True):
        dots(before, f"{recipe}, before", runs.places[recipe, 0, 0][-1, : runs.count], slice(most))
        dots(after, f"{recipe}, after", *runs.mixed((recipe, most, 0)))
    page.picture("moved", "The same images, in red, before and after congealing (figure 7).", figure)


def run(study: Study, page: Page) -> None:
    runs = Runs(study)
    tabulate(study, runs, page)
    draw(study, runs, page)
