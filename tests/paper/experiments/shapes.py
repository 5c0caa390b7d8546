"""Other shapes to pack"""

import numpy as np

from paper import variants
from paper.measures import angle_to_likes
from paper.page import Page, Row
from paper.planting import described, mean_row, plantings
from paper.study import Study
from paper.variants import ball

SHAPES = {
    "the product's disk": ball(),
    "the same, another seed": ball() | {"seed": 1},  # how large a difference can be chance
    "Euclidean disk": ball(curvature=0),
    "curvature -0.25": ball(curvature=0.25),
    "curvature -4": ball(curvature=4),
    "radius 0.5": ball(radius=0.5),
    "radius 0.9": ball(radius=0.9),
    "ball, 3 dimensions": ball(dimensions=3),
    "ball, 8 dimensions": ball(dimensions=8),
}


def run(study: Study, page: Page) -> None:
    cases = plantings(study)
    rows: list[Row] = []
    for recipe in study.recipes:
        for shape, runs in variants.train(study, cases, recipe, SHAPES).items():
            grades = [
                case.grade(np.linalg.norm(run["points"], axis=1))
                | {"degrees to likes": angle_to_likes(run["points"][: len(case.members)], case.members)}
                for case, run in zip(cases, runs, strict=True)
            ]
            rows.append({"recipe": recipe, "shape": shape, **mean_row(grades)})
    page.table(
        f"The planted benchmark. {described(cases)} Each shape's edge is at norm 1.99, unless its radius is given.",
        rows,
    )
