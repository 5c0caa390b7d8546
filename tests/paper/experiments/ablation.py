"""The anchored recipe's parts"""

import numpy as np

from paper import variants
from paper.page import Page, Row
from paper.planting import described, mean_row, plantings
from paper.study import NORM, Study

LEFT_OUT = {
    "all parts": [],
    "no rival anchor": ["rival anchor"],
    "no anchors": ["own anchor", "rival anchor"],
    "a linear head, which sees no anchors": ["polar head"],
    "no warm start": ["warm start"],
    "no negatives": ["negatives"],
    "no dealing": ["dealing"],
}


def run(study: Study, page: Page) -> None:
    cases = plantings(study)
    scores = {}
    for recipe in study.recipes:
        places = study.lab.each("training", study.fit, [case.problem(study, recipe) for case in cases])
        scores[f"the product, {recipe}"] = [found[:, NORM] for found in places]
    trained = variants.train(
        study, cases, "anchored", {name: {f"no {part}": 1 for part in parts} for name, parts in LEFT_OUT.items()}
    )
    scores |= {name: [np.linalg.norm(run["points"], axis=1) for run in runs] for name, runs in trained.items()}
    scores["both anchors alone"] = [run["anchors"].sum(1) for run in trained["all parts"]]
    scores["the own anchor alone"] = [run["anchors"][:, 0] for run in trained["all parts"]]

    rows: dict[str, Row] = {
        name: {"method": name, **mean_row([case.grade(each) for case, each in zip(cases, found, strict=True)])}
        for name, found in scores.items()
    }
    page.table(
        f"The planted benchmark. {described(cases)} 'All parts' is the product's recipe as the experiments' trainer "
        "has it, and each row below leaves one thing out of that. The last two train nothing.",
        list(rows.values()),
    )
    if len(study.recipes) == 2:
        names = ["the product, paper", "both anchors alone", "the product, anchored"]
        paper, alone, anchored = (float(rows[name]["mean AUROC"]) for name in names)
        share = (alone - paper) / (anchored - paper)
        page.say(f"The anchors alone give {share:.0%} of the anchored recipe's gain in mean AUROC over the paper's.")
