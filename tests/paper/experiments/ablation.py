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
    "no reassignment": ["reassignment"],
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
        f"The planted benchmark. {described(cases)} 'All parts' is the product's anchored recipe, unchanged, "
        "and each row below it leaves one thing out. With no anchors or no warm start, nothing holds an image to its "
        "first radius either. The last two train nothing.",
        list(rows.values()),
    )
    if len(study.recipes) == 2:
        names = ["the product, paper", "the product, anchored", "both anchors alone", "no anchors"]
        paper, anchored, *parts = (float(rows[name]["mean AUROC"]) for name in names)
        alone, without = ((part - paper) / (anchored - paper) for part in parts)
        page.say(
            f"Of the anchored recipe's gain in mean AUROC over the paper's, the anchors alone give {alone:.0%}, "
            f"and the other parts without them {without:.0%}."
        )
