"""Baselines"""

from itertools import combinations, product

import numpy as np
from scipy.special import logsumexp

from paper.measures import neighbours
from paper.page import Page
from paper.pictures import ends, strips
from paper.planting import Planting, described, mean_row, plantings
from paper.study import NORM, Study

HALVINGS = 2


def from_classifiers(study: Study, case: Planting) -> dict[str, np.ndarray]:
    """The two of Carlini and others (2018). Their classifiers learn the planted class and its four rivals."""
    classes = {case.label: case.members, **case.others}
    images = np.concatenate(list(classes.values()))
    labels = np.repeat(list(classes), [len(rows) for rows in classes.values()])
    shares = [np.arange(len(labels))]
    for seed in range(HALVINGS):
        shares += np.array_split(np.random.default_rng(seed).permutation(len(labels)), 2)

    def log_chances(seed: int) -> np.ndarray:
        return study.classify((images[shares[seed]], labels[shares[seed]]), case.everything, seed)["clean"]

    whole, *halves = study.lab.each("classifiers", log_chances, range(len(shares)))
    divergences = [((np.exp(p) - np.exp(q)) * (p - q)).sum(1) for p, q in combinations(halves, 2)]  # symmetric KL
    return {
        "Model Confidence": logsumexp(np.delete(whole, case.label, 1), 1) - whole[:, case.label],
        "Holdout Retraining": np.mean(divergences, 0),
    }


def run(study: Study, page: Page) -> None:
    cases = plantings(study)
    runs = list(product(range(len(cases)), study.recipes))
    places = study.lab.each("training", lambda each: study.fit(cases[each[0]].problem(study, each[1])), runs)
    scores: list[dict[str, np.ndarray]] = [{} for _ in cases]
    for (index, recipe), found in zip(runs, places, strict=True):
        scores[index][recipe] = found[:, NORM]
    for case, found_scores in zip(cases, scores, strict=True):
        found_scores |= from_classifiers(study, case)
        # The density of equation 1 falls as this distance grows.
        found_scores["10th neighbour"] = neighbours(case.everything, case.members)[0][:, -1]

    page.table(
        f"The planted benchmark. {described(cases)} The paper has pictures, and no number.",
        [
            {"method": method, **mean_row([case.grade(of[method]) for case, of in zip(cases, scores, strict=True)])}
            for method in scores[0]
        ],
    )
    members = cases[0].members
    rows: dict[str, np.ndarray] = {}
    for method, found in scores[0].items():
        rows |= ends(method, members, found[: len(members)])
    by_end = dict(sorted(rows.items(), key=lambda row: row[0].endswith("least typical")))
    page.picture("ends", "Each method's ends of the planted class (the paper's figure 11).", strips(by_end))
