"""Packing"""

import numpy as np

from paper.page import Page, Row
from paper.pictures import dots, panels
from paper.study import Study

STEPS = {"random": [0, 10, 30, 100, 300, 1000], "sunflower": [0, 10, 30, 100]}
GAPS = np.linspace(0.1, 1.3, 61)


def nearest(points: np.ndarray) -> np.ndarray:
    """Each particle's hyperbolic distance from its nearest."""
    room = 1 - np.square(points).sum(1)
    ratios = [np.partition(np.square(points - point).sum(1) / room, 1)[1] for point in points] / room
    return np.asarray(2 * np.arcsinh(np.sqrt(ratios)))


def run(study: Study, page: Page) -> None:
    def pack(case: tuple[str, int]) -> dict[str, np.ndarray]:
        return study.lab.step("pack", count=study.size.particles, start=case[0], steps=case[1], gaps=GAPS)

    cases = [(start, steps) for start, counts in STEPS.items() for steps in counts]
    packings = dict(zip(cases, study.lab.each("packing", pack, cases), strict=True))
    shown = [(start, counts[end]) for start, counts in STEPS.items() for end in (0, -1)]
    rows: list[Row] = []
    for start, steps in shown:
        gaps = nearest(packings[start, steps]["points"]) / packings[start, steps]["reach"]
        rows.append({"start": start, "steps": steps, "repulsion": float(packings[start, steps]["repulsion"])})
        rows[-1] |= {"mean gap": float(gaps.mean()), "least gap": float(gaps.min()), "deviation": float(gaps.std())}
    page.table(
        f"{study.size.particles:,} particles. The repulsion is for each, and a gap is to the nearest; both are in "
        "units of 2r, within which two repel. The paper starts at random, and expects no repulsion and gaps of 1. "
        "Both recipes here use the last row.",
        rows,
    )

    figure, [disks] = panels(1, len(shown), 3)
    for axes, (start, steps) in zip(disks, shown, strict=True):
        dots(axes, f"{start}, {steps:,} steps", packings[start, steps]["points"])
    page.picture("particles", "The particles (the paper's figure 4a).", figure)
    figure, [[pair, descent]] = panels(1, 2, 3.4)
    pair.plot(GAPS, packings[cases[0]]["curve"])
    pair.set(xlabel="distance / 2r", ylabel="repulsion of a pair / 2r")
    for start, counts in STEPS.items():
        descent.plot(counts, [packings[start, steps]["repulsion"] for steps in counts], "o-", label=start)
    descent.set(xscale="symlog", yscale="log", xlabel="steps", ylabel="repulsion for each particle / 2r")
    descent.legend()
    page.picture("repulsion", "The repulsion against distance (figure 4b), and after descents of each length.", figure)
