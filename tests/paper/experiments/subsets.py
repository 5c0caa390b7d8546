"""Sample complexity"""

import numpy as np

from paper.classifiers import Chooser, at_random, atypical, measure, typical
from paper.page import Page, Row, spread
from paper.pictures import panels
from paper.study import Study

PAPERS_GAP = 16.54


def run(study: Study, page: Page) -> None:
    shares = study.size.shares
    parts: dict[tuple[str, int], Chooser] = {("random", share): at_random(study, share) for share in (*shares, 100)}
    for recipe in study.recipes:
        for name, choose in {"typical": typical, "atypical": atypical}.items():
            parts |= {(f"{recipe}, {name}", share): choose(study, recipe, share) for share in shares}
    accuracies = {key: found.clean for key, found in measure(study, parts).items()}

    rows: dict[str, Row] = {}
    for (subset, share), found in accuracies.items():
        rows.setdefault(subset, {"subset": subset})[f"{share}%"] = spread(found)
    page.table(
        f"LeNet's test accuracy in percent, from a share of each class of {len(study.training_set[1]):,} images: "
        f"the mean and deviation of {study.size.classifier_seeds} seeds.",
        list(rows.values()),
    )
    gaps: list[Row] = [{"ranking": "as published, from 10%", "points": f"{PAPERS_GAP}"}]
    for recipe in study.recipes:
        low, high = (accuracies[f"{recipe}, {name}", shares[0]] for name in ("typical", "atypical"))
        gaps.append({"ranking": f"{recipe}, from {shares[0]}%", "points": spread(np.subtract(high, low).tolist())})
    page.table("How far the atypical subset is above the typical one.", gaps)

    figure, [[axes]] = panels(1, 1, 4)
    for subset in rows:
        means = [np.mean(accuracies[subset, share]) for share in shares] + [np.mean(accuracies["random", 100])]
        axes.plot([*shares, 100], means, "o-", label=subset)
    axes.set(xlabel="share of the training set, %", ylabel="test accuracy, %")
    axes.legend()
    page.picture("accuracy", "The paper's figure 9.", figure)
